"""From an estimator's rough poses to a few exact alignments with a mask's outline."""

from collections.abc import Mapping
from operator import attrgetter

import attrs
import numpy as np

from recog.arrays import Array
from recog.describe.layout import is_mesh
from recog.geometry import rows
from recog.geometry.stable import FREE, Rest
from recog.geometry.viewport import Viewport
from recog.models import ModelSet
from recog.options import Options
from recog.outlines.outline import Outline
from recog.protocols import Hypotheses
from recog.refine.coarse import STEPS, CoarsePoses
from recog.refine.contour import Loss, Truncation, icp, workspace
from recog.refine.gauss_newton import Stiffness, hessian_of
from recog.refine.holding import held_icp, laid_nearby
from recog.refine.stored_views import exact_contour
from recog.retrieve.pruning import Pruner
from recog.retrieve.view_candidates import SilhouetteCandidates
from recog.score.information import Curvature
from recog.score.masks import Measures, behind, is_slight
from recog.score.residuals import Residuals, residuals
from recog.silhouettes.rounds import Round
from recog.silhouettes.symmetries import symmetries_of

_DRAWINGS, _STEPS = 2, 3  # the most contours drawn for a pose, and the steps of ICP for each
_STALE_DEGREES = 0.8  # after a larger turn, the contour is drawn again
_RUNNING_RATIO, _RUNNING_MARGIN = 1.5, 0.05  # but only for a cost within this factor, plus this, of the best
_FINISHED, _CLOSE_RATIO = 2, 1.25  # so many of the best, within this factor of the least cost, are aligned further
_HOPELESS_COST = 0.7  # unless they leave only noise, or cost as much as a chance fit
_FINISHING_DRAWINGS, _CREEPING = 4, 0.99  # at most so often, and while each leaves less than this share of the cost
_LOSS_SCALE, _NORMAL_WEIGHT = 0.4, 4.0  # in noise scales
_GAP = 0.7  # of the distance between scene points
_LOOSE_DILATION, _FIRM_DILATION = 0.05, 0.4  # a mask may well be fat or thin, but that also lets wrong poses fit
_WHOLE = 0.9  # so the hold is loose only once this share of the contour is seen
_GIVEN_REACH = np.cos(np.radians(15))  # a pose this near a given silhouette is tried against it too
_COVERED_REACH = np.cos(np.radians(6))  # a pose farther from every stored view has drifted out of what they cover
_GOOD_COST = 0.25  # a fit that costs less is near the truth, or near a pose with much the same outline
_SPIN_SLACK = 0.015  # of coarse cost: other stored views may show the same outline so much less well
_TILTS = np.radians(2) * np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])  # about the picture's axes
_SMOOTH = 0.12  # roughness: on a smoother edge, even a tilt of a degree shows
# Of a model's radius over its distance: out to about three radii, and then to within what a pixel would show.
_NEARNESS_STEPS = (0.06, 0.12, 0.2, 0.3), (-0.04, 0.04), (-0.02, 0.02), (-0.01, 0.01)
_PERSPECTIVE_GAIN = 0.6  # of the cost from afar: the further freedom takes a little off any fit
_RESTING_RATIO, _RESTING_MARGIN = 1.3, 0.02  # of cost: what a pose may lose when the plane holds it
_NO_PAIRS = np.empty((0, 0), np.float32)


@attrs.define(eq=False)
class Alignment:
    """A model aligned with an outline.

    Attributes:
        pose, proposed: Rows of `geometry.rows`, after and before refinement.
        tolerance: How far the model's own outline may be off, in noise scales: 0 for a mesh.
        pairs: The correspondences that ICP left, from which `residuals` and the score are measured.
        measures: What the score is made from, once a ranking has asked for it.
        rests: Whether it is held in a stable pose on the plane.
    """

    model: int
    estimator: str
    pose: Array
    proposed: Array
    residuals: Residuals = attrs.field(factory=Residuals)
    tolerance: float = 0.0
    pairs: Array = _NO_PAIRS
    measures: Measures | None = None
    rests: bool = False

    def is_like(self, other: "Alignment") -> bool:
        return self.model == other.model and rows.degrees_between(self.pose, other.pose) < rows.SAME_POSE

    def curvature(self, outline: Outline) -> Curvature:
        return Curvature(hessian_of(self.pairs), outline, self.residuals.cost)

    def outweighs(self, free: "Alignment") -> bool:
        """For one that rests: whether another fits so little better that its freedom to lean explains that."""
        return self.residuals.cost < _RESTING_RATIO * free.residuals.cost + _RESTING_MARGIN


class MaskVerifier:
    """Thins the proposed poses by stored contours, then draws the model for those that are left and aligns that."""

    def __init__(self, models: ModelSet, options: Options, pruner: Pruner) -> None:
        self._models, self._pruner, self._refine = models, pruner, options.refine
        self._stored = tuple(map(models.column, ("contours", "rotations", "directions")))

    def finalists(
        self, outline: Outline, candidates: SilhouetteCandidates, proposals: Mapping[str, Hypotheses], stage: Round
    ) -> list[Alignment]:
        """The poses worth drawing from the mesh. Without refinement, they are those that fit best as proposed."""
        names = [name for name, each in proposals.items() for _ in range(len(each.candidate))]
        which, spread = np.concatenate([each.candidate for each in proposals.values()]), outline.viewport.spread
        proposed = np.concatenate([rows.from_projections(each.projection, spread) for each in proposals.values()])
        models = candidates.model[which]
        coarse = self._coarse(proposed, models, candidates.view[which], outline, stage.coarse)
        if self._refine:
            coarse.thin(stage.finalists, stage.hasty)
            if len(coarse.ranked):
                coarse.add_reflections(symmetries_of(self._models[int(models[coarse.ranked[0]])]).axes)
        sources = coarse.sources
        chosen = coarse.finalists(STEPS if self._refine else 0, stage.finalists, stage.margin, stage.rivals)
        if self._pruner.resting:
            chosen += [row for row in coarse.nearly_resting(stage.finalists) if row not in chosen]
        return [
            Alignment(int(coarse.models[row]), names[sources[row]], coarse.poses[row], proposed[sources[row]])
            for row in chosen
        ]

    def aligned(
        self, outline: Outline, finalists: list[Alignment], truncation: Truncation, far: bool = False
    ) -> list[Alignment]:
        """Each finalist refined, with its mirror twin if it has one. `far` says that they have a long way to go."""
        distinct: list[Alignment] = []
        twins: list[Alignment] = []
        for finalist in finalists:
            if not any(twin.is_like(finalist) for twin in twins):
                distinct.append(finalist)
                twins += self._twin(finalist, outline)
        self._polish(distinct, outline, truncation, _DRAWINGS * (2 if far or not self._refine else 1))
        kept = [each for one in distinct if one.residuals.cost < np.inf for each in (one, *self._twin(one, outline))]
        if self._pruner.resting:
            kept = [self._resting(each, outline, truncation) for each in kept]
        if self._pruner.given and kept:
            models, poses = np.array([each.model for each in kept]), np.array([each.pose for each in kept])
            return [kept[k] for k in np.flatnonzero(self._pruner.allow(models, poses, outline.viewport, rough=False))]
        return kept

    def variations(self, outline: Outline, alignments: list[Alignment], stage: Round) -> list[Alignment]:
        """Further alignments that a round derives from its best ones."""
        if not stage.perspective:
            return self._spun(outline, alignments, stage)
        leaders = sorted(alignments, key=attrgetter("residuals.cost"))[:_FINISHED]
        near = [self._from_near(each, outline, stage.exact) for each in leaders if is_mesh(self._models[each.model])]
        return [each for each in near if each.residuals.cost < _PERSPECTIVE_GAIN * leaders[0].residuals.cost]

    def _resting(self, free: Alignment, outline: Outline, truncation: Truncation) -> Alignment:
        """Aligned in the nearest stable pose, unless it fits clearly better as it is, as a part does that leans."""
        rest = self._pruner.rest(free.model, outline.viewport)
        if (pose := laid_nearby(rest, free.pose, outline.viewport.spread)) is None:
            return free
        held, loss = attrs.evolve(free, pose=pose, rests=True), exact_loss(outline, truncation)
        for _ in range(_DRAWINGS):
            if self._align(held, outline, loss, rest) < _STALE_DEGREES:
                break
        return held if held.outweighs(free) else free

    def _from_near(self, alignment: Alignment, outline: Outline, truncation: Truncation) -> Alignment:
        """Aligned at the distance that suits it best, by a search in ever smaller steps."""
        best, nearness, loss = alignment, 0.0, exact_loss(outline, truncation)
        for steps in _NEARNESS_STEPS:
            for tried in [nearness + step for step in steps if nearness + step > 0]:
                trial = attrs.evolve(best)
                seen = attrs.evolve(outline, viewport=Viewport((0.0, 0.0), tried / best.pose[rows.SCALE], np.eye(3)))
                for _ in range(_DRAWINGS):
                    self._align(trial, seen, loss)
                if trial.residuals.cost < best.residuals.cost:
                    best, nearness = trial, tried
        return best

    def _spun(self, outline: Outline, alignments: list[Alignment], stage: Round) -> list[Alignment]:
        """If the best fits well and its model is nearly round: it, and any tie end for end, turned about that axis."""
        best = min(alignments, key=attrgetter("residuals.cost"), default=None)
        if not (stage.spins and self._refine and best and best.residuals.cost < _GOOD_COST):
            return []
        symmetries = symmetries_of(self._models[best.model])
        if not len(symmetries.spins):
            return []
        ties = (e for e in alignments if e.model == best.model and behind(e.residuals.cost, best.residuals.cost) < 1)
        upended = [each for each in ties if symmetries.upends(best.pose, each.pose)]
        starts = [start for each in (best, *upended[:1]) for start in self._turns(each, outline, stage.coarse)]
        return self.aligned(outline, starts, stage.exact)

    def _turns(self, alignment: Alignment, outline: Outline, truncation: Truncation) -> list[Alignment]:
        """Those of its spins that the stored contours do not rule out."""
        model, poses = alignment.model, symmetries_of(self._models[alignment.model]).spun(alignment.pose)
        coarse = self._coarse(poses, np.full(len(poses), model), np.zeros(len(poses), int), outline, truncation)
        return [Alignment(model, alignment.estimator, poses[row], poses[row]) for row in coarse.near_first(_SPIN_SLACK)]

    def _coarse(
        self, poses: Array, models: Array, views: Array, outline: Outline, truncation: Truncation
    ) -> CoarsePoses:
        contours, rotations, directions = self._stored
        stored = contours.read(models), rotations.read(models), directions.read(models), contours.starts
        return CoarsePoses(poses, models, views, stored, outline, truncation, self._pruner)

    def _twin(self, alignment: Alignment, outline: Outline) -> list[Alignment]:
        """Seen from afar, a model with a mirror plane has a second pose with the very same outline."""
        arrays = self._models[alignment.model].arrays
        if outline.viewport.spread or (axis := int(arrays["mirror"][0])) < 0:
            return []
        axes, row = arrays["axes"][0], (1 << axis) - 1
        pose = rows.reflections(alignment.pose, axes)[row]
        proposed = alignment.proposed if self._refine else rows.reflections(alignment.proposed, axes)[row]
        left = alignment.residuals, alignment.tolerance, alignment.pairs
        return [Alignment(alignment.model, alignment.estimator, pose, proposed, *left)]

    def _polish(self, alignments: list[Alignment], outline: Outline, truncation: Truncation, drawings: int) -> None:
        """A contour holds only near the pose at which it was drawn, so it is drawn again while a likely pose moves."""
        loss, moving = exact_loss(outline, truncation), alignments
        for _ in range(drawings):
            moving = [each for each in moving if self._align(each, outline, loss) > _STALE_DEGREES]
            running = _RUNNING_RATIO * min([each.residuals.cost for each in alignments], default=0) + _RUNNING_MARGIN
            moving = [each for each in moving if each.residuals.cost < running]
        leaders = sorted(alignments, key=attrgetter("residuals.cost"))[:_FINISHED]
        if not leaders or is_slight(leaders[0].residuals, outline):
            return
        for each in leaders:
            if each.residuals.cost < min(_HOPELESS_COST, _CLOSE_RATIO * leaders[0].residuals.cost):
                self._finish(each, outline, loss)
        if outline.roughness < _SMOOTH and not leaders[0].tolerance:
            self._tilt(min(leaders, key=attrgetter("residuals.cost")), outline, loss)

    def _tilt(self, alignment: Alignment, outline: Outline, loss: Loss) -> None:
        """Restarts for a near miss. With a face edge on, a tilt either way widens the outline, and ICP sticks."""
        for x, y in _TILTS:
            if alignment.residuals.cost > _GOOD_COST or is_slight(alignment.residuals, outline):
                return
            trial = attrs.evolve(alignment, pose=alignment.pose.copy())
            rows.turn(trial.pose, x, y, 0.0)
            self._align(trial, outline, loss)
            if trial.residuals.cost < _RUNNING_RATIO * alignment.residuals.cost:
                self._finish(trial, outline, loss)
            if trial.residuals.cost < alignment.residuals.cost:
                alignment.pose, alignment.residuals, alignment.pairs = trial.pose, trial.residuals, trial.pairs

    def _finish(self, alignment: Alignment, outline: Outline, loss: Loss) -> None:
        """With many outliers, or where a turn hardly shows, a fit creeps, so it goes on while the cost falls."""
        for _ in range(_FINISHING_DRAWINGS):
            before = alignment.residuals.cost
            self._align(alignment, outline, loss)
            if alignment.residuals.cost > _CREEPING * before:
                break

    def _align(self, alignment: Alignment, outline: Outline, loss: Loss, rest: Rest = FREE) -> float:
        """Against the mesh, and the nearest silhouette that the model was made from, if any; the better counts.

        Returns how many degrees the pose turned.
        """
        arrays, start, contours = self._models[alignment.model].arrays, alignment.pose, []
        noise, spread, is_hull = outline.noise_scale, outline.viewport.spread, "given_contours" in arrays
        if is_hull:
            alignment.tolerance = float(arrays["tolerance"][0] * start[rows.SCALE] / noise)
            given = arrays["given_contours"]
            rotations = arrays["rotations"][: len(given)]
            view = (rotations[:, 2] @ start[rows.DIRECTION]).argmax()
            if rotations[view, 2] @ start[rows.DIRECTION] > _GIVEN_REACH:
                contours.append((given[view].astype(np.float32), rotations[view].astype(float).ravel()))
        drawn = exact_contour(arrays["vertices"], arrays["adjacency"], start, spread, loss.gap, noise)
        dilation = _LOOSE_DILATION if alignment.residuals.visible > _WHOLE else _FIRM_DILATION
        stiffness = Stiffness(dilation, self._pruner.scale_stiffness)
        alignment.residuals, alignment.measures = Residuals(), None
        for contour, base in (*contours, (drawn, start[:9])):
            pose, pairs = start.copy(), workspace(contour.shape[1] + outline.fine.shape[1])
            problem = contour, base, outline.fine, pose, spread, loss, stiffness, _STEPS, pairs
            cost = icp(*problem) if rest is FREE else held_icp(rest, *problem)
            covered = not is_hull or (arrays["rotations"][:, 2] @ pose[rows.DIRECTION]).max() > _COVERED_REACH
            if covered and cost / noise < alignment.residuals.cost:
                alignment.pose, alignment.residuals, alignment.pairs = pose, residuals(cost, pairs, outline), pairs
        return rows.degrees_between(start, alignment.pose)


def exact_loss(outline: Outline, truncation: Truncation) -> Loss:
    """For a contour drawn from the mesh against an outline's fine points. `truncation` is in noise scales."""
    noise, gap = outline.noise_scale, _GAP * outline.length / outline.fine.shape[1]
    hidden, covered, missing, extra = (most * noise for most in truncation)
    return Loss(_LOSS_SCALE * noise, hidden, covered, missing, extra, gap, _NORMAL_WEIGHT * noise)
