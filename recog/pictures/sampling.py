"""Reading a picture (h, w, channels) at scene coordinates, inside kernels."""

from typing import Any

import numpy as np

from recog.arrays import Array, Real
from recog.jit import inlined

f32 = np.float32
Grid = tuple[float, float, float]  # the scene coordinates of the first pixel, and the pixels for each scene unit
Place = tuple[np.uint32, np.uint32, np.float32, np.float32]  # a pixel's row and column, and the shares of the next ones

# The channels that a model's surface is compared with: the three of `colour_channels`; the slopes of brightness, for
# each scene unit; how surely the pixel can be the object's; and an edge tensor.
BRIGHTNESS, SLOPE_X, SLOPE_Y, INNER, TENSOR, INTERIOR_CHANNELS = 0, 3, 4, 5, 6, 9


@inlined
def nearest(picture: Array, x: Real, y: Real) -> tuple[Any, Any]:
    """The row and column nearest to a place in pixels."""
    x = min(x + f32(0.5), f32(picture.shape[1] - 1)) if x > 0 else f32(0)
    y = min(y + f32(0.5), f32(picture.shape[0] - 1)) if y > 0 else f32(0)
    return np.uint32(y), np.uint32(x)


@inlined
def locate(picture: Array, grid: Grid, u: Real, v: Real) -> Place:
    """Where scene coordinates lie in a picture, whose border goes on for ever."""
    x, y = (f32(u) - f32(grid[0])) * f32(grid[2]), (f32(v) - f32(grid[1])) * f32(grid[2])
    x = min(x, f32(picture.shape[1]) - f32(1.001)) if x > 0 else f32(0)
    y = min(y, f32(picture.shape[0]) - f32(1.001)) if y > 0 else f32(0)
    row, column = np.uint32(y), np.uint32(x)
    return row, column, y - f32(row), x - f32(column)


@inlined
def sample(picture: Array, place: Place, channel: int) -> float:
    """One channel there, interpolated."""
    row, column, y, x = place
    right, below = column + np.uint32(1), row + np.uint32(1)
    upper = picture[row, column, channel] + x * (picture[row, right, channel] - picture[row, column, channel])
    lower = picture[below, column, channel] + x * (picture[below, right, channel] - picture[below, column, channel])
    return upper + y * (lower - upper)  # type: ignore[no-any-return]


@inlined
def edge_along(tensors: Array, place: Place, nx: float, ny: float, first: int = 0) -> float:
    """From 1 for a strong edge with this normal, through 0 for none, to -1 for one across it.

    An edge tensor is three channels from the `first`: a strength s, and s cos 2a and s sin 2a of the normal.
    """
    return (nx * nx - ny * ny) * sample(tensors, place, first + 1) + (nx + nx) * ny * sample(tensors, place, first + 2)
