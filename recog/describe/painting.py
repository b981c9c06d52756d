"""Colouring a visual hull from the photographs that it was carved from."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from recog.arrays import Array
from recog.geometry.mesh import Mesh
from recog.render.depth import z_buffer

_FACING = 4  # a view counts for a face by this power of the cosine between them
_DEPTH_SLACK = 0.04  # of the mesh's size: a face so far behind what its pixel shows is still seen


class PosedPhotograph(NamedTuple):
    """Grey or RGB bytes of any size, and the full-sized mask, whose pixel is (rotation[:2] X - offset) / scale."""

    photograph: Array
    mask: Array
    rotation: Array
    scale: float
    offset: Array


def painted(mesh: Mesh, views: Iterable[PosedPhotograph]) -> Array:
    """RGB bytes (faces, 3). A face that no view shows gets the mean of the others."""
    corners, size = mesh.vertices[mesh.faces], np.ptp(mesh.vertices, axis=0).max()
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
    sums, totals = np.zeros((len(corners), 3)), np.zeros((len(corners), 1))
    for photograph, mask, rotation, scale, offset in views:
        shape, turned = photograph.shape[1::-1], mesh.vertices @ rotation.T
        pixels = ((turned[:, :2] - offset) / scale + 0.5) * np.divide(shape, mask.shape[::-1]) - 0.5
        points = np.c_[pixels, -turned[:, 2]]
        middles, nearness = points[mesh.faces].mean(1), z_buffer(points, mesh.faces, shape)[1]
        x, y = np.rint(middles[:, :2]).clip(0, np.subtract(shape, 1)).astype(int).T
        inside = cv2.erode(cv2.resize(mask.astype(np.uint8), shape, interpolation=cv2.INTER_NEAREST), np.ones((3, 3)))
        is_seen = inside[y, x] * (middles[:, 2] > nearness[y, x] - _DEPTH_SLACK * size)
        weights = (is_seen * (normals @ rotation[2]) ** _FACING)[:, None]
        sums, totals = sums + weights * np.atleast_3d(photograph)[y, x], totals + weights
    mean = sums.sum(0) / (totals.sum() + 1e-30)
    return np.asarray(np.rint((sums + 1e-3 * mean) / (totals + 1e-3)), np.uint8)
