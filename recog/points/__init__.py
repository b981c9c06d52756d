"""Objects as interest points: algebraic functions of views, point groups, and verification under clutter."""

from recog.describe.point_layout import aspect_points
from recog.points.representation import Points
from recog.retrieve.point_candidates import PointCandidates
from recog.retrieve.view_algebra import (
    FLAT,
    homogeneous,
    parameter_ranges,
    preconditioner,
    principal_components,
    sample_views,
    training_views,
    unit_square,
    view_bases,
)

__all__ = [
    "FLAT",
    "PointCandidates",
    "Points",
    "aspect_points",
    "homogeneous",
    "parameter_ranges",
    "preconditioner",
    "principal_components",
    "sample_views",
    "training_views",
    "unit_square",
    "view_bases",
]
