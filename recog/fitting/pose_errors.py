"""How wrong poses are, for thousands at a time. One that differs from the truth by a symmetry is right."""

import numpy as np
import trimesh
from scipy.ndimage import distance_transform_edt

from recog.arrays import Array
from recog.geometry import rows
from recog.models import Model

_CELLS, _CELLS_PER_RADIUS = 96, 45  # of the grid of distances to the surface
_SURFACE_POINTS, _TESTED_POINTS = 20_000, 200
_OFF_SURFACE, _GRID_ERROR = 4.0, 0.05  # a point that leaves the surface counts so much more than one that slides on it


class PoseErrors:
    """For one model."""

    FAR = 9.0

    def __init__(self, model: Model) -> None:
        mesh = trimesh.Trimesh(model.arrays["vertices"], model.arrays["faces"], process=False)
        points = np.array(trimesh.sample.sample_surface(mesh, _SURFACE_POINTS, seed=0)[0])
        empty = np.ones((_CELLS,) * 3, bool)
        empty[_cells(points)] = False
        self._distances = distance_transform_edt(empty) / _CELLS_PER_RADIUS
        self._centre = points.mean(0)
        self._arms = points[:_TESTED_POINTS] - self._centre

    def __call__(self, poses: Array, true: Array, spread: float) -> Array:
        """In radii, for rows of `geometry.rows`: the farthest that the turn takes a point, plus shift and scale."""
        both = np.vstack([true, poses])
        centres = both[:, :9].reshape(-1, 3, 3) @ self._centre * both[:, rows.SCALE, None]
        drawn = (centres[:, :2] + both[:, rows.ORIGIN_X : rows.DILATION]) / (1 + spread * centres[:, 2:])
        shifts = np.linalg.norm(drawn[1:] - drawn[0], axis=1) / true[rows.SCALE]
        errors = np.hypot(shifts, np.log(poses[:, rows.SCALE] / true[rows.SCALE]))
        near = errors < 0.5
        turned = self._arms @ (poses[near, :9].reshape(-1, 3, 3).transpose(0, 2, 1) @ true[:9].reshape(3, 3))
        off_surface = _OFF_SURFACE * self._distances[_cells(turned + self._centre)].max(1) - _GRID_ERROR
        errors[near] += np.minimum(np.linalg.norm(turned - self._arms, axis=2).max(1), off_surface.clip(0))
        return np.where(near, errors, self.FAR)


def _cells(points: Array) -> tuple[Array, ...]:
    return tuple(np.moveaxis((points * _CELLS_PER_RADIUS + _CELLS / 2).astype(int).clip(0, _CELLS - 1), -1, 0))
