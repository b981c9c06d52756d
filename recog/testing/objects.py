"""Random models of every kind. None is symmetric, so each view has one right pose."""

import numpy as np
from numpy.random import Generator

from recog.geometry.mesh import Mesh
from recog.geometry.pose import Pose, view_rotation
from recog.geometry.raster import silhouette
from recog.sources import Aspect, PointCloud, PosedViews, ReferenceViews
from recog.synth.strangers import random_mesh as random_mesh

_REFERENCE_STEP = (8.0, 25.0)  # degrees of elevation and azimuth from one reference view to the next
_RING_ELEVATION = 20.0
_PICTURE = 200  # pixels along the side of a posed view, and across the object in a reference view


def random_cloud(name: str, count: int, rng: Generator) -> PointCloud:
    """Points in a box, named p0, p1 and so on."""
    return PointCloud(name, rng.uniform(-1, 1, (count, 3)) * (1, 0.8, 0.6), tuple(f"p{k}" for k in range(count)))


def reference_views(cloud: PointCloud, views: int) -> ReferenceViews:
    """One aspect, seen from afar."""
    rotations = view_rotation(*np.outer(_REFERENCE_STEP, np.arange(views)))
    pixels = _PICTURE * (1 + cloud.points @ rotations[:, :2].swapaxes(1, 2) / 2)
    return ReferenceViews(cloud.name, (Aspect(pixels, point_names=cloud.point_names),))


def ring_of_views(mesh: Mesh, views: int) -> PosedViews:
    """Silhouettes of a mesh on a turntable."""
    rotations = view_rotation(_RING_ELEVATION, np.arange(views) * 360 / views)
    scale, middle = 0.45 * _PICTURE / np.linalg.norm(mesh.vertices, axis=1).max(), np.full(2, _PICTURE / 2)
    masks = [silhouette(mesh, Pose(turn, scale=scale, origin=middle), (_PICTURE, _PICTURE)) for turn in rotations]
    return PosedViews(mesh.name, tuple(masks), rotations)
