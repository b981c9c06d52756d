"""Coarse ICP of many rough poses against stored contours, which leaves a few finalists."""

from itertools import islice

import numpy as np

from recog.arrays import Array
from recog.geometry import rows
from recog.jit import kernel
from recog.outlines.outline import Outline
from recog.outlines.sampling import COARSE_POINTS
from recog.refine.contour import Loss, Truncation
from recog.refine.gauss_newton import Stiffness
from recog.refine.holding import laid_nearby
from recog.refine.stored_views import StoredViews, refine_stored
from recog.retrieve.pruning import Pruner

STEPS = 2  # of ICP, between two cuts
_REFLECTIONS_KEPT = 3
_BEHIND = 4.0, 2.5  # times the least cost, at the first cut and the second: such a pose hardly ever catches up
_LOSS_SCALE, _NORMAL_WEIGHT = 0.03, 0.15  # in radii of gyration: about what lies between neighbouring stored views
_GAP = 0.6  # of the distance between scene points
_EXACT_COST = 0.0018  # what the true pose may cost, against a stored view that is a few degrees off
_STIFF_DILATION = 10.0  # stored contours are too rough to tell a dilation


class CoarsePoses:
    """Poses under test, a row each, with the stored view that stands for each and the hypothesis that it came from.

    `ranked` lists the rows still in the running, best first.
    """

    def __init__(
        self,
        proposed: Array,
        models: Array,
        views: Array,
        stored: StoredViews,
        outline: Outline,
        truncation: Truncation,
        pruner: Pruner,
    ) -> None:
        self.poses, self.models, self._views, self.sources = proposed.copy(), models, views, np.arange(len(models))
        self._stored, self._outline, self._pruner = stored, outline, pruner
        self._loss = Loss(_LOSS_SCALE, *truncation, _GAP * outline.length / COARSE_POINTS, _NORMAL_WEIGHT)
        self._stiffness = Stiffness(_STIFF_DILATION, pruner.scale_stiffness)
        self.ranked = proposed[:, rows.SCALE].nonzero()[0]
        self._costs = np.empty(0)

    def thin(self, least: int, hasty: bool = False) -> None:
        """Run two ICP steps on each pose and keep the best third; repeat and keep half, but no fewer than `least`.

        In haste, the first cut follows one step, and poses that are far behind go whatever their number.
        """
        size = max(len(self.poses), 6 * least)
        self.ranked = self._best(self.ranked, 1 if hasty else STEPS, size // 3, _BEHIND[0] if hasty else np.inf)
        self.ranked = self._best(self.ranked, STEPS, size // 6, _BEHIND[1] if hasty else np.inf)

    def add_reflections(self, axes: Array) -> None:
        """Most made things are nearly symmetric, so the best pose's reflections are its likeliest rivals."""
        count, leader = len(self.poses), self.ranked[0]
        self.poses = np.concatenate([self.poses, rows.reflections(self.poses[leader], axes)])
        parents = np.arange(len(self.poses))
        added = parents[count:].copy()
        parents[count:] = leader
        self.models, self._views, self.sources = self.models[parents], self._views[parents], self.sources[parents]
        self.ranked = np.concatenate([self.ranked, self._best(added, 1, _REFLECTIONS_KEPT)])

    def finalists(self, steps: int, most: int, margin: float, rivals: int) -> list[int]:
        """After so many more steps, the best rows within a factor of the least cost, and the best of other models."""
        best = self._best(self.ranked, steps, len(self.ranked))
        costs = dict(zip(best.tolist(), self._costs[best].tolist(), strict=True))
        ranked = [row for row, cost in costs.items() if cost < np.inf]
        chosen = [row for row in ranked[:most] if costs[row] <= max(margin * costs[ranked[0]], _EXACT_COST)]
        if rivals:
            leaders = sorted({self.models[row]: row for row in reversed(ranked)}.values(), key=costs.__getitem__)
            chosen += [row for row in leaders[: rivals + 1] if row not in chosen]
        return chosen

    def nearly_resting(self, most: int) -> list[int]:
        """The best rows still in the running that lie near a stable pose on the plane."""
        viewport, ranked = self._outline.viewport, self.ranked[self._costs[self.ranked].argsort()].tolist()
        rests = ((row, self._pruner.rest(int(self.models[row]), viewport)) for row in ranked)
        near = (row for row, rest in rests if laid_nearby(rest, self.poses[row], viewport.spread) is not None)
        return list(islice(near, most))

    def near_first(self, slack: float) -> list[int]:
        """The other rows that, as they stand, cost at most so much more than the first."""
        self._best(self.ranked, 0, 1)
        return [row for row in range(1, len(self.poses)) if self._costs[row] < self._costs[0] + slack]

    def _best(self, which: Array, steps: int, most: int, margin: float = np.inf) -> Array:
        """Only rows within a factor `margin` of the least cost are kept."""
        viewport, pruner = self._outline.viewport, self._pruner
        if pruner.given:
            which = which[pruner.allow(self.models[which], self.poses[which], viewport, rough=True)]
            if pruner.scale_stiffness:
                self.poses[which, rows.SCALE] = pruner.scales(self.models[which], viewport)
        settings = self._outline.coarse, viewport.spread, self._loss, self._stiffness, steps
        self._costs = refine_stored(self._stored, self.models, self._views, self.poses, which, *settings)
        return _cheapest(self.models, self.poses, which, self._costs, most, margin)


@kernel
def _cheapest(models: Array, poses: Array, which: Array, costs: Array, most: int, margin: float) -> Array:
    """The distinct ones among these rows, best first."""
    order, count = np.empty(len(which), np.int64), 0
    for row in which:  # an insertion sort, which is quick to compile, and small beside a step of ICP for each row
        place, count = count, count + 1
        while place and costs[order[place - 1]] > costs[row]:
            order[place], place = order[place - 1], place - 1
        order[place] = row
    while count and costs[order[count - 1]] > margin * max(costs[order[0]], _EXACT_COST):
        count -= 1
    return rows.distinct(models, poses, order[:count], rows.SAME_POSE, most)
