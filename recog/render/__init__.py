"""Drawing meshes: occluding contours, depth, and what a view shows of edges and surface."""
