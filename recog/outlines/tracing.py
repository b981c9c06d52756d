"""From a mask to closed loops of points along its edge."""

import numpy as np

from recog.arrays import Array
from recog.jit import kernel, subkernel

_OBJECT, _TRACED = 1, 2


@kernel
def trace(mask: Array) -> tuple[Array, Array]:
    """The midpoints (n, 2) of the sides between object and background pixels, in order, and where each loop starts.

    The object lies to the right of the way, so pieces run clockwise on the screen and holes the other way.
    Pixels that touch at a corner are joined.
    """
    height, width = mask.shape
    stride = width + 2
    cells = np.zeros((height + 2) * stride, np.uint8)
    sides = 2 * width
    for y in range(height):
        row, above = cells[(y + 1) * stride + 1 :], cells[y * stride + 1 :]
        for x in range(width):
            row[x] = mask[y, x]
        for x in range(width):
            sides += (row[x] ^ above[x]) + (row[x] ^ row[x + 1])
        sides += row[0]
    points = np.empty((sides, 2), np.float64)
    starts = np.zeros(sides // 4 + 1, np.int64)
    loops = 0
    for y in range(height):
        row, shifted = cells[(y + 1) * stride :], cells[(y + 1) * stride + 1 :]
        waiting = False
        for x in range(width):  # no early exit, so that whole rows are passed over with vector instructions
            waiting |= (shifted[x] == _OBJECT) & (row[x] == 0)
        for x in range(width if waiting else 0):
            if shifted[x] == _OBJECT and row[x] == 0:
                starts[loops + 1] = _follow(cells, stride, x, y, points, starts[loops])
                loops += 1
    return points[: starts[loops]], starts[: loops + 1]


@subkernel
def _follow(cells: Array, stride: int, first_x: int, first_y: int, points: Array, count: int) -> int:
    """Walk one loop, starting up a pixel's left side, and mark each left side passed."""
    x, y, dx, dy = first_x, first_y, 0, -1
    while True:
        here = (y + 1) * stride + x + 1
        if dy == -1:
            cells[here] = _TRACED
        points[count, 0], points[count, 1] = x + 0.5 * dy, y - 0.5 * dx
        count += 1
        ahead = here + dy * stride + dx
        if cells[ahead - dx * stride + dy]:
            x, y, dx, dy = x + dx + dy, y + dy - dx, dy, -dx
        elif cells[ahead]:
            x, y = x + dx, y + dy
        else:
            dx, dy = -dy, dx
        if x == first_x and y == first_y and dy == -1:
            return count


@kernel
def loop_moments(points: Array, starts: Array) -> Array:
    """For each loop, the integrals of 1, x, y and x^2 + y^2 over its inside (negative for a hole), then its box."""
    table = np.empty((len(starts) - 1, 8))
    for loop in range(len(table)):
        area = along_x = along_y = square = 0.0
        px, py = points[starts[loop + 1] - 1, 0], points[starts[loop + 1] - 1, 1]
        left, top, right, bottom = px, py, px, py
        for k in range(starts[loop], starts[loop + 1]):
            x, y = points[k, 0], points[k, 1]
            wedge = px * y - py * x
            area += wedge / 2
            along_x += wedge * (px + x) / 6
            along_y += wedge * (py + y) / 6
            square += wedge * (px * px + px * x + x * x + py * py + py * y + y * y) / 12
            left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
            px, py = x, y
        table[loop, 0], table[loop, 1], table[loop, 2], table[loop, 3] = area, along_x, along_y, square
        table[loop, 4], table[loop, 5], table[loop, 6], table[loop, 7] = left, top, right, bottom
    return table


@kernel
def gyration_frame(points: Array, starts: Array) -> tuple[float, float, float]:
    """The centroid x, y and the radius of gyration of the area inside the loops."""
    table = loop_moments(points, starts)
    area = x = y = square = 0.0
    for loop in range(len(table)):
        area, x, y, square = area + table[loop, 0], x + table[loop, 1], y + table[loop, 2], square + table[loop, 3]
    x, y = x / area, y / area
    return x, y, np.sqrt(square / area - x * x - y * y)
