"""Rotations and vectors from a user's numbers, which may be rounded or wrong."""

import numpy as np
from numpy.typing import ArrayLike

from recog.arrays import Array
from recog.errors import InputError

_TOLERANCE = 0.05  # published poses are orthonormal to about 0.01
_EXACT = 1e-12


def nearest_rotation(matrix: Array) -> Array | None:
    """The rotation that a matrix (3, 3) is but for rounding; None if it is none. A rotation is left as it is."""
    error = np.abs(matrix @ matrix.T - np.eye(3)).max()
    if not (error <= _TOLERANCE and np.linalg.det(matrix) > 0):
        return None
    left, _, right = np.linalg.svd(matrix)
    return np.array(matrix if error < _EXACT else left @ right, float)


def finite_numbers(values: ArrayLike, count: int, what: str) -> Array:
    """A new flat array. Raises InputError, naming `what`."""
    try:
        numbers = np.array(values, float).ravel()
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if len(numbers) != count or not np.isfinite(numbers).all():
        raise InputError(f"{what} must be {count} finite numbers")
    return numbers


def checked_rotation(values: ArrayLike, what: str) -> Array:
    """As `nearest_rotation`, for nine numbers. Raises InputError, naming `what`."""
    if (rotation := nearest_rotation(finite_numbers(values, 9, what).reshape(3, 3))) is None:
        raise InputError(f"{what} is no rotation matrix")
    return rotation
