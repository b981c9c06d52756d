"""The `svd` estimator: the parameters of the algebraic functions of views, by least squares."""

from collections.abc import Iterable

import attrs
import numpy as np

import recog
from recog.points import FLAT, PointCandidates


@attrs.frozen
class Svd(recog.Estimator[PointCandidates]):
    """The least-squares affine view of each candidate's pairs, by singular value decomposition."""

    name = "svd"
    serves = "points"

    def estimate(self, candidates: PointCandidates) -> recog.Hypotheses:
        used = candidates.used[..., None]
        count = used.sum(1, keepdims=True)
        centre = candidates.model_points.sum(1, keepdims=True) / count
        middle = candidates.scene_points.sum(1, keepdims=True) / count
        linear = np.linalg.pinv((candidates.model_points - centre) * used, FLAT) @ (candidates.scene_points - middle)
        views = np.hstack([linear, middle - centre @ linear])
        return recog.Hypotheses(np.arange(len(candidates)), views.swapaxes(1, 2))


@recog.hookimpl
def recog_estimators() -> Iterable[type[Svd]]:
    return [Svd]
