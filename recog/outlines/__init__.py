"""From a mask's pixels to outlines: closed loops, their pieces, and points with normals along them."""
