"""From rough poses on a mask to a few that are refined and ranked on the photograph behind it.

Hundreds of poses are screened by coarse views. The best are refined by those and screened again; the few that are left
are refined by views of their own.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import attrs
import numpy as np

from recog.arrays import Array
from recog.describe.layout import is_mesh
from recog.geometry import rows
from recog.models import ModelSet
from recog.outlines.crop import Crop
from recog.outlines.outline import Outline
from recog.refine.contour import ContourTerm, Truncation
from recog.refine.gauss_newton import UNKNOWNS, Stiffness, Term, minimise
from recog.refine.holding import HoldingTerm, laid_nearby
from recog.refine.lines import LineTerm
from recog.refine.shading import ShadingTerm
from recog.render.views import View
from recog.retrieve.pruning import Pruner
from recog.score.comparison import compare
from recog.score.information import Curvature
from recog.score.photographs import RANKING, SCREENING, features
from recog.score.weights import WeightsFor, shipped_weights
from recog.silhouettes.photographs.rounds import PhotoRound
from recog.silhouettes.photographs.viewing import Viewer
from recog.silhouettes.verification import Alignment, exact_loss

_TRUNCATION = Truncation(1.0, 1.0, 1.0, 6.0)  # in noise scales: a mask may be wrong in any way, but seldom adds much
_SAME_BASIN = 8.0  # degrees: of poses this close, refinement needs only one
_FIRST_MARGIN, _SECOND_MARGIN = 14.0, 8.0  # of merit: refinement seldom makes up for more
_COARSE_DRAWINGS, _COARSE_STEPS = 2, 2
_REACHES, _STEPS = (5.0, 3.0), 3  # for each drawing, how many pixels away an edge is looked for; and its steps
_OUTER_EDGES, _INNER_EDGES, _REGIONS, _SHADING = 0.5, 0.3, 0.5, 2.0  # weights of the terms, beside the mask's 1
_ROUGH_COST = 0.2  # in noise scales: a mask that fits better than a segmenter's does counts for more
_LEANING = 4.0  # of merit: what a pose that the plane does not hold must gain, where parts are said to rest
_DILATION = 1.0  # the photograph shows the true edge, so a mask's own error is held fairly firmly
_CONTOUR_SPACING = 1.25  # in gaps of the loss


@attrs.frozen(eq=False)
class Match:
    """A pose refined on a photograph. Of two for one object, the difference of `merit` is the log of their odds.

    `measure` works out how well the pose is fixed.
    """

    model: int
    estimator: str
    pose: Array
    proposed: Array
    features: Mapping[str, float]
    merit: float
    visible: float
    measure: Callable[[], Curvature] | None = None


@attrs.frozen(eq=False)
class PhotoVerifier:
    models: ModelSet
    pruner: Pruner
    viewer: Viewer
    weights: WeightsFor = shipped_weights

    def matches(
        self, outline: Outline, crop: Crop, starts: Sequence[Alignment], known: Sequence[Match], stage: PhotoRound
    ) -> list[Match]:
        """What becomes of the most promising `starts`, save those that would only repeat a `known` match."""
        starts = [start for start in starts if is_mesh(self.models[start.model])]
        if not starts:
            return []
        models, poses = np.array([each.model for each in starts]), np.array([each.pose for each in starts])
        poses[:, rows.DILATION], spread = 0, outline.viewport.spread
        which = self._screened(models, poses, outline, crop, stage.screened, _FIRST_MARGIN, ())
        models, poses = models[which], poses[which]
        for _ in range(_COARSE_DRAWINGS):
            self._minimise(poses, self.viewer.coarse(models, poses, spread), outline, crop, None, _COARSE_STEPS)
        kept = self._screened(models, poses, outline, crop, stage.refined, _SECOND_MARGIN, known)
        return self._refined([starts[k] for k in which[kept]], poses[kept], outline, crop)

    def merits(self, name: str, values: Mapping[str, Array], models: Array, poses: Array, outline: Outline) -> Array:
        """By the weights of this name. The script that fits them sees every list of rivals pass through here."""
        weights = self.weights(name).features
        return np.asarray(np.array(list(weights.values())) @ [values[feature] for feature in weights])

    def _refined(self, starts: Sequence[Alignment], poses: Array, outline: Outline, crop: Crop) -> list[Match]:
        """The matches that `poses`, one for each start, lead to, and that the priors allow."""
        if not starts:
            return []
        models, viewport = np.array([each.model for each in starts]), outline.viewport
        if self.pruner.scale_stiffness:
            poses[:, rows.SCALE] = self.pruner.scales(models, viewport)
        matches = self._finished(starts, poses, outline, crop, None)
        if self.pruner.resting:
            matches = self._resting(starts, matches, outline, crop)
        if not self.pruner.given:
            return matches
        models, poses = np.array([each.model for each in matches]), np.array([each.pose for each in matches])
        return [matches[k] for k in np.flatnonzero(self.pruner.allow(models, poses, viewport, rough=False))]

    def _resting(self, starts: Sequence[Alignment], free: list[Match], outline: Outline, crop: Crop) -> list[Match]:
        """Each match again in a stable pose, if one is near. The free one stays, but must fit clearly better."""
        viewport, matches = outline.viewport, [attrs.evolve(each, merit=each.merit - _LEANING) for each in free]
        rests = [self.pruner.rest(each.model, viewport) for each in free]
        laid = [laid_nearby(rest, each.pose, viewport.spread) for rest, each in zip(rests, free, strict=True)]
        if near := [k for k, pose in enumerate(laid) if pose is not None]:
            holding, poses = HoldingTerm([rests[k] for k in near], viewport.spread), np.array([laid[k] for k in near])
            matches += self._finished([starts[k] for k in near], poses, outline, crop, holding)
        return matches

    def _finished(
        self, starts: Sequence[Alignment], poses: Array, outline: Outline, crop: Crop, holding: HoldingTerm | None
    ) -> list[Match]:
        """Refined by views of their own, and ranked."""
        models = np.array([each.model for each in starts])
        spacing = _CONTOUR_SPACING * exact_loss(outline, _TRUNCATION).gap
        for reach in _REACHES:
            views = self.viewer.exact(models, poses, outline.viewport.spread, crop.grid[2], spacing)
            self._minimise(poses, views, outline, crop, reach * crop.pixel, _STEPS, holding)
        return self._ranked(RANKING, starts, poses, views, outline, crop)

    def _ranked(
        self, name: str, starts: Sequence[Alignment], poses: Array, views: Sequence[View], outline: Outline, crop: Crop
    ) -> list[Match]:
        comparison = compare(views, poses, outline, crop, exact_loss(outline, _TRUNCATION))
        values = features(comparison)
        merits = self.merits(name, values, np.array([each.model for each in starts]), poses, outline).tolist()
        table = [dict(zip(values, row, strict=True)) for row in np.array(list(values.values())).T.tolist()]
        visible = (comparison.outlines.visible * (1 - values["area_beyond_picture"])).tolist()
        measures = [partial(_curvature, pose, view, outline, crop) for pose, view in zip(poses, views, strict=True)]
        return [
            Match(each.model, each.estimator, poses[k], each.proposed, table[k], merits[k], visible[k], measures[k])
            for k, each in enumerate(starts)
        ]

    def _screened(
        self,
        models: Array,
        poses: Array,
        outline: Outline,
        crop: Crop,
        most: int,
        margin: float,
        known: Sequence[Match],
    ) -> Array:
        """The rows of the best distinct poses, within a margin of the best of them and of the `known` matches."""
        skipped = len(known)
        if known:
            models, poses = np.r_[[each.model for each in known], models], np.r_[[each.pose for each in known], poses]
        views = self.viewer.coarse(models, poses, outline.viewport.spread)
        values = features(compare(views, poses, outline, crop, exact_loss(outline, _TRUNCATION)))
        merits = self.merits(SCREENING, values, models, poses, outline)
        order = skipped + np.argsort(-merits[skipped:])
        order = np.r_[:skipped, order[merits[order] > merits.max() - margin]]
        best = rows.distinct(models, poses, order, _SAME_BASIN, skipped + most) - skipped
        return np.asarray(best[best >= 0][:most])

    def _minimise(
        self,
        poses: Array,
        views: Sequence[View],
        outline: Outline,
        crop: Crop,
        reach: float | None,
        steps: int,
        holding: HoldingTerm | None = None,
    ) -> None:
        spread, last, cost = outline.viewport.spread, [holding] if holding else [], _ROUGH_COST
        mask = ContourTerm(outline.fine, views, spread, exact_loss(outline, _TRUNCATION))
        if reach is not None:
            cost = minimise(poses, [mask, *last], spread, self._stiffness, 1).min() / outline.noise_scale
        minimise(
            poses, [mask, *_photograph_terms(crop, views, spread, reach, cost), *last], spread, self._stiffness, steps
        )
        if holding:
            holding.lay(poses)

    @property
    def _stiffness(self) -> Stiffness:
        return Stiffness(_DILATION, self.pruner.scale_stiffness)


def _photograph_terms(crop: Crop, views: Sequence[View], spread: float, reach: float | None, cost: float) -> list[Term]:
    """The shading and, if there is a `reach`, edges and colours too. `cost` is the mask's, in noise scales."""
    trust = min(cost / _ROUGH_COST, 1) ** 2
    terms: list[Term] = [ShadingTerm(crop, views, spread, trust * _SHADING)]
    if reach is not None:
        terms.append(LineTerm(crop, views, spread, reach, trust * _OUTER_EDGES, trust * _INNER_EDGES, trust * _REGIONS))
    return terms


def _curvature(pose: Array, view: View, outline: Outline, crop: Crop) -> Curvature:
    """By all the terms that refined a pose."""
    spread, systems = outline.viewport.spread, np.zeros((1, UNKNOWNS + 1, UNKNOWNS + 1))
    mask = ContourTerm(outline.fine, [view], spread, exact_loss(outline, _TRUNCATION))
    cost = float(mask.add_to(pose[None], systems)[0]) / outline.noise_scale
    for term in _photograph_terms(crop, [view], spread, _REACHES[-1] * crop.pixel, cost):
        term.add_to(pose[None], systems)
    return Curvature(systems[0], outline, cost)
