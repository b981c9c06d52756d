"""What each feature of a template would score at each cell of a picture: 0 to 7, so that 32 add up within a byte."""

from typing import NamedTuple

import numpy as np

from recog.arrays import Array
from recog.jit import kernel
from recog.pictures.pyramid import RIDGE, Pyramid
from recog.retrieve.templates import CELLS, FLATNESS, HALF, ORIENTATIONS, SIDE, TILE
from recog.retrieve.tiles import STEPS

f32, u16, u32 = np.float32, np.uint16, np.uint32
TABLE_ROWS = (FLATNESS + 1) * SIDE * (SIDE + TILE - 1)
_BEST, _UNKNOWN = 7, 2  # the second, for a cell that cannot show the object
_EDGE_GAIN = 10.0  # so an edge of middling strength has full marks
_SPREAD = 0.7  # of an edge's response reaches the next cell
_BUSY = 0.35  # the mean strength of edges at which a cell is not flat at all
_PIXELS = 20.0  # in an object's size, at the level where its edges are read
_UNLIKE_EDGE, _UNLIKE_FLAT = 0.5, 0.7  # the shares that are left, on a piece of the picture that is unlike the object
_ANGLES = np.arange(ORIENTATIONS) * 2 * np.pi / ORIENTATIONS
_COS, _SIN = np.cos(_ANGLES).astype(f32), np.sin(_ANGLES).astype(f32)


class Cells(NamedTuple):
    """The `responses` (h, w, channels) of one size of cell, and the pixel of the canvas at each row and column."""

    responses: Array
    rows: Array
    columns: Array

    @classmethod
    def of(cls, pyramid: Pyramid, step: int) -> "Cells":
        size, (height, width) = 2 ** (step / STEPS), pyramid.known.shape
        resolution, cell = pyramid.canvas.resolution, size / CELLS
        planes, grid = pyramid[int(pyramid.numbers(_PIXELS * resolution / size))]
        rows, columns = (
            np.minimum(np.arange(cell / 2, side + cell / 2, cell), side - 1).astype(int) for side in (height, width)
        )
        return cls(_responses(planes, cell * grid[2] / resolution, len(rows), len(columns)), rows, columns)


@kernel
def gather(cells: Cells, known: Array, pieces: Array, likeness: Array, column: int, row: int, out: Array) -> None:
    """One tile's responses, as a word (TABLE_ROWS,) for each cell that holds its own and those of the next three.

    They are dimmed away from the pieces that are like the object.
    """
    span, left, top = SIDE + TILE - 1, TILE * column - HALF, TILE * row - HALF
    like = np.full((span + 2, span + 2), -1, f32)
    for y in range(max(top - 1, 0), min(top + span + 1, len(cells.rows))):
        for x in range(max(left - 1, 0), min(left + span + 1, len(cells.columns))):
            if known[cells.rows[y], cells.columns[x]]:
                like[y - top + 1, x - left + 1] = likeness[pieces[cells.rows[y], cells.columns[x]]]
    local = np.full((span, span, FLATNESS + 1), _UNKNOWN, np.uint8)
    for y in range(span):
        for x in range(span):
            if like[y + 1, x + 1] >= 0:
                near = max(like[y + 1, x + 1], like[y, x + 1], like[y + 2, x + 1], like[y + 1, x], like[y + 1, x + 2])
                edge = u16(256 * (_UNLIKE_EDGE + (1 - _UNLIKE_EDGE) * near))
                flat = u16(256 * (_UNLIKE_FLAT + (1 - _UNLIKE_FLAT) * like[y + 1, x + 1]))
                for channel in range(FLATNESS + 1):
                    gain = flat if channel == FLATNESS else edge
                    local[y, x, channel] = (
                        cells.responses[u32(top + y), u32(left + x), channel] * gain + u16(128)
                    ) >> u16(8)
    for channel in range(FLATNESS + 1):
        for y in range(span):
            word = u32(0)
            for x in range(span):
                word = u32(word >> u32(8) | u32(local[y, x, channel]) << u32(24))
                out[u32((channel * SIDE + max(x + 1 - TILE, 0)) * span + y)] = word


@kernel
def _responses(planes: Array, cell: float, height: int, width: int) -> Array:
    edges, busy = np.zeros((height + 2, width + 2, ORIENTATIONS), f32), np.zeros((height, width, 2), f32)
    columns = np.empty(planes.shape[1], u32)
    for x in range(len(columns)):
        columns[x] = min(int((x + 0.5) / cell), width - 1)
    for y in range(planes.shape[0]):
        row = u32(min(int((y + 0.5) / cell), height - 1))
        for x in range(len(columns)):
            strength, straight, diagonal = planes[y, x, RIDGE], planes[y, x, RIDGE + 1], planes[y, x, RIDGE + 2]
            column = columns[x]
            for k in range(ORIENTATIONS):
                response = f32(2) * (straight * _COS[k] + diagonal * _SIN[k]) - strength
                edges[row + u32(1), column + u32(1), k] = max(edges[row + u32(1), column + u32(1), k], response)
            busy[row, column, 0] += strength
            busy[row, column, 1] += f32(_BUSY)
    for y in range(1, height + 1):  # spread across
        for k in range(ORIENTATIONS):
            before = f32(0)
            for x in range(1, width + 1):
                here = edges[y, x, k]
                edges[y, x, k], before = max(here, f32(_SPREAD) * max(before, edges[y, x + 1, k])), here
    out = np.empty((height, width, FLATNESS + 1), np.uint8)
    for y in range(height):
        for x in range(width):
            for k in range(ORIENTATIONS):
                spread = max(edges[y + 1, x + 1, k], f32(_SPREAD) * max(edges[y, x + 1, k], edges[y + 2, x + 1, k]))
                out[y, x, k] = min(spread * f32(_EDGE_GAIN) + f32(0.5), f32(_BEST))
            flat = (_BEST + 1) * (1 - busy[y, x, 0] / (busy[y, x, 1] + f32(1e-6))) + 0.5
            out[y, x, FLATNESS] = min(max(flat, 0), _BEST)
    return out
