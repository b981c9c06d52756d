"""Where to try templates. A tile is a square of cells at one size; a picture has far too many to try."""

import math
from typing import NamedTuple

import numpy as np

from recog.arrays import Array
from recog.pictures.canvas import Canvas
from recog.proposals.places import Places
from recog.retrieve.templates import CELLS, TILE

STEPS = 6  # sizes in an octave
_SMALLEST, _LARGEST = 9.0, 0.45  # an object's size: in pixels, and as a share of the longer side
_SPREAD = 0.25  # in sizes: how far an object's centre lies from that of a region as large as itself
_LARGER, _SIZE_SPREAD = 0.12, 0.24  # as logs: a region is more often part of an object than more than it
_BOX_SIZE = 0.48  # an object's size, over half the diagonal of its box
_BOX_RANGE, _BOX_SPREADS = (0.7, 2.3), (0.12, 0.25)  # of that size; it is much larger where the box holds only a part
_BOOST = 1.6  # a piece that most of a tile's places hold is wholly the object's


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


def tiles_near(places: Places, canvas: Canvas, least: float = 0.0, most: float = math.inf) -> Tiles:
    """All tiles with sizes in a range, in scene units. Each place votes for those about it."""
    grids, weights = [], places.weights
    for step in _steps(canvas, least, most):
        size, across, down = _grid(canvas, step)
        spreads, votes = _reach(places, size)
        x, y = (
            np.exp(-np.minimum(((line - centres[:, None]) / spreads[:, None]) ** 2, 40)).astype(np.float32)
            for line, centres in zip((across, down), places.centres.T, strict=True)
        )
        grids.append((step, np.log((y * (weights * votes)[:, None] ** 2).T @ x + 1e-60) / 2))
    return _joined(grids)


def tiles_in(box: Array, canvas: Canvas) -> Tiles:
    """For an object whose visible part has this left, top, right and bottom."""
    middle, half, grids = (box[2:] + box[:2]) / 2, (box[2:] - box[:2]) / 2, []
    usual = _BOX_SIZE * math.hypot(*half)
    for step in _steps(canvas, *np.multiply(_BOX_RANGE, usual)):
        size, across, down = _grid(canvas, step)
        spreads = 0.22 * size + 0.6 * np.maximum(1.5 * size - half, 0) * (size > usual)
        x, y = (across - middle[0]) / spreads[0], (down - middle[1]) / spreads[1]
        odd_size = math.log1p((math.log(size / usual) / _BOX_SPREADS[bool(size > usual)]) ** 2)
        grids.append((step, math.log(size**2 / spreads.prod()) - odd_size - (x**2 + y[:, None] ** 2) / 2))
    return _joined(grids)


def likeness(tiles: Tiles, places: Places, canvas: Canvas) -> Array:
    """How surely each piece (tiles, pieces) is of an object at each tile, by the places that vote for it."""
    (spreads, votes), (x, y) = _reach(places, tiles.sizes(canvas)[:, None]), tiles.centres(canvas).T[..., None]
    apart = ((x - places.centres[:, 0]) ** 2 + (y - places.centres[:, 1]) ** 2) / spreads**2
    logs = 2 * np.log(places.weights * votes) - apart
    shares = np.exp((logs - logs.max(1, keepdims=True)).clip(-12).astype(np.float32))
    return np.asarray(np.minimum(shares / shares.sum(1, keepdims=True) @ places.likeness * _BOOST, 1), np.float32)


def _reach(places: Places, size: Array | float) -> tuple[Array, Array]:
    """How far from each place an object of this size may lie, and the density of its vote at the centre."""
    spreads = _SPREAD * size + abs(size - places.sizes) / 2
    off = (np.log(size / places.sizes) - _LARGER) / _SIZE_SPREAD
    odd_size = 1 + off**2 / 3
    return spreads, (_SPREAD * size / spreads) ** 2 / np.where(off > 0, odd_size, odd_size**2)


def _steps(canvas: Canvas, least: float, most: float) -> range:
    low = max(least * canvas.resolution, _SMALLEST)
    high = min(most * canvas.resolution, _LARGEST * max(canvas.rgb.shape[:2]))
    return range(int(STEPS * math.log2(low)), math.ceil(STEPS * math.log2(max(high, 1))) + 1)


def _grid(canvas: Canvas, step: int) -> tuple[float, Array, Array]:
    """A step's size, and its tiles' centres across and down."""
    size = 2 ** (step / STEPS) / canvas.resolution
    side = TILE * size / CELLS
    across, down = (
        start + side * (np.arange(count) + 0.5)
        for start, count in zip(canvas.corner, np.ceil(canvas.extent / side), strict=True)
    )
    return size, across, down


def _joined(grids: list[tuple[int, Array]]) -> Tiles:
    none = np.empty(0, int)
    parts = [
        (np.full(grid.size, step), *np.indices(grid.shape).reshape(2, -1)[::-1], grid.ravel()) for step, grid in grids
    ]
    return Tiles(*map(np.concatenate, zip(*parts, strict=True))) if parts else Tiles(none, none, none, np.empty(0))
