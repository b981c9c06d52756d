"""Degenerate views of point models: the reasons not to believe one, however well it matches."""

import math

import numpy as np

from recog.refine.point_matching import PointAlignment, project
from recog.retrieve.view_algebra import FLAT, homogeneous, is_spread

_THINNEST = 0.08  # the inliers' width over their length, as a share of the model's: any line would match so
_LOOSEST = 0.1  # the most that noise may move the predicted points, as a share of their radius


def flaw_of(alignment: PointAlignment) -> str:
    """The reason, or ""."""
    (matched, scene), model = alignment.pairs, alignment.points
    if not is_spread(matched):
        return "the points that match lie on a line"
    centre = model.mean(0)
    seen = np.linalg.svd(scene - scene.mean(0), compute_uv=False)
    _, extents, axes = np.linalg.svd(model - centre, full_matrices=False)
    if seen[1] * extents[0] <= _THINNEST * seen[0] * extents[1]:
        return "the points that match are nearly a line"
    solid = FLAT * extents[0] < extents
    if len(matched) <= (3 if alignment.pose else 1 + solid.sum()):
        return "no match is left over to check the pose"
    if alignment.scene.kind == "named" and 2 * len(matched) < alignment.matchable:
        return "most of the named points do not match"
    if alignment.pose is None:
        view = project(alignment.projection, model)
        basis = homogeneous((matched - centre) @ axes[solid].T / extents[solid] * math.sqrt(len(model)))
        error = np.linalg.norm(view[alignment.match >= 0] - scene) / math.sqrt(max(len(matched) - 4, 1))
        radius, grip = np.linalg.norm(view.std(0)), np.linalg.eigvalsh(basis.T @ basis)[0]
        if max(error, FLAT * radius) ** 2 > (_LOOSEST * radius) ** 2 * grip:
            return "the points that match do not fix the others"
    return ""
