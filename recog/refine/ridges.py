"""The term of a pyramid's thinned edges, for poses that have no mask.

As in `refine.lines`, a line across each edge of the model gives a mean and a variance for where that edge lies. Here
thousands of poses need it, so it reads the nearest pixels, and each step runs over all lines at once.
"""

import numpy as np

from recog.arrays import Array
from recog.jit import subkernel
from recog.pictures.pyramid import RIDGE, Level
from recog.pictures.sampling import INNER
from recog.refine.gauss_newton import ALONG_X, ALONG_Y, BY_DILATION, RESIDUAL, TERM_ROWS, U, V, accumulate, project
from recog.refine.palette import Palette, likeness
from recog.render.contours import NX, NY, WEIGHT

f32 = np.float32
_PLACES = 9  # along a line; the ends give only colours
_MIDDLE = _PLACES // 2
_NEARBY = np.exp(-0.5 * ((np.arange(_PLACES) - _MIDDLE) / 2.2) ** 2).astype(f32)
_SIDE = 2  # places from a contour to where the colours beside it are read
_UNLIKE_OUTSIDE = 0.7  # the share that an edge loses if the object's colour goes on beyond it
_LEAST_VARIANCE = 0.2  # in steps squared
_NO_EDGE = 0.15  # what the chance of there being no edge weighs, beside a sharp one's 1
_CAUCHY = 0.4  # of a residual's square is added to its variance
# Further rows of a workspace. For each place: its offset, the odds of its edge, and its likeness. Then what one place
# reads; sums over the places; and whether the line can be seen.
_OFFSET, _ODDS, _LIKE, _READ = (TERM_ROWS + k * _PLACES for k in range(4))
_ROW, _COLUMN, _TOTAL, _MEAN, _SQUARE, _KNOWN, LINE_ROWS = range(_READ + 6, _READ + 13)


@subkernel
def add_ridges(
    points: Array,
    base: Array,
    pose: Array,
    spread: float,
    level: Level,
    step: float,
    weight: float,
    is_contour: bool,
    palette: Palette,
    occlusion: float,
    work: Array,
    system: Array,
) -> None:
    """`step` is in pixels. An edge loses the share `occlusion` if the colour on its inner side is not the object's."""
    count, side = points.shape[1], _SIDE * is_contour
    a, b, d, e = project(points, count, base, pose, spread, work)
    for k in range(count):
        work[ALONG_X, k], work[ALONG_Y, k] = (
            a * points[NX, k] + b * points[NY, k],
            d * points[NX, k] + e * points[NY, k],
        )
    for place in range(1 - is_contour, _PLACES - 1 + is_contour):
        _read(level, place, f32((place - _MIDDLE) * step), palette, count, work)
    for k in range(count):
        work[_TOTAL, k], work[_MEAN, k], work[_SQUARE, k] = 1e-9, 0, 0
    hidden, beyond = f32(occlusion), f32(_UNLIKE_OUTSIDE * is_contour)
    for place in range(1, _PLACES - 1):
        inner, outer = _LIKE + max(place - side, 0), _LIKE + min(place + side, _PLACES - 1)
        for k in range(count):
            own = (f32(1) - hidden + hidden * work[inner, k]) * (f32(1) - beyond * work[outer, k])
            work[_READ, k] = work[_ODDS + place, k] * own
        for k in range(count):
            odds, offset = work[_READ, k], work[_OFFSET + place, k]
            work[_TOTAL, k] += odds
            work[_MEAN, k] += odds * offset
            work[_SQUARE, k] += odds * offset * offset
    least, resolution = f32(_LEAST_VARIANCE * step * step), f32(level.grid[2])
    for k in range(count):
        total, mean = work[_TOTAL, k], work[_MEAN, k] / work[_TOTAL, k]
        variance = abs(work[_SQUARE, k] / total - mean * mean) + least + f32(_CAUCHY) * mean * mean
        trust = f32(weight) * points[WEIGHT, k] * work[_KNOWN, k] * total / (total + f32(_NO_EDGE))
        work[_TOTAL, k], work[_MEAN, k] = np.sqrt(trust / variance), mean
    for k in range(count):
        work[ALONG_X, k] *= work[_TOTAL, k] * resolution
        work[ALONG_Y, k] *= work[_TOTAL, k] * resolution
        work[RESIDUAL, k], work[BY_DILATION, k] = -work[_TOTAL, k] * work[_MEAN, k], 0
    accumulate(work, count, spread, system)


@subkernel
def _read(level: Level, place: int, reach: np.float32, palette: Palette, count: int, work: Array) -> None:
    """One place of every line. Each loop does one thing, so that all but the one that reads pixels are vectorised."""
    planes, (left, top, resolution) = level
    right, bottom = f32(planes.shape[1] - 1), f32(planes.shape[0] - 1)
    for k in range(count):
        x, y = (work[U, k] - f32(left)) * f32(resolution), (work[V, k] - f32(top)) * f32(resolution)
        column, row = np.rint(x + reach * work[ALONG_X, k]), np.rint(y + reach * work[ALONG_Y, k])
        work[_READ, k] = (column - x) * work[ALONG_X, k] + (row - y) * work[ALONG_Y, k]
        work[_COLUMN, k] = (column if column < right else right) if column > 0 else f32(0)
        work[_ROW, k] = (row if row < bottom else bottom) if row > 0 else f32(0)
    for k in range(count):
        work[_OFFSET + place, k] = work[_READ, k]
    for k in range(count):
        i, j = np.uint32(work[_ROW, k]), np.uint32(work[_COLUMN, k])
        for channel in range(3):
            work[_READ + channel, k], work[_READ + 3 + channel, k] = (
                planes[i, j, channel],
                planes[i, j, RIDGE + channel],
            )
        if place == _MIDDLE:
            work[_KNOWN, k] = planes[i, j, INNER]
    for k in range(count):
        nx, ny = work[ALONG_X, k], work[ALONG_Y, k]
        aligned = f32(2) * ((nx * nx - ny * ny) * work[_READ + 4, k] + (nx + nx) * ny * work[_READ + 5, k])
        aligned -= work[_READ + 3, k]
        work[_READ + 3, k] = aligned * aligned if aligned > 0 else f32(0)
    nearby = _NEARBY[place]
    for k in range(count):
        work[_ODDS + place, k] = work[_READ + 3, k] * nearby
    for k in range(count):
        work[_LIKE + place, k] = likeness(palette, work[_READ, k], work[_READ + 1, k], work[_READ + 2, k])
