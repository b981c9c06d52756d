"""Where to try templates. A tile is a square of cells at one size; a picture has far too many to try."""

import math
from typing import NamedTuple

import numpy as np

from recog.arrays import Array
from recog.pictures.canvas import Canvas
from recog.retrieve.templates import CELLS, TILE

STEPS = 6  # sizes in an octave
_SMALLEST, _LARGEST = 9.0, 0.45  # an object's size: in pixels, and as a share of the longer side
_BOX_SIZE = 0.48  # an object's size, over half the diagonal of its box
_BOX_RANGE, _BOX_SPREADS = (0.7, 2.3), (0.12, 0.25)  # of that size; it is much larger where the box holds only a part


class Tiles(NamedTuple):
    """Each tile's step of size, its column and row, and the log of how likely an object lies there."""

    steps: Array
    columns: Array
    rows: Array
    priors: Array

    def take(self, which: Array) -> "Tiles":
        return Tiles(*(each[which] for each in self))

    def best(self, most: int) -> "Tiles":
        """In order of size."""
        return self.take(np.sort(np.argsort(-self.priors)[:most]))

    @property
    def keys(self) -> Array:
        return np.asarray((self.steps << 32) + (self.columns << 16) + self.rows)

    def sizes(self, canvas: Canvas) -> Array:
        return np.asarray(2 ** (self.steps / STEPS) / canvas.resolution)

    def centres(self, canvas: Canvas) -> Array:
        """(n, 2), in scene coordinates."""
        sides = self.sizes(canvas)[:, None] * TILE / CELLS
        return np.asarray(canvas.corner + (np.stack([self.columns, self.rows], 1) + 0.5) * sides)


def tiles_in(box: Array, canvas: Canvas) -> Tiles:
    """For an object whose visible part has this left, top, right and bottom."""
    middle, half, grids = (box[2:] + box[:2]) / 2, (box[2:] - box[:2]) / 2, []
    usual = _BOX_SIZE * math.hypot(*half)
    for step in steps_between(canvas, *np.multiply(_BOX_RANGE, usual)):
        size, across, down = tile_grid(canvas, step)
        spreads = 0.22 * size + 0.6 * np.maximum(1.5 * size - half, 0) * (size > usual)
        x, y = (across - middle[0]) / spreads[0], (down - middle[1]) / spreads[1]
        odd_size = math.log1p((math.log(size / usual) / _BOX_SPREADS[bool(size > usual)]) ** 2)
        grids.append((step, math.log(size**2 / spreads.prod()) - odd_size - (x**2 + y[:, None] ** 2) / 2))
    return joined_tiles(grids)


def steps_between(canvas: Canvas, least: float, most: float) -> range:
    low = max(least * canvas.resolution, _SMALLEST)
    high = min(most * canvas.resolution, _LARGEST * max(canvas.rgb.shape[:2]))
    return range(int(STEPS * math.log2(low)), math.ceil(STEPS * math.log2(max(high, 1))) + 1)


def tile_grid(canvas: Canvas, step: int) -> tuple[float, Array, Array]:
    """A step's size, and its tiles' centres across and down."""
    size = 2 ** (step / STEPS) / canvas.resolution
    side = TILE * size / CELLS
    across, down = (
        start + side * (np.arange(count) + 0.5)
        for start, count in zip(canvas.corner, np.ceil(canvas.extent / side), strict=True)
    )
    return size, across, down


def joined_tiles(grids: list[tuple[int, Array]]) -> Tiles:
    none = np.empty(0, int)
    parts = [
        (np.full(grid.size, step), *np.indices(grid.shape).reshape(2, -1)[::-1], grid.ravel()) for step, grid in grids
    ]
    return Tiles(*map(np.concatenate, zip(*parts, strict=True))) if parts else Tiles(none, none, none, np.empty(0))
