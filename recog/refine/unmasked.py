"""Refining many poses of one model on a photograph alone. The terms and the step run in one kernel."""

from typing import NamedTuple

import numpy as np

from recog.arrays import Array
from recog.geometry.rows import SCALE
from recog.geometry.stable import Rest
from recog.jit import kernel
from recog.pictures.pyramid import Level
from recog.refine.gauss_newton import ALONG_X, ALONG_Y, UNKNOWNS, Stiffness, step
from recog.refine.palette import PALETTE_ROWS, Palette, own_colours, weigh_samples
from recog.refine.resting import hold, lay
from recog.refine.ridges import LINE_ROWS, add_ridges
from recog.refine.shading import add_shading, fit_light, sample_interior
from recog.render.bank import CONTOUR_LENGTH, EDGE_LENGTH, PIXEL, Bank, nearest_view, room_for, unpack
from recog.render.contours import WEIGHT
from recog.render.views import BLUR

f32 = np.float32
ALL_POINTS = (2**30,) * 3
_MOST_EDGES = 1.5  # inner edges count by their length, up to so many times the contour's


class Effort(NamedTuple):
    """How one stage refines.

    Attributes:
        pixels: In an object's size, at the level of the pyramid that is read.
        counts: At most so many points of the contour, of inner edges and of the surface.
        steps: For each iteration, the pixels between the places along a line.
        inner, shading: The weights of those terms, beside the contour's 1.
        occlusion: See `add_ridges`. It widens the basin, but shrinks the pose a little.
        damping: Of turns, relative to the weight of all residuals.
    """

    pixels: float
    counts: tuple[int, int, int]
    steps: Array
    inner: float
    shading: float
    occlusion: float
    damping: float


@kernel
def refine(
    bank: Bank,
    poses: Array,
    spread: float,
    level: Level,
    effort: Effort,
    stiffness: Stiffness,
    rest: Rest,
    is_grey: bool,
) -> Array:
    """Moves the `poses`, each by the view nearest to it. Returns the last system of equations that a step solved."""
    points, system = room_for(bank, effort.counts), np.empty((UNKNOWNS + 1, UNKNOWNS + 1))
    contour, edges, samples = points
    lines = np.zeros((LINE_ROWS, max(contour.shape[1], edges.shape[1])), f32)
    surface, palette = np.zeros((PALETTE_ROWS, samples.shape[1]), f32), Palette(f32(0), f32(0), f32(0), f32(0), f32(0))
    unpacked, inner, last = -1, 0.0, np.zeros_like(system)
    for pose in poses:
        for iteration, gap in enumerate(effort.steps):
            view = nearest_view(bank, pose, spread)
            base, facts = bank.bases[view], bank.facts[view]
            if view != unpacked:
                unpack(bank, view, points)
                unpacked = view
                inner = min(facts[EDGE_LENGTH] / facts[CONTOUR_LENGTH], _MOST_EDGES) / (edges[WEIGHT].sum() + 1e-3)
            system[:] = 0
            if effort.shading or not iteration:
                turn = sample_interior(samples, base, pose, level.planes, level.grid, spread, surface)
                palette = own_colours(samples, surface, bank.is_coloured and not is_grey)
                if effort.shading:
                    blur = BLUR * facts[PIXEL] * pose[SCALE]
                    weigh_samples(samples, surface, palette)
                    fit_light(samples, turn, pose, blur, surface)
                    add_shading(surface, spread, blur, effort.shading / blur, system)
            for each, weight, is_contour in (
                (contour, 1 / max(contour.shape[1], 1), True),
                (edges, effort.inner * inner, False),
            ):
                add_ridges(
                    each, base, pose, spread, level, gap, weight, is_contour, palette, effort.occlusion, lines, system
                )
            for axis in range(3):
                system[axis, axis] += (
                    (system[ALONG_X, ALONG_X] + system[ALONG_Y, ALONG_Y]) * effort.damping * pose[SCALE] ** 2
                )
            if len(rest.stable):
                hold(rest, pose, system)
            for row in range(UNKNOWNS):
                for column in range(UNKNOWNS):
                    last[row, column] = system[row, column]
            step(system, pose, spread, stiffness)
            if len(rest.stable):
                lay(rest, pose, spread)
    return last
