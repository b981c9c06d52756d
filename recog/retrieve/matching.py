"""Matching templates. Four tiles make 64 lanes of bytes, so 64 vector additions try a template at them all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recog.arrays import Array
from recog.jit import kernel
from recog.pictures.pyramid import Pyramid
from recog.retrieve.lanes import LANES, TERMS, add_rows, any_greater
from recog.retrieve.responses import TABLE_ROWS, Cells, gather
from recog.retrieve.templates import CELLS, ROLLS, TILE, Templates
from recog.retrieve.tiles import Tiles

u16, u32 = np.uint16, np.uint32
_BLOCK = LANES // TILE**2  # tiles
_GOOD_INSIDE = 165  # an inner sum is seldom more, so a contour that would need more is given up
_SHARE = 0.7  # of a tile's best score: no lower one is kept
_A_TILE, _A_MODEL = 48, 6  # so many matches are kept for a tile, but at least so many for each model
_PRIOR, _RANK = (
    0.03,
    0.1,
)  # the weights of a tile's prior, and of the log of a match's rank there, against its log score


class Matches(NamedTuple):
    """Templates that match: which of the models, its view and roll, and its complex centre and its size."""

    models: Array
    views: Array
    rolls: Array
    centres: Array
    sizes: Array


class TemplateMatcher:
    """For one canvas, whose pixels belong to these `pieces` (h, w)."""

    def __init__(self, pyramid: Pyramid, pieces: Array) -> None:
        self._pyramid, self._pieces = pyramid, pieces
        self._cells: dict[int, Cells] = {}

    def best(
        self, templates: Sequence[Templates], allowed: Sequence[Array], tiles: Tiles, likeness: Array, most: int
    ) -> Matches:
        """`allowed` has for each model a bit for each roll (tiles, views) to try, and `likeness` is from `votes`."""
        scores, found = self._scores(templates, allowed, tiles, likeness)
        tile, model, slot = np.nonzero(scores)
        scores, found = scores[tile, model, slot], found[tile, model, slot]
        order = np.lexsort((-scores, tile))
        ranks = np.arange(len(order)) - np.searchsorted(tile, tile)
        merits = np.log(scores[order]) + _PRIOR * tiles.priors[tile] - _RANK * np.log1p(ranks)
        kept = order[np.argsort(-merits)[:most]]
        template, lane = np.divmod(found[kept], TILE**2)
        canvas, chosen = self._pyramid.canvas, tiles.take(tile[kept])
        sizes, offsets = chosen.sizes(canvas), lane % TILE + 1j * (lane // TILE) - (TILE - 1) * (1 + 1j) / 2
        centres = chosen.centres(canvas) @ (1, 1j) + offsets * sizes / CELLS
        return Matches(model[kept], template // ROLLS, template % ROLLS, centres, sizes)

    def _scores(
        self, templates: Sequence[Templates], allowed: Sequence[Array], tiles: Tiles, likeness: Array
    ) -> tuple[Array, Array]:
        """The best scores (tiles, models, n), and for each its template times 16 plus its lane."""
        count, blocks = len(tiles.steps), -(-len(tiles.steps) // _BLOCK)
        scores, found = np.zeros(
            (2, blocks, len(templates), _BLOCK, max(_A_MODEL, _A_TILE // len(templates))), np.int32
        )
        allowed = [np.pad(each, ((0, -count % _BLOCK), (0, 0))).reshape(blocks, _BLOCK, -1) for each in allowed]
        words, table = np.zeros((_BLOCK, TABLE_ROWS), u32), _aligned_table()
        places = list(zip(*(each.tolist() for each in tiles[:3]), likeness, strict=True))
        for block in range(blocks):
            for slot, (step, column, row, like) in enumerate(places[_BLOCK * block : _BLOCK * (block + 1)]):
                if step not in self._cells:
                    self._cells[step] = Cells.of(self._pyramid, step)
                gather(self._cells[step], self._pyramid.known, self._pieces, like, column, row, words[slot])
            _interleave(words, table.view(u32))
            records = np.zeros(_BLOCK, np.int32)
            for model, each in enumerate(templates):
                _match(table, each, allowed[model][block], records, scores[block, model], found[block, model])
        scores, found = (each.swapaxes(1, 2).reshape(blocks * _BLOCK, *each.shape[1::2]) for each in (scores, found))
        return scores, found


def _aligned_table() -> Array:
    """Each row (LANES,) lies in one line of the cache."""
    room = np.zeros((TABLE_ROWS + 1) * LANES, np.uint8)
    return room[-room.ctypes.data % LANES :][: TABLE_ROWS * LANES].reshape(-1, LANES)


@kernel
def _interleave(words: Array, table: Array) -> None:
    for row in range(TABLE_ROWS - TILE + 1):
        for tile in range(_BLOCK):
            for below in range(TILE):
                table[row, tile * TILE + below] = words[tile, row + below]


@kernel
def _match(table: Array, templates: Templates, allowed: Array, records: Array, scores: Array, found: Array) -> None:
    """A score is the product of the contour's sum and the inner one, since a plain sum goes to clutter."""
    features, lanes = templates.features.ravel(), TILE**2
    outer, inner, outer_needed = np.empty(LANES, np.uint8), np.empty(LANES, np.uint8), np.empty(LANES, np.uint8)
    products, needed, weakest = np.empty(LANES, u16), np.empty(LANES, u16), np.zeros(_BLOCK, np.int64)
    for view in range(allowed.shape[1]):
        allowance, is_stale = templates.allowances[view], True
        rolls = allowed[0, view] | allowed[1, view] | allowed[2, view] | allowed[3, view]
        for template in range(view * ROLLS, (view + 1) * ROLLS if rolls else 0):
            if not rolls >> (template - view * ROLLS) & 1:
                continue
            for tile in range(_BLOCK if is_stale else 0):
                least = max(scores[tile, weakest[tile]], _SHARE * records[tile]) if allowed[tile, view] else 2**16 - 1
                score, contour = u16(least), np.uint8(min(least / (_GOOD_INSIDE + allowance), 255))
                for lane in range(tile * lanes, (tile + 1) * lanes):
                    needed[lane], outer_needed[lane] = score, contour
            is_stale = False
            add_rows(table, features, 2 * TERMS * template, outer)
            if not any_greater(outer, outer_needed):
                continue
            add_rows(table, features, 2 * TERMS * template + TERMS, inner)
            for lane in range(LANES):
                products[lane] = u16(u16(outer[lane]) * u16(u16(inner[lane]) + allowance))
            for tile in range(_BLOCK if any_greater(products, needed) else 0):
                best = 0
                for lane in range(lanes):
                    best = max(best, products[tile * lanes + lane] * lanes + lane)
                if best // lanes > needed[tile * lanes]:
                    scores[tile, weakest[tile]], found[tile, weakest[tile]] = (
                        best // lanes,
                        template * lanes + best % lanes,
                    )
                    for slot in range(scores.shape[1]):
                        weakest[tile] = slot if scores[tile, slot] < scores[tile, weakest[tile]] else weakest[tile]
                    records[tile], is_stale = max(records[tile], best // lanes), True
