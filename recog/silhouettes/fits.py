"""The fits of meshes and posed views, as the core selects from them."""

from collections.abc import Callable
from functools import partial

import attrs
import numpy as np

from recog.arrays import Array
from recog.fits import Fit, Support
from recog.geometry.covariance import covariance_from, difference, unbounded_about
from recog.geometry.pose import Pose
from recog.geometry.viewport import Viewport
from recog.jit import kernel
from recog.models import ModelSet
from recog.results import Detection
from recog.score.information import Curvature, variance_name
from recog.score.weights import shipped_weights
from recog.silhouettes.ranking import Ranking
from recog.silhouettes.symmetries import symmetries_of


@attrs.define(eq=False, kw_only=True)
class MeshFit(Fit):
    """`row` is the refined pose in the viewport; `reported` is that or, without refinement, the one proposed.

    `measure` works out what the `pose_information` rests on, which few fits are asked for.
    """

    estimator: str
    viewport: Viewport
    row: Array
    reported: Array
    visible: float
    measure: Callable[[], Curvature] | None = None

    @property
    def pose(self) -> Pose:
        return self.viewport.pose(self.row, self.model.arrays["ball"][0])

    @property
    def centre(self) -> Array:
        return self.model.arrays["ball"][0, :3]

    def pose_information(self) -> Array | None:
        """The inverse covariance (6, 6) of a Gauss-Newton step at `row`, by the picture alone, without any plane."""
        return self.measure().information(shipped_weights(variance_name(self.evidence))) if self.measure else None

    def covariance(self) -> Array | None:
        if self.viewport.camera is None or (information := self.pose_information()) is None:
            return None
        ball = self.model.arrays["ball"][0]
        covariance = covariance_from(information, self.viewport, self.row, ball)
        if len(axes := self._round_axes()):
            covariance += unbounded_about(self.pose, axes, self.model.arrays["axes"][0, 3] * ball[3] + ball[:3])
        if self.reported is not self.row:
            error = difference(self.viewport.pose(self.reported, ball), self.pose)
            covariance += np.outer(error, error)
        return covariance

    def _round_axes(self) -> Array:
        """Those about which the evidence cannot tell a turn. A photograph shows a pattern of colours."""
        symmetries = symmetries_of(self.model)
        is_told = len(symmetries.round_axes) and "photograph" in self.evidence and symmetries.is_patterned
        return symmetries.round_axes[:0] if is_told else symmetries.round_axes

    def repeats(self, other: Fit) -> bool:
        if not (isinstance(other, MeshFit) and other.model is self.model and other.viewport is self.viewport):
            return False
        return symmetries_of(self.model).is_symmetry(other.row[:9].reshape(3, 3).T @ self.row[:9].reshape(3, 3))

    def detection(self, score: float, lost: Array | None = None) -> Detection:
        arrays = self.model.arrays
        pose = self.viewport.pose(self.reported, ball := arrays["ball"][0])
        if pose.translation is None:
            assert pose.origin is not None
            outermost = _outermost(arrays["vertices"], ball, pose.rotation, pose.origin, pose.scale or 0.0)
        else:
            assert self.viewport.camera is not None
            outermost = _outermost(arrays["vertices"], ball, pose.rotation, pose.translation, 1.0)
            outermost = self.viewport.camera.project(outermost)
        across, down, *_ = outermost.T.tolist()
        box = min(across), min(down), max(across) - min(across), max(down) - min(down)
        return Detection(self.model.name, score, self.estimator, pose, box, self.visible, instance=self.instance)


def mask_fits(ranking: Ranking, models: ModelSet, refine: bool) -> list[Fit]:
    """A fit for each alignment. They all rest on the one outline."""
    support, evidence = Support(ranking.outline), ranking.evidence
    return [
        MeshFit(
            model=models[each.model],
            log_odds=log_odds,
            evidence=evidence,
            features=features,
            support=support,
            instance=ranking.region.instance,
            estimator=each.estimator,
            viewport=ranking.outline.viewport,
            row=each.pose,
            reported=each.pose if refine else each.proposed,
            visible=each.residuals.visible,
            measure=partial(each.curvature, ranking.outline),
        )
        for each, features, log_odds in ranking.scored()
    ]


@kernel
def _outermost(vertices: Array, ball: Array, rotation: Array, shift: Array, scale: float) -> Array:
    """The leftmost, rightmost, top and bottom vertices (4, 3), turned, scaled and shifted.

    A shift in three dimensions is a translation, and one in two is the origin of a view from afar.
    """
    matrix, is_near = np.zeros((3, 4)), len(shift) == 3
    for i in range(len(shift)):
        matrix[i, 3] = shift[i]
        for j in range(3):
            matrix[i, j] = scale * rotation[i, j] * ball[3]
            matrix[i, 3] += scale * rotation[i, j] * ball[j]

    def placed(k: int, i: int) -> float:
        a, b, c = vertices[k, 0], vertices[k, 1], vertices[k, 2]
        return matrix[i, 0] * a + matrix[i, 1] * b + matrix[i, 2] * c + matrix[i, 3]  # type: ignore[no-any-return]

    left = right = top = bottom = (np.inf, 0)
    for k in range(len(vertices)):
        near = 1 / placed(k, 2) if is_near else 1.0
        x, y = placed(k, 0) * near, placed(k, 1) * near
        left, right = (x, k) if x < left[0] else left, (-x, k) if -x < right[0] else right
        top, bottom = (y, k) if y < top[0] else top, (-y, k) if -y < bottom[0] else bottom
    found = np.empty((4, 3))
    for side, (_, k) in enumerate((left, right, top, bottom)):
        found[side, 0], found[side, 1], found[side, 2] = placed(k, 0), placed(k, 1), placed(k, 2)
    return found
