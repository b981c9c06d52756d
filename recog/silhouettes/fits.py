"""The fits of meshes and posed views, as the core selects from them."""

import attrs
import numpy as np

from recog.arrays import Array
from recog.fits import Fit, Support
from recog.geometry.pose import Pose
from recog.geometry.viewport import Viewport
from recog.jit import kernel
from recog.models import ModelSet
from recog.results import Detection
from recog.silhouettes.ranking import Ranking
from recog.silhouettes.symmetries import symmetries_of

_NO_SHIFT = np.empty(0)


@attrs.define(eq=False, kw_only=True)
class MeshFit(Fit):
    """`row` is the refined pose in the viewport; `reported` is that or, without refinement, the one proposed."""

    estimator: str
    viewport: Viewport
    row: Array
    reported: Array
    visible: float

    @property
    def pose(self) -> Pose:
        return self.viewport.pose(self.row, self.model.arrays["ball"][0])

    @property
    def centre(self) -> Array:
        return self.model.arrays["ball"][0, :3]

    def repeats(self, other: Fit) -> bool:
        if not (isinstance(other, MeshFit) and other.model is self.model and other.viewport is self.viewport):
            return False
        return symmetries_of(self.model).is_symmetry(other.row[:9].reshape(3, 3).T @ self.row[:9].reshape(3, 3))

    def detection(self, score: float, lost: Array | None = None) -> Detection:
        arrays = self.model.arrays
        pose = self.viewport.pose(self.reported, ball := arrays["ball"][0])
        shift = _NO_SHIFT if pose.translation is None else pose.translation
        outermost = _outermost(arrays["vertices"], ball, pose.rotation, shift)
        across, down = pose.project(outermost, self.viewport.camera).T.tolist()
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
        )
        for each, features, log_odds in ranking.scored()
    ]


@kernel
def _outermost(vertices: Array, ball: Array, rotation: Array, translation: Array) -> Array:
    """The leftmost, rightmost, top and bottom vertices (4, 3), in the model's own coordinates.

    An empty translation stands for a view from afar.
    """
    found, records = np.empty((4, 3)), np.empty(4)
    for k in range(len(vertices)):
        a, b = vertices[k, 0] * ball[3] + ball[0], vertices[k, 1] * ball[3] + ball[1]
        c = vertices[k, 2] * ball[3] + ball[2]
        x = rotation[0, 0] * a + rotation[0, 1] * b + rotation[0, 2] * c
        y = rotation[1, 0] * a + rotation[1, 1] * b + rotation[1, 2] * c
        if len(translation):
            near = 1 / (rotation[2, 0] * a + rotation[2, 1] * b + rotation[2, 2] * c + translation[2])
            x, y = (x + translation[0]) * near, (y + translation[1]) * near
        for side, reach in enumerate((-x, x, -y, y)):
            if k == 0 or reach > records[side]:
                records[side], found[side, 0], found[side, 1], found[side, 2] = reach, a, b, c
    return found
