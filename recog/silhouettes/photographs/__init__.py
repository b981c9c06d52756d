"""Meshes in photographs: behind given masks, in boxes, or anywhere."""
