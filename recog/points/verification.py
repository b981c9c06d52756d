"""From a proposed view to fits: it is refined as each kind of view that its model allows, and the score chooses."""

import math

import attrs
import cv2
import numpy as np

from recog.arrays import Array
from recog.fits import TIE
from recog.geometry.camera import Camera
from recog.geometry.pose import Pose, rotation_angle
from recog.points.fits import PointFit, support_of
from recog.refine.point_matching import PointAlignment, project
from recog.refine.point_poses import depth_reversed, projection_of, rigid_poses
from recog.retrieve.point_aspects import Aspects, Form
from recog.retrieve.point_correspondences import Correspondences
from recog.retrieve.point_detection import Lens
from recog.retrieve.view_algebra import FLAT, is_spread
from recog.score.point_checks import flaw_of
from recog.score.point_evidence import EVIDENCE, LOOSER_VIEW, log_odds_from, point_features

_DISTINCT = 5.0  # degrees between poses that are told apart
_PASSES = 3  # a better pose may gain inliers, which move it again
_NEARLY_RIGID = 0.07  # how far, as a share of its radius, a view may lie from a rigid one and still get a rotation
_LEAST_HALVED = 10  # inliers: half of fewer would hardly fix a pose


@attrs.frozen(eq=False)
class PointVerifier:
    """Verifies views in one scene.

    Attributes:
        choices: How many aspects might be present.
        refine: False keeps each view as it was proposed.
        listed: Whether the scene is a list of points.
    """

    aspects: Aspects
    lens: Lens
    choices: int
    refine: bool
    listed: bool

    def grown(self, pairs: Correspondences, candidate: int, estimator: str, projection: Array) -> PointAlignment:
        """The inliers that grow from a candidate's correspondences, under any view that `projection` leads to."""
        aspect, scene, point = int(pairs.aspect[candidate]), pairs.scene, pairs.point[candidate]
        run = self.aspects.run(aspect, scene.kind == "corners")
        points, bounds, used = self.aspects.points[run], scene.bounds(run), point >= 0
        match = np.full(len(points), -1)
        match[point[used] - (run.start - self.aspects.start[aspect])] = pairs.row[candidate, used]
        matchable = int(np.count_nonzero(bounds[:, 1] > bounds[:, 0]))
        gain = np.zeros(len(points))
        alignment = PointAlignment(aspect, estimator, scene, points, bounds, matchable, projection, match, gain)
        alignment.grow(self.refine)
        return alignment

    def log_odds(self, alignment: PointAlignment) -> float:
        return log_odds_from(point_features(alignment, self.choices))

    def fits(self, alignment: PointAlignment, flaw: str = "") -> list[PointFit]:
        """A grown view under the best kind of pose that its model allows: a fit for each distinct pose, best first."""
        if self.refine and alignment.scene.kind == "unordered":
            alignment = self._regrown(alignment)
        alignments = [alignment]
        if is_spread(alignment.pairs[0]):
            if self.aspects.form[alignment.aspect] != Form.LINEAR:
                alignments = self._rigid(alignment)
            elif self.refine and not alignment.points[:, 2].any():
                alignments = [self._in_perspective(alignment)]
        fits = [self._fit(each, flaw or flaw_of(each)) for each in alignments if self.log_odds(each) > -math.inf]
        if fits and fits[0].pose and self.aspects.form[alignment.aspect] == Form.RIGID:
            twin = attrs.evolve(fits[0].alignment, pose=depth_reversed(fits[0].pose))
            fits.insert(1, attrs.evolve(fits[0], alignment=twin))
        return [fit for number, fit in enumerate(fits) if all(_differ(fit.pose, each.pose) for each in fits[:number])]

    def camera_for(self, aspect: int) -> Camera | None:
        """The camera of an aspect's poses. Only a true shape is seen in perspective."""
        return self.lens.pinhole if self.aspects.form[aspect] == Form.EUCLIDEAN else None

    def _fit(self, alignment: PointAlignment, flaw: str) -> PointFit:
        aspects, features = self.aspects, point_features(alignment, self.choices, bool(flaw))
        return PointFit(
            model=aspects.models[int(aspects.model[alignment.aspect])],
            log_odds=log_odds_from(features),
            support=support_of(alignment),
            evidence=EVIDENCE,
            features=features,
            flaw=flaw,
            alignment=alignment,
            legend=aspects.legend(alignment.aspect),
            landmarks=self.lens.distort(project(alignment.projection, aspects.landmarks_of(alignment.aspect))),
            listed=self.listed,
            camera=self.camera_for(alignment.aspect),
        )

    def _regrown(self, alignment: PointAlignment) -> PointAlignment:
        """A few wrong matches can hold one side of a view astray, so grow it again from each half of its inliers."""
        inliers, (model, _), trials = alignment.inliers, alignment.pairs, [alignment]
        if _LEAST_HALVED <= len(inliers) < len(alignment.points):
            for half in np.r_[model.T, -model.T].argsort(1)[:, : len(inliers) // 2]:
                trials.append(trial := alignment.copy())
                trial.match[inliers[half]] = -1
                trial.grow(refit=True)
        return max(trials, key=self.log_odds)

    def _rigid(self, affine: PointAlignment) -> list[PointAlignment]:
        """The best rigid poses, unless the affine view does far better."""
        camera, best, tied = self.camera_for(affine.aspect), affine, []
        for _ in range(_PASSES if self.refine else 0):
            rivals = [_under(best, projection_of(pose, camera), pose) for pose in rigid_poses(*best.pairs, camera)]
            if not rivals:
                break
            before, (best, *others) = best, sorted(rivals, key=self.log_odds, reverse=True)
            tied = [each for each in others if self.log_odds(each) > self.log_odds(best) - TIE]
            if np.array_equal(best.match, before.match) or not is_spread(best.pairs[0]):
                break
        if best is affine or self.log_odds(best) < min(self.log_odds(affine) - LOOSER_VIEW, 0 if camera else math.inf):
            poses = _nearly_rigid(affine, camera)
            loose = attrs.evolve(affine, loosened=self.refine or not poses)
            return [attrs.evolve(loose, pose=pose) for pose in poses] or [loose]
        return [best, *(each for each in tied if _differ(each.pose, best.pose))]

    def _in_perspective(self, affine: PointAlignment) -> PointAlignment:
        """A planar model under a homography, if that does far better."""
        best = affine
        for _ in range(_PASSES):
            model, scene = best.pairs
            homography = cv2.findHomography(model[:, :2].copy(), scene)[0] if len(model) >= _LEAST_HALVED else None
            if homography is None:
                break
            trial = _under(best, np.insert(homography, 2, 0, axis=1), None)
            trial.loosened = True
            if self.log_odds(trial) <= self.log_odds(best):
                break
            best = trial
        return best


def _under(alignment: PointAlignment, projection: Array, pose: Pose | None) -> PointAlignment:
    """The inliers of another view, as it is."""
    trial = attrs.evolve(alignment.copy(), projection=projection, pose=pose)
    trial.grow(refit=False)
    return trial


def _nearly_rigid(affine: PointAlignment, camera: Camera | None) -> list[Pose]:
    """The poses that come nearest to giving a view, if they come near."""
    model = affine.points
    view = project(affine.projection, model)
    poses = rigid_poses(model, view, camera) if is_spread(view) else []
    misses = np.array([np.linalg.norm(pose.project(model, camera) - view) for pose in poses])
    misses /= np.linalg.norm(view - view.mean(0))
    return [poses[i] for i in misses.argsort() if misses[i] <= min(_NEARLY_RIGID, misses.min() + FLAT)]


def _differ(first: Pose | None, second: Pose | None) -> bool:
    return bool(first and second and rotation_angle(first.rotation, second.rotation) > _DISTINCT)
