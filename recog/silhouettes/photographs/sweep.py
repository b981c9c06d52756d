"""What has been found on one canvas: proposed poses go through the cascade, and sure ones claim their pixels."""

import math
from collections.abc import Sequence
from functools import partial

import attrs
import numpy as np

from recog.arrays import Array
from recog.fits import Fit, Support
from recog.geometry import rows
from recog.geometry.raster import fill
from recog.pictures.canvas import Canvas
from recog.pictures.pyramid import Pyramid
from recog.proposals.places import Survey
from recog.refine.resting import laid
from recog.scene import Box
from recog.score.unmasked import FEATURES, UNMASKED
from recog.silhouettes.photographs.cascade import Cascade, Judge, Trials
from recog.silhouettes.photographs.polishing import PolishedFit, polished
from recog.silhouettes.stages import Stages

SURE = 1.0  # log odds from which an object claims its pixels
_HOPEFUL, _POLISHES = -4.0, 8  # log odds from which a pose is worth drawing again, and its restarts then
# These two are set, not fitted. Training also starts from poses near the truth, so it meets too few near misses.
_CAUTION = 1.0
_RESTING_ODDS = 1.8  # the networks know no plane, which leaves a wrong pose far fewer ways to fit
_STANDS_OUT = 0.3  # of foreground earns all of that; a grid that is printed on the table lies in its plane too
_LEAST_LEAN, _SUNK = 4.0, 0.015  # degrees from a stable pose; and how far under the plane, as a share of the distance
_MOST_CLAIMED = 0.5  # of a silhouette: with more on other objects, it is no further one
_BOX_SLACK = 3  # pixels by which a detector's box may be too small
_SITES = 160  # along the longer side of a photograph: the grid on which objects compete for pixels


@attrs.frozen
class Quotas:
    """How many poses go on: from the rough stage; to be restarted; to the exact stage; and to be drawn again there."""

    refined: int
    leaders: int
    exact: int
    redrawn: int

    def times(self, share: float) -> "Quotas":
        return Quotas(*(math.ceil(share * each) for each in attrs.astuple(self)))


class Sweep:
    """`box` bounds the visible part of the one object that is sought. With `each_model`, all of them are present."""

    def __init__(
        self,
        stages: Stages,
        survey: Survey,
        box: Box | None = None,
        each_model: bool = False,
        judge: Judge | None = None,
    ) -> None:
        self.stages, self.survey, self.box, self._each_model = stages, survey, box, each_model
        canvas, bounds = survey.canvas, None
        known = canvas.inside
        if box is not None:
            slack = _BOX_SLACK * canvas.shrink
            known = canvas.within((box.x - slack, box.y - slack, box.width + 2 * slack, box.height + 2 * slack))
            bounds = canvas.bounds((box.x, box.y, box.width, box.height))
        self.cascade = Cascade(stages, Pyramid(canvas, known, survey.foreground), survey.outlined, bounds, judge)
        self.claimed = np.zeros_like(known)
        self.settled: list[int] = []  # the model of each object that has claimed pixels
        self.doubtful: list[Array] = []  # the pixels of the best poses that are not sure
        self._proposed: list[Trials] = []
        self._pending: list[Trials] = []
        self._found: list[Trials] = []

    @property
    def canvas(self) -> Canvas:
        return self.survey.canvas

    def propose(self, models: Array, estimator: str, proposed: Array, starts: Array | None = None) -> None:
        """Refinement begins at the `starts`, if they are other than the poses proposed."""
        self._proposed.append(Trials.of(models, np.full(len(models), estimator, object), proposed, starts))

    def verify(self, quotas: Quotas, only: Array | None = None) -> None:
        """All that has been proposed since the last time, for the models `only`; and again what was left in doubt."""
        proposed, self._proposed = self._proposed, []
        if not proposed:
            return
        cascade, each, crowd = self.cascade, self._each_model, 1 if self.box is None else 3
        trials = Trials.joined(proposed)
        trials = cascade.rough(trials if only is None else trials.take(np.isin(trials.models, only)))
        trials = trials.best(quotas.refined, 8.0, 40 * crowd, 20 * crowd, each)
        trials = cascade.refined(Trials.joined([Trials.of(*part[:4]) for part in (trials, *self._pending)]))
        if quotas.leaders:
            trials = Trials.joined([trials, cascade.restarted(trials.best(quotas.leaders, 15.0, 4, 2, each))])
        exact = cascade.exact(trials.best(quotas.exact, 10.0, 6, 4, each))
        hopeful = exact.take(exact.log_odds > min(_HOPEFUL, exact.log_odds.max(initial=0) - 1e-9))
        again = cascade.exact(hopeful.best(quotas.redrawn, 10.0, 2, 2, each), _POLISHES)
        exact = Trials.joined([exact, again])
        if self.stages.options.resting:
            stands = np.minimum(exact.features[:, FEATURES.index("foreground")] / _STANDS_OUT, 1)
            exact = Trials.joined(
                [exact._replace(log_odds=exact.log_odds + _RESTING_ODDS * stands), self._leaning(exact, quotas)]
            )
        self._claim(exact.best(quotas.exact, 10.0, 6, 4, each))
        self._pending = [trials.best(quotas.refined // 4, 10.0, 8, 4, each)]

    def fits(self, photograph: Array) -> list[Fit]:
        return [self._fit(photograph, Trials(*each)) for trials in self._found for each in zip(*trials, strict=True)]

    def _fit(self, photograph: Array, trial: Trials) -> Fit:
        model, viewport, box = int(trial.models), self.canvas.viewport, self.box
        features, is_refined = dict(zip(FEATURES, trial.features.tolist(), strict=True)), self.stages.options.refine
        is_free = self._leans(model, trial.poses)
        return PolishedFit(
            model=self.stages.models[model],
            log_odds=float(trial.log_odds) - _CAUTION,
            evidence=UNMASKED,
            features=features,
            support=Support(id(box)) if box else self._support(model, trial.poses, photograph.shape[1::-1]),
            instance=box.instance if box else None,
            estimator=str(trial.estimators),
            viewport=viewport,
            row=trial.poses,
            reported=trial.poses if is_refined else trial.proposed,
            visible=min(features["own_colour"] + 0.05, 1) * (1 - features["unseen"]),
            polish=partial(polished, photograph, self.stages, model, viewport, trial.poses, is_free),
        )

    def _leaning(self, resting: Trials, quotas: Quotas) -> Trials:
        """What the best become when the plane lets go of them, if they are then well clear of it or well tilted."""
        free = attrs.evolve(self.cascade, is_free=True)
        leaders = resting.take(resting.log_odds > _HOPEFUL).best(quotas.redrawn, 10.0, 1, 1)
        trials = free.exact(free.restarted(leaders).best(quotas.redrawn, 10.0, 1, 1))
        return trials.take(
            np.array([self._leans(*each) for each in zip(trials.models.tolist(), trials.poses, strict=True)], bool)
        )

    def _leans(self, model: int, pose: Array) -> bool:
        rest = self.cascade.rest(model)
        if not len(rest.stable):
            return False
        (tilt,), (growth,) = laid(rest, pose[None].copy(), self.cascade.spread)
        return bool(growth < _SUNK and (tilt > _LEAST_LEAN or growth < -_SUNK))

    def _claim(self, trials: Trials) -> None:
        """Keep those that are not mostly on objects found before. The sure ones then hide what is behind them."""
        before, covered, kept = self.claimed.copy(), self.claimed.copy(), []
        self.doubtful = []
        for k in np.argsort(-trials.log_odds).tolist():
            points = (
                self._vertices(int(trials.models[k]), trials.poses[k]) - self.canvas.corner
            ) * self.canvas.resolution
            pixels = self._filled(int(trials.models[k]), points - 0.5, self.claimed.shape[::-1])
            most = _MOST_CLAIMED * np.count_nonzero(pixels)
            kept += [k] if np.count_nonzero(pixels & before) <= most else []
            if np.count_nonzero(pixels & covered) < most:
                covered |= pixels
                if trials.log_odds[k] > SURE:
                    self.claimed |= pixels
                    self.settled.append(int(trials.models[k]))
                else:
                    self.doubtful.append(pixels)
        self._found.append(trials.take(np.array(kept, int)))
        self.cascade.pyramid.hide(self.claimed)

    def _vertices(self, model: int, pose: Array) -> Array:
        return rows.projected(pose, self.stages.models[model].arrays["vertices"], self.canvas.viewport.spread)

    def _filled(self, model: int, pixels: Array, size: Sequence[int]) -> Array:
        return fill(pixels, self.stages.models[model].arrays["adjacency"], *size)

    def _support(self, model: int, pose: Array, size: tuple[int, int]) -> Support:
        """Over one object a lens is nearly affine, which saves sending every vertex through it."""
        points = self._vertices(model, pose)
        middle, reach = points.mean(0), float(points.std(0).max()) + 1e-9
        there, *moved = self.canvas.viewport.pixels(middle + reach * np.array([(0, 0), (1, 0), (0, 1)]))
        cells = (there + (points - middle) @ (moved - there) / reach) / site_size(size)
        return Support(UNMASKED, np.flatnonzero(self._filled(model, cells, SITE_GRID)))


SITE_GRID = (_SITES + 1,) * 2


def site_size(size: tuple[int, int]) -> float:
    """The pixels along the side of a site, in a photograph of this size."""
    return math.ceil(max(size) / _SITES)
