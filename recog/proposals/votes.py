"""Places vote for the tiles at which templates are tried."""

import math

import numpy as np

from recog.arrays import Array
from recog.pictures.canvas import Canvas
from recog.proposals.places import Places
from recog.retrieve.tiles import Tiles, joined_tiles, steps_between, tile_grid

_SPREAD = 0.25  # in sizes: how far an object's centre lies from that of a region as large as itself
_LARGER, _SIZE_SPREAD = 0.12, 0.24  # as logs: a region is more often part of an object than more than it
_BOOST = 1.6  # a piece that most of a tile's places hold is wholly the object's


def tiles_near(places: Places, canvas: Canvas, least: float = 0.0, most: float = math.inf) -> Tiles:
    """All tiles with sizes in a range, in scene units. Each place votes for those about it."""
    grids, weights = [], places.weights
    for step in steps_between(canvas, least, most):
        size, across, down = tile_grid(canvas, step)
        spreads, votes = _reach(places, size)
        x, y = (
            np.exp(-np.minimum(((line - centres[:, None]) / spreads[:, None]) ** 2, 40)).astype(np.float32)
            for line, centres in zip((across, down), places.centres.T, strict=True)
        )
        grids.append((step, np.log((y * (weights * votes)[:, None] ** 2).T @ x + 1e-60) / 2))
    return joined_tiles(grids)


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
