"""The terms of a photograph that search along a line across each of the model's edges.

Each line gives a distribution for where its edge lies. Its mean is the residual, and its variance sets the weight, so
an ambiguous line counts for little.
"""

from collections.abc import Sequence

import attrs
import numpy as np

from recog.arrays import Array
from recog.jit import inlined, kernel
from recog.outlines.crop import LIKELY, OUTSIDE, Crop
from recog.pictures.sampling import Grid, edge_along, locate, sample
from recog.refine.gauss_newton import ALONG_X, ALONG_Y, RESIDUAL, TERM_ROWS, U, V, accumulate, project
from recog.render.contours import NX, NY, WEIGHT
from recog.render.views import View

f32 = np.float32
_PLACES = 11  # along a line
_MIDDLE = _PLACES // 2
_LEAST_VARIANCE = 0.6  # in steps squared: a model and a camera are never exact
_NO_EDGE = 0.15  # what the chance of there being no edge weighs, beside a sharp one's 1
_COLOUR_TRUST = 0.8  # no one pixel's colour is surer than this
_NEAR_MASK = 3.0  # pixels: an edge this far from the object's mask counts half, since it may be hidden


@attrs.frozen(eq=False)
class LineTerm:
    """Implements `Term`, with a view for each pose.

    Attributes:
        reach: How far a line runs to each side, in scene units.
        outer, inner, regions: The weights of image edges on the occluding contour and inside it, and of the colours
            to each side of the contour.
    """

    crop: Crop
    views: Sequence[View]
    spread: float
    reach: float
    outer: float
    inner: float
    regions: float

    def add_to(self, poses: Array, systems: Array) -> Array:
        crop, costs = self.crop, np.zeros(len(poses))
        rest, step = (crop.cover, crop.nearness, crop.grid, self.spread), self.reach / _MIDDLE
        for k, view in enumerate(self.views):
            each = 1 / (view.contour.shape[1] + 1)
            for points, edges, weight, by_colour in (
                (view.contour, crop.edges, self.outer * each, False),
                (view.edges, crop.inner_edges, self.inner * each / 2, False),
                (view.contour, crop.edges, self.regions * each, True),
            ):
                if weight:
                    costs[k] += _add_lines(
                        points, view.base, poses[k], edges, *rest, step, weight, by_colour, systems[k]
                    )
        return costs


@kernel
def _add_lines(
    points: Array,
    base: Array,
    pose: Array,
    edges: Array,
    cover: Array,
    nearness: Array,
    grid: Grid,
    spread: float,
    step: float,
    weight: float,
    by_colour: bool,
    system: Array,
) -> float:
    count = points.shape[1]
    work, odds = np.zeros((TERM_ROWS, count), f32), np.empty(_PLACES, f32)
    a, b, d, e = project(points, count, base, pose, spread, work)
    cost = 0.0
    for k in range(count):
        u, v = work[U, k], work[V, k]
        nx, ny = a * points[NX, k] + b * points[NY, k], d * points[NX, k] + e * points[NY, k]
        here = locate(cover, grid, u, v)
        seen = (1 - sample(cover, here, OUTSIDE)) / (1 + (sample(nearness, here, 0) / _NEAR_MASK) ** 4)
        if seen < 0.02:
            continue
        if by_colour:
            found = _colour_odds(cover, grid, u, v, nx * step, ny * step, odds)
        else:
            found = _edge_odds(edges, grid, u, v, nx, ny, step, odds)
        total, mean, square = 1e-12, 0.0, 0.0
        for place in range(_PLACES):
            offset = place - _MIDDLE
            share = odds[place] * _NEARBY[place]
            total, mean, square = total + share, mean + share * offset, square + share * offset * offset
        mean /= total
        variance = square / total - mean * mean + _LEAST_VARIANCE
        root = np.sqrt(weight * points[WEIGHT, k] * seen * found / (variance * step))
        work[ALONG_X, k], work[ALONG_Y, k], work[RESIDUAL, k] = root * nx, root * ny, -root * mean * step
        cost += work[RESIDUAL, k] ** 2 / 2
    accumulate(work, count, spread, system)
    return cost


_NEARBY = np.exp(-0.5 * ((np.arange(_PLACES) - _MIDDLE) / (_MIDDLE / 2)) ** 2).astype(f32)


@inlined
def _edge_odds(edges: Array, grid: Grid, u: float, v: float, nx: float, ny: float, step: float, odds: Array) -> float:
    """Weigh each place by the edge there that runs the right way. Returns how surely the line crosses any."""
    best = 0.0
    for place in range(_PLACES):
        there = locate(edges, grid, u + (place - _MIDDLE) * step * nx, v + (place - _MIDDLE) * step * ny)
        aligned, strength = max(edge_along(edges, there, nx, ny), 0), sample(edges, there, 0)
        slope = aligned * aligned / (strength * (1.02 - strength) + 1e-6)  # squared; the tensor's strength levels off
        odds[place] = slope * slope
        best = max(best, aligned * _NEARBY[place])
    return best / (best + _NO_EDGE)


@inlined
def _colour_odds(cover: Array, grid: Grid, u: float, v: float, dx: float, dy: float, odds: Array) -> float:
    """Weigh each place by how well the object's colours end there. Returns how surely they end at all."""
    product, best = 1.0, 0.0
    for place in range(_PLACES):
        there = locate(cover, grid, u + (place - _MIDDLE) * dx, v + (place - _MIDDLE) * dy)
        own = 0.5 + (sample(cover, there, LIKELY) - 0.5) * (2 * _COLOUR_TRUST - 1)
        half = np.sqrt(own / (1 - own))
        odds[place] = product * half
        product *= half * half
        best = max(best, odds[place])
    return float(best / (best + 4 * (1 + product)))
