"""Views of one model packed into a few arrays, so that one kernel call serves thousands of poses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recog.arrays import Array
from recog.geometry.rows import ORIGIN_X, ORIGIN_Y, SCALE
from recog.jit import inlined, kernel, subkernel
from recog.render.appearance import ALBEDO, COVER, CUES, SAMPLE_ROWS, SLOPES_X, SLOPES_Y, VALUES
from recog.render.contours import WEIGHT
from recog.render.edges import CHANNEL_GAINS
from recog.render.views import View

f32 = np.float32
UNIT = 8192  # points are 16-bit integers
# Further rows of samples, from 0 to 1: how little a blur mixes in the surroundings, and how flat the surface is.
SURE, FLAT, BANK_ROWS = VALUES + COVER, SAMPLE_ROWS, SAMPLE_ROWS + 1
# Columns of facts, in the model's unit. SIZE is the silhouette's radius of gyration, or more if it has a far tip.
CENTRE_X, CENTRE_Y, SIZE, AREA, EDGE_LENGTH, CONTOUR_LENGTH, PIXEL, FACTS = range(8)
REACH = 2.2  # in sizes: no point lies farther from the centroid
_CONTOUR_POINTS, _EDGE_POINTS, _SAMPLES = 96, 96, 160
_FLAT_SLOPE = 0.03  # of log brightness for each pixel
_VIEW_BITS = 11


class Bank(NamedTuple):
    """A row for each view. Points lie in an order of which any prefix is spread evenly; padding has no weight.

    Attributes:
        bases, directions: The views' rotations (v, 9), and their last rows (3, v).
        contours, edges, samples: (v, rows, points), as a `View` has them, but with slopes for each pixel.
    """

    bases: Array
    directions: Array
    contours: Array
    edges: Array
    samples: Array
    facts: Array
    is_coloured: bool

    @property
    def mean_colours(self) -> Array:
        """Each view's (v, 3)."""
        weights = self.samples[:, SURE, None].astype(f32)
        return np.asarray((self.samples[:, VALUES + ALBEDO : SURE] * weights).sum(2) / (UNIT * weights.sum(2) + 1))


class Points(NamedTuple):
    """Room for the first points of one view, as floats."""

    contour: Array
    edges: Array
    samples: Array


def drawn_bank(views: Sequence[View]) -> Bank:
    return _packed(views, (_CONTOUR_POINTS, _EDGE_POINTS, _SAMPLES), True)


def single_view(view: View) -> Bank:
    """With all its points, in no order."""
    return _packed([view], [each.shape[1] for each in (view.contour, view.edges, view.samples)], False)


@kernel
def view_sizes(bank: Bank, poses: Array, spread: float) -> Array:
    """Each pose's SIZE, in scene units."""
    sizes = np.empty(len(poses))
    for k in range(len(poses)):
        sizes[k] = bank.facts[nearest_view(bank, poses[k], spread), SIZE] * poses[k, SCALE]
    return sizes


@inlined
def nearest_view(bank: Bank, pose: Array, spread: float) -> int:
    """To the ray through the model's centre. A view's number rides in the low bits, so the loop is a plain max."""
    x, y, directions, best = pose[ORIGIN_X] * spread, pose[ORIGIN_Y] * spread, bank.directions, np.int32(-(2**30))
    a, b = f32(x * pose[0] + y * pose[3] + pose[6]), f32(x * pose[1] + y * pose[4] + pose[7])
    c = f32(x * pose[2] + y * pose[5] + pose[8])
    for view in range(directions.shape[1]):
        cosine = a * directions[0, view] + b * directions[1, view] + c * directions[2, view]
        best = max(best, np.int32(np.int32(cosine * f32(2**16)) << np.int32(_VIEW_BITS) | np.int32(view)))
    return int(min(int(best) % 2**_VIEW_BITS, directions.shape[1] - 1))


@subkernel
def room_for(bank: Bank, counts: tuple[int, int, int]) -> Points:
    contour = np.empty((WEIGHT + 1, min(counts[0], bank.contours.shape[2])), f32)
    edges = np.empty((WEIGHT + 1, min(counts[1], bank.edges.shape[2])), f32)
    return Points(contour, edges, np.empty((BANK_ROWS, min(counts[2], bank.samples.shape[2])), f32))


@subkernel
def unpack(bank: Bank, view: int, points: Points) -> None:
    for packed, out in ((bank.contours, points.contour), (bank.edges, points.edges), (bank.samples, points.samples)):
        for row in range(len(out)):
            gain = f32(1 / UNIT / (bank.facts[view, PIXEL] if SLOPES_X <= row < SAMPLE_ROWS else 1))
            for k in range(out.shape[1]):
                out[row, k] = f32(packed[view, row, k]) * gain


def _packed(views: Sequence[View], counts: Sequence[int], spread_out: bool) -> Bank:
    rows = WEIGHT + 1, WEIGHT + 1, BANK_ROWS
    contours, edges, samples = (np.zeros((len(views), *shape), np.int16) for shape in zip(rows, counts, strict=True))
    facts = np.empty((len(views), FACTS), f32)
    for k, view in enumerate(views):
        surface = _with_trust(view.samples, view.pixel)
        for points, weight, out in (
            (view.contour, WEIGHT, contours),
            (view.edges, WEIGHT, edges),
            (surface, SURE, samples),
        ):
            _pack(points, weight, spread_out, out[k])
        lengths = view.edges[WEIGHT].sum() * view.pixel, view.contour[WEIGHT].sum() * view.spacing + view.pixel
        facts[k] = *_frame(view.samples, view.contour, view.pixel), surface.shape[1] * view.cell, *lengths, view.pixel
    bases = np.array([view.base for view in views])
    return Bank(bases, np.ascontiguousarray(bases[:, 6:].T, f32), contours, edges, samples, facts, views[0].is_coloured)


@kernel
def _with_trust(samples: Array, pixel: float) -> Array:
    out = np.empty((BANK_ROWS, samples.shape[1]), f32)
    for k in range(samples.shape[1]):
        for row in range(SAMPLE_ROWS):
            out[row, k] = samples[row, k] * (pixel if row >= SLOPES_X else 1)
        relief, sure = 0.0, samples[VALUES + COVER, k] ** 8
        for cue in range(CUES):
            relief += CHANNEL_GAINS[cue] ** 2 * (out[SLOPES_X + cue, k] ** 2 + out[SLOPES_Y + cue, k] ** 2)
        out[SURE, k], out[FLAT, k] = sure + 1e-3, sure**3 / (1 + (relief / _FLAT_SLOPE**2) ** 2)
    return out


@kernel
def _frame(samples: Array, contour: Array, pixel: float) -> tuple[float, float, float]:
    """The centroid and the size. The contour counts a little, for a silhouette too thin to have samples."""
    total, x, y, squares, farthest = 1e-9, 0.0, 0.0, 0.0, 0.0
    for points, weight in ((samples, 1.0), (contour, 0.01)):
        for k in range(points.shape[1]):
            total, x, y = total + weight, x + weight * points[0, k], y + weight * points[1, k]
            squares += weight * (points[0, k] ** 2 + points[1, k] ** 2)
    x, y = x / total, y / total
    for k in range(contour.shape[1]):
        farthest = max(farthest, (contour[0, k] - x) ** 2 + (contour[1, k] - y) ** 2)
    return x, y, np.sqrt(max(squares / total - x * x - y * y, farthest / REACH**2, pixel**2))


@kernel
def _pack(points: Array, weight: int, spread_out: bool, out: Array) -> None:
    """Farthest-point sampling, which prefers points whose row `weight` is large; or all, as they come."""
    count, best = points.shape[1], 0
    nearest = np.empty(count, f32)
    for k in range(count):
        nearest[k] = 1e3 * points[weight, k]
    for slot in range(min(count, out.shape[1])):
        for k in range(count if spread_out else 0):
            best = k if nearest[k] > nearest[best] else best
        chosen = best if spread_out else slot
        for row in range(len(out)):
            out[row, slot] = np.rint(min(max(points[row, chosen] * UNIT, -32767), 32767))
        x, y = points[0, chosen], points[1, chosen]
        for k in range(count if spread_out else 0):
            nearest[k] = min(nearest[k], ((points[0, k] - x) ** 2 + (points[1, k] - y) ** 2) * points[weight, k])
        nearest[chosen] = -1
