"""Cutting polygons, concave ones too, into triangles."""

import numpy as np

from recog.arrays import Array
from recog.io import limits
from recog.io.checks import check_corners


def triangulated(vertices: Array, sizes: Array, corners: Array) -> tuple[Array, Array]:
    """Triangles (m, 3) for polygons whose `sizes` corners follow each other in `corners`, and their places there.

    Lines give none.
    """
    limits.FACES.check(np.maximum(sizes - 2, 0).sum())
    check_corners(corners, len(vertices))
    corners = corners.astype(np.int32)
    if np.all(sizes == 3):
        return corners.reshape(-1, 3), np.arange(len(corners), dtype=np.int32).reshape(-1, 3)
    starts = np.cumsum(sizes) - sizes
    triangles = [np.empty((0, 3), np.int32)]
    for size in np.unique(sizes[sizes >= 3]):
        polygons = starts[sizes == size, None] + np.arange(size)
        spokes = vertices[corners[polygons[:, 1:]]] - vertices[corners[polygons[:, :1]]]
        blades = np.cross(spokes[:, :-1], spokes[:, 1:]).astype(float)
        normals = blades.sum(axis=1)
        # A fan from the first corner is right where none of its triangles is turned over.
        folded = (np.einsum("pbi,pi->pb", blades, normals) < 0).any(axis=1)
        if size == 4:  # the other diagonal is inside
            polygons[folded], folded = np.roll(polygons[folded], 1, axis=1), np.zeros_like(folded)
        fan = np.stack([np.zeros(size - 2, int), np.arange(1, size - 1), np.arange(2, size)], axis=1)
        triangles.append(polygons[~folded][:, fan].reshape(-1, 3))
        for polygon, normal in zip(polygons[folded], normals[folded], strict=True):
            triangles.append(polygon[_ears(vertices[corners[polygon]], normal)])
    places = np.concatenate(triangles)
    return corners[places], places


def _ears(polygon: Array, normal: Array) -> Array:
    from mapbox_earcut import triangulate_float64

    flat = np.ascontiguousarray(np.delete(polygon, np.abs(normal).argmax(), axis=1), float)
    return np.asarray(triangulate_float64(flat, np.array([len(polygon)], np.uint32))).reshape(-1, 3)
