"""The demo's photograph: several known objects on a bench, among unknown ones."""

from collections.abc import Sequence

import numpy as np

from recog.geometry.bounds import bounding_ball
from recog.geometry.mesh import Mesh
from recog.geometry.pose import Pose, view_rotation
from recog.geometry.raster import silhouette
from recog.results import Detection, Result
from recog.synth.photographs import photograph
from recog.synth.scenes import Sample

_SIZE = (864, 576)
_PLACES = np.array([(170, 150), (450, 160), (715, 150), (150, 420), (420, 400), (690, 420)])
_RADIUS, _SCATTER = 125, 14  # pixels
_ELEVATION, _NEIGHBOURS = 42, 12
_HIDDEN = (0, 0, 0, 0.12, 0.12, 0)


def bench(meshes: Sequence[Mesh], name: str, seed: int) -> Sample:
    """Six meshes that stand upright, seen from afar. Two are partly hidden."""
    rng, poses = np.random.default_rng(seed), []
    for mesh, place in zip(meshes, rng.permutation(_PLACES) + rng.normal(0, _SCATTER, _PLACES.shape), strict=True):
        (centre, radius), rotation = bounding_ball(mesh.vertices), view_rotation(_ELEVATION, rng.uniform(-180, 180))
        poses.append(Pose(rotation, scale=_RADIUS / radius, origin=place - _RADIUS / radius * rotation[:2] @ centre))
    rgb, instances = photograph(meshes, poses, _SIZE, None, rng, neighbours=_NEIGHBOURS, hidden=_HIDDEN, noise=2)
    truth = (
        Detection(
            mesh.name, 1.0, pose=pose, visible=min((instances == k).sum() / silhouette(mesh, pose, _SIZE).sum(), 1)
        )
        for k, (mesh, pose) in enumerate(zip(meshes, poses, strict=True))
    )
    return Sample(rgb, Result(name, tuple(truth)))
