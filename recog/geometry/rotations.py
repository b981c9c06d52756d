"""Rotation matrices from numbers that were rounded."""

import numpy as np

from recog.arrays import Array

_TOLERANCE = 0.05  # published poses are orthonormal to about 0.01
_EXACT = 1e-12


def nearest_rotation(matrix: Array) -> Array | None:
    """The rotation that a matrix (3, 3) is but for rounding; None if it is none. A rotation is left as it is."""
    error = np.abs(matrix @ matrix.T - np.eye(3)).max()
    if not (error <= _TOLERANCE and np.linalg.det(matrix) > 0):
        return None
    left, _, right = np.linalg.svd(matrix)
    return np.array(matrix if error < _EXACT else left @ right, float)
