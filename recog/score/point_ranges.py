"""The range test of Bebis, Georgiopoulos and Bhatia, for views proposed among unordered points.

With the scene's points mapped to the unit square, the paper rejects a view whose parameters leave their ranges or whose
points leave the square. Its objects show whole, but the true view of a partly hidden one fails both. So a candidate
with many correspondences is exempt.
"""

import numpy as np

from recog.arrays import Array
from recog.refine.point_matching import project
from recog.retrieve.point_aspects import Aspects
from recog.retrieve.point_correspondences import Correspondences
from recog.retrieve.view_algebra import unit_square

_MARGIN = 0.05  # about the scene's points, as a share of their extent: proposed views are rough
_EXEMPT = 3 / 8  # of the correspondences that a candidate could have; true ones seldom have fewer


def valid_views(aspects: Aspects, pairs: Correspondences, candidates: Array, projections: Array) -> Array:
    """Which of the views (n, 3, 4) of these candidates (n,) pass."""
    if pairs.scene.kind != "unordered":
        return np.ones(len(candidates), bool)
    aspect, paired = pairs.aspect[candidates], pairs.point[candidates] >= 0
    possible = aspects.landmarks[aspect].clip(max=min(paired.shape[1], len(pairs.scene.table)))
    valid = paired.sum(1) >= _EXEMPT * possible
    if not valid.all():
        corner, side = unit_square(pairs.scene.table[:, :2])
        corner, side = corner - _MARGIN * side, side * (1 + 2 * _MARGIN)
        for k in np.flatnonzero(~valid & _within_ranges(aspects, aspect, projections, corner, side)).tolist():
            view = (project(projections[k], aspects.landmarks_of(aspect[k])) - corner) / side
            valid[k] = view.min() >= 0 and view.max() <= 1
    return np.asarray(valid)


def _within_ranges(aspects: Aspects, aspect: Array, projections: Array, corner: Array, side: Array) -> Array:
    """Whether parameters lie within the ranges for this square. A perspective view has no such parameters."""
    models = aspects.model[aspect]
    ranges, maps = (aspects.models.column(name).read(models)[aspect] for name in ("ranges", "to_parameters"))
    parameters = maps @ projections[:, :2].swapaxes(1, 2)
    parameters[:, 3:] -= corner
    parameters /= side
    within = (abs(parameters - ranges.mean(2, keepdims=True)) <= np.diff(ranges) / 2 + 1e-9).all((1, 2))
    return np.asarray(within | projections[:, 2, :3].any(1))
