"""Meshes and posed views, recognised by their outlines."""

from recog.core.world import stable_poses
from recog.describe.layout import mesh_of, to_unit_ball, view_moments
from recog.retrieve.moments import REPETITIONS, best_roll
from recog.retrieve.view_candidates import SilhouetteCandidates
from recog.retrieve.zernike import zernike_moments, zernike_orders
from recog.silhouettes.representation import Silhouettes

__all__ = [
    "REPETITIONS",
    "SilhouetteCandidates",
    "Silhouettes",
    "best_roll",
    "mesh_of",
    "stable_poses",
    "to_unit_ball",
    "view_moments",
    "zernike_moments",
    "zernike_orders",
]
