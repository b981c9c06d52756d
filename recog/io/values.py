"""Arrays from whatever a Python caller passes. The caller's own arrays are never written to."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from recog.arrays import Array
from recog.errors import InputError
from recog.io import limits
from recog.io.files import composed


def numeric(value: Any, what: str) -> Array:
    """An array of booleans, integers or floats."""
    try:
        array = np.asarray(value)
    except (ValueError, TypeError) as error:
        raise InputError(f"{what} cannot be made an array: {error}") from None
    if array.dtype.kind not in "buif":
        raise InputError(f"{what} must hold real numbers, not {type(value).__name__} of type {array.dtype}")
    return array


def coordinates(value: Any, dimensions: int, what: str) -> Array:
    """A new float array (n, dimensions), also from OpenCV's (n, 1, dimensions)."""
    array = numeric(value, what)
    rows = array.ndim == 2 or (array.ndim == 3 and 1 in array.shape[:2])
    if array.size and not (rows and array.shape[-1] == dimensions):
        raise InputError(f"{what} must have the shape (n, {dimensions}), not {array.shape}")
    return np.array(array, float, order="C").reshape(-1, dimensions)


def finite_points(value: Any, dimensions: int) -> Array:
    """`coordinates` that are all finite, and no more than the limit."""
    array = numeric(value, "points")
    limits.POINTS.check(array.size // dimensions)
    points = coordinates(array, dimensions, "points")
    if not np.isfinite(points).all():
        row, column = np.argwhere(~np.isfinite(points))[0]
        raise InputError(f"row {row}, column {'xyz'[column]} of the points is not a finite number")
    return points


def names_for(given: Iterable[object], count: int, what: str, unique: bool = True) -> tuple[str, ...]:
    """One name for each of `count` things: those given, or their numbers from 0."""
    names = tuple(composed(str(name)) for name in given) or tuple(map(str, range(count)))
    if len(names) != count:
        raise InputError(f"there are {len(names)} names for {count} {what}")
    if unique and len(set(names)) < count:
        raise InputError(f"two {what} are named {Counter(names).most_common(1)[0][0]!r}")
    return names
