"""Verifying thousands of poses on a photograph without a mask, in three stages that each keep a tenth or less.

Every stage refines its poses, measures them, and asks a network for their log odds.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import attrs
import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.geometry import rows
from recog.geometry.stable import FREE, Rest
from recog.jit import kernel
from recog.pictures.pyramid import Level, Pyramid
from recog.refine.gauss_newton import Stiffness
from recog.refine.resting import laid
from recog.refine.unmasked import ALL_POINTS, Effort, refine
from recog.render.bank import Bank, view_sizes
from recog.score.clutter import COLUMNS, Outlined, measure
from recog.score.networks import shipped_network
from recog.score.unmasked import EXACT, REFINED, ROUGH, Measured, features
from recog.silhouettes.stages import Stages
from recog.silhouettes.symmetries import symmetries_of

_EFFORTS = {
    ROUGH: Effort(18.0, (48, 32, 48), np.array([1.2, 1, 1]), 0.4, 0.0, 0.8, 0.01),
    REFINED: Effort(22.0, (96, 96, 160), np.array([1, 1, 0.8]), 0.6, 1.2, 0.6, 0.004),
    EXACT: Effort(42.0, ALL_POINTS, np.array([1.2, 1, 0.7, 0.6, 0.5]), 0.8, 1.5, 0.4, 0.002),
}
_RESTARTS = 10  # about each leader
_RESTART_SPREAD = np.array([0.17, 0.17, 0.17, 0.04, 0.06, 0.06])  # of the turn, the log scale and the shift, in sizes
_CLOSE = 0.5  # of that, at the exact stage
_MOST_TILT, _MOST_GROWTH = 25.0, 0.25  # degrees, and log scale: a pose that is farther from resting is dropped
_SAME_PLACE, _SAME_SIZE = 0.63, 0.68  # how near, in sizes, and how alike the rivals for one object are
_SAME_POSE, _SAME_SCALE = 0.2, 1.1  # and likewise poses that repeat each other


class Trials(NamedTuple):
    """Poses as rows of `geometry.rows`, with what each came from; and, once a stage has judged them, what it found.

    Attributes:
        extents: The middle x, y and the size (n, 3).
    """

    models: Array
    estimators: Array
    proposed: Array
    poses: Array
    log_odds: Array
    extents: Array
    features: Array

    @classmethod
    def of(cls, models: Array, estimators: Array, proposed: Array, poses: Array | None = None) -> "Trials":
        poses, count = proposed.copy() if poses is None else poses, len(models)
        return cls(models, estimators, proposed, poses, np.zeros(count), np.zeros((count, 3)), np.zeros((count, 0)))

    @classmethod
    def joined(cls, parts: Sequence["Trials"]) -> "Trials":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, which: Array) -> "Trials":
        return Trials(*(each[which] for each in self))

    def best(self, most: int, degrees: float, a_place: int, a_model: int, each_model: bool = False) -> "Trials":
        """The best that are so many degrees apart: at most so many for one place, and for one model there.

        With `each_model`, the models share them evenly and do not compete for places.
        """
        order, models = np.argsort(-self.log_odds), np.unique(self.models)
        orders = [order[self.models[order] == model] for model in models] if each_model and len(models) else [order]
        limits = max(most // len(orders), 2), degrees, a_place, a_model if len(orders) < len(models) else a_place
        return self.take(
            np.concatenate([_diverse(self.models, self.poses, self.extents, each, *limits) for each in orders])
        )


Judge: TypeAlias = Callable[[str, Trials, "Cascade"], Array]  # log odds by a stage's name; fitting has its own


def _shipped_judge(stage: str, trials: Trials, _: "Cascade") -> Array:
    return shipped_network(stage)(trials.features)


@attrs.frozen(eq=False)
class Cascade:
    """On one canvas. `box` is a detector's, in scene coordinates. If it `is_free`, no pose is held on a known plane."""

    stages: Stages
    pyramid: Pyramid
    places: Outlined
    box: Array | None = None
    judge: Judge | None = None
    is_free: bool = False

    def rest(self, model: int) -> Rest:
        return FREE if self.is_free else self.stages.photographs.pruner.rest(model, self.pyramid.canvas.viewport)

    def rough(self, trials: Trials) -> Trials:
        return self._judged(ROUGH, self._moved(ROUGH, trials))

    def refined(self, trials: Trials) -> Trials:
        return self._judged(REFINED, self._moved(REFINED, trials))

    def restarted(self, leaders: Trials) -> Trials:
        """Refined again from their flips and spins, which edges alone mistake for them, and from poses about them."""
        rng, starts = np.random.default_rng(0), [np.empty((0, rows.WIDTH))]
        for model, pose, size in zip(leaders.models.tolist(), leaders.poses, leaders.extents[:, 2], strict=True):
            symmetries = symmetries_of(self.stages.models[model])
            moves = _moves(rng, _RESTARTS, size)
            starts.append(
                np.r_[rows.reflections(pose, symmetries.axes), symmetries.spun(pose)[1:], rows.moved(pose, moves)]
            )
        sources = leaders.take(np.repeat(np.arange(len(leaders.models)), [len(each) for each in starts[1:]]))
        return self.refined(self._moved(ROUGH, Trials.of(*sources[:3], np.concatenate(starts))))

    def exact(self, trials: Trials, restarts: int = 0) -> Trials:
        """Each is drawn in a view of its own, with all the detail that can be seen.

        With `restarts`, so many poses close to each are refined by the same view. They escape the places where one
        edge of a thin side lies on the other.
        """
        effort, viewer, rng = _EFFORTS[EXACT], self.stages.photographs.viewer, np.random.default_rng(0)
        levels = self.pyramid.numbers(effort.pixels / trials.extents[:, 2])
        poses, tables = [np.empty((0, rows.WIDTH))], [np.empty((0, COLUMNS), np.float32)]
        for model, pose, size, number in zip(
            trials.models.tolist(), trials.poses, trials.extents[:, 2], levels.tolist(), strict=True
        ):
            level, moves = self.pyramid[number], _moves(rng, restarts, size) * _CLOSE
            bank, starts = (
                viewer.single(model, pose, self.spread, level.grid[2]),
                rows.moved(pose, np.r_[[[0] * 6], moves]),
            )
            refine(bank, starts, self.spread, level, effort, self._stiffness, self.rest(model), self.pyramid.is_grey)
            tables.append(measure(bank, starts, self.spread, level, effort.counts, self.pyramid.is_grey, self.places))
            poses.append(starts)
        trials = trials.take(np.arange(len(levels)).repeat(restarts + 1))._replace(poses=np.concatenate(poses))
        return self._scored(EXACT, trials, np.concatenate(tables))

    def _moved(self, stage: str, trials: Trials) -> Trials:
        """Those that the priors allow, before and after."""
        trials, pruner = self._allowed(self._laid(trials)), self.stages.photographs.pruner
        if pruner.scale_stiffness:
            trials.poses[:, rows.SCALE] = pruner.scales(trials.models, self.pyramid.canvas.viewport)
        for bank, level, which in self._groups(stage, trials):
            poses = trials.poses[which]
            refine(
                bank,
                poses,
                self.spread,
                level,
                _EFFORTS[stage],
                self._stiffness,
                self.rest(int(trials.models[which[0]])),
                self.pyramid.is_grey,
            )
            trials.poses[which] = poses
        return self._allowed(trials)

    def _laid(self, trials: Trials) -> Trials:
        """Where parts rest on a plane: those that nearly do, laid on it."""
        if self.is_free or not self.stages.options.resting:
            return trials
        poses, kept = trials.poses.copy(), np.ones(len(trials.models), bool)
        for model in np.unique(trials.models).tolist():
            own, rest = trials.models == model, self.rest(model)
            if len(rest.stable):
                tilts, growths = laid(rest, moved := poses[own], self.spread)
                poses[own], kept[own] = moved, (tilts < _MOST_TILT) & (abs(growths) < _MOST_GROWTH)
        return trials._replace(poses=poses).take(kept)

    def _allowed(self, trials: Trials) -> Trials:
        pruner, allowed = (
            self.stages.photographs.pruner,
            np.isfinite(trials.poses).all(1) & (trials.poses[:, rows.SCALE] > 0),
        )
        if pruner.given:
            allowed &= pruner.allow(trials.models, trials.poses, self.pyramid.canvas.viewport, rough=True)
        return trials.take(allowed)

    def _judged(self, stage: str, trials: Trials) -> Trials:
        table, counts = np.empty((len(trials.models), COLUMNS), np.float32), _EFFORTS[stage].counts
        for bank, level, which in self._groups(stage, trials):
            table[which] = measure(
                bank, trials.poses[which], self.spread, level, counts, self.pyramid.is_grey, self.places
            )
        return self._scored(stage, trials, table)

    def _scored(self, stage: str, trials: Trials, table: Array) -> Trials:
        canvas, coloured = self.pyramid.canvas, self.stages.coloured[trials.models]
        side = float(np.sqrt(canvas.extent.prod()))
        measured = Measured.of(table, coloured, self.pyramid.is_grey, canvas.resolution, side, self.box)
        extents = np.stack([measured.extent.x, measured.extent.y, measured.extent.size], 1).astype(float)
        trials = trials._replace(extents=extents, features=features(measured))
        trials = trials._replace(log_odds=(self.judge or _shipped_judge)(stage, trials, self).astype(float))
        return trials.take(measured.contour.unseen < 1)

    def _groups(self, stage: str, trials: Trials) -> Iterator[tuple[Bank, Level, Array]]:
        """The poses of each model that need each level."""
        for model in np.unique(trials.models).tolist():
            bank, own = self.stages.photographs.viewer.bank(model), np.flatnonzero(trials.models == model)
            levels = self.pyramid.numbers(_EFFORTS[stage].pixels / view_sizes(bank, trials.poses[own], self.spread))
            for number in np.unique(levels).tolist():
                yield bank, self.pyramid[number], own[levels == number]

    @property
    def spread(self) -> float:
        return self.pyramid.canvas.viewport.spread

    @property
    def _stiffness(self) -> Stiffness:
        return Stiffness(1.0, self.stages.photographs.pruner.scale_stiffness)


def _moves(rng: Generator, count: int, size: float) -> Array:
    return rng.normal(0, _RESTART_SPREAD * (1, 1, 1, 1, size, size), (count, 6))


@kernel
def _diverse(
    models: Array, poses: Array, extents: Array, order: Array, most: int, degrees: float, a_place: int, a_model: int
) -> Array:
    kept, count = np.empty(most, np.int64), 0
    for row in order:
        rivals = own = 0
        for other in kept[:count]:
            size = max(extents[row, 2], extents[other, 2])
            apart = (
                np.sqrt((extents[row, 0] - extents[other, 0]) ** 2 + (extents[row, 1] - extents[other, 1]) ** 2) / size
            )
            if apart < _SAME_PLACE and min(extents[row, 2], extents[other, 2]) > _SAME_SIZE * size:
                rivals += 1
                if models[row] == models[other]:
                    ratio = poses[row, rows.SCALE] / poses[other, rows.SCALE]
                    repeats = apart < _SAME_POSE and max(ratio, 1 / ratio) < _SAME_SCALE
                    own += a_model if repeats and rows.degrees_between(poses[row], poses[other]) < degrees else 1
        if rivals < a_place and own < a_model:
            kept[count] = row
            count += 1
            if count == most:
                break
    return kept[:count]
