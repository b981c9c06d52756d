"""Rigid poses from paired model points (n, 3) and scene points (n, 2), at least three and not collinear."""

import attrs
import numpy as np

from recog.arrays import Array
from recog.geometry.camera import Camera
from recog.geometry.covariance import covariance_from
from recog.geometry.pose import Pose
from recog.geometry.rows import SCALE, from_projections
from recog.geometry.viewport import Viewport, aimed_at
from recog.refine.gauss_newton import UNKNOWNS, Stiffness, minimise
from recog.refine.reprojection import Reprojection
from recog.retrieve.view_algebra import homogeneous

_BALL = 1 / 8  # of the points' radius: a pose keeps the camera outside its ball, but a camera may stand among points
_STEPS, _MOST_ROUNDS = 4, 8  # of Gauss-Newton: convergence is checked after each round of so many steps
_CONVERGED = 1e-4  # no number of a pose's row moved by more in the last round
_STUDENT = 2.3  # over the degrees of freedom: about how much wider than a Gaussian's the 95 % ellipsoid of a t is
_REVERSE = np.array([[1, 1, -1], [1, 1, -1], [-1, -1, 1]])


def rigid_poses(model: Array, scene: Array, camera: Camera | None) -> list[Pose]:
    """Up to two local optima, which tilt the points' best plane opposite ways. Coplanar points may fit both alike."""
    ball, viewport = ball_about(model), _viewport(scene, camera)
    if not viewport.radius > 0:
        return []
    rows = from_projections(_tilts((model - ball[:3]) / ball[3], viewport.points(scene)), viewport.spread)
    rows, terms = rows[rows[:, SCALE] > 0], [Reprojection.of(model, scene, viewport, ball)]
    for _ in range(_MOST_ROUNDS):
        before = rows.copy()
        minimise(rows, terms, viewport.spread, Stiffness(), _STEPS)
        if abs(rows - before).max(initial=0) < _CONVERGED:
            break
    return [viewport.pose(row, ball) for row in rows]


def pose_covariance(model: Array, scene: Array, pose: Pose, camera: Camera) -> Array:
    """Under the noise that the residuals show, and wider where they are too few to show it well."""
    ball, viewport = ball_about(model), _viewport(scene, camera)
    row, systems = viewport.row(pose, ball), np.zeros((1, UNKNOWNS + 1, UNKNOWNS + 1))
    Reprojection.of(model, scene, viewport, ball).add_to(row[None], systems)
    freedoms = max(2 * len(model) - 6, 1)
    return covariance_from(systems[0, :6, :6] / (1 + _STUDENT / freedoms) ** 2, viewport, row, ball)


def ball_about(points: Array) -> Array:
    """The ball of model points (n, 3), for a `Viewport`."""
    centre = points.mean(0)
    return np.array([*centre, _BALL * _radius(points - centre)])


def depth_reversed(pose: Pose) -> Pose:
    """The pose in which the model's mirror image in its plane z = 0 gives the same distant view."""
    return attrs.evolve(pose, rotation=pose.rotation * _REVERSE)


def projection_of(pose: Pose, camera: Camera | None) -> Array:
    """The matrix (3, 4) of a pose. `camera` has no distortion."""
    if camera is not None and pose.translation is not None:
        return np.asarray(camera.matrix @ np.c_[pose.rotation, pose.translation])
    return np.vstack([np.c_[pose.rotation[:2] * pose.scale, pose.origin], (0, 0, 0, 1)])


def _radius(offsets: Array) -> float:
    return float(np.linalg.norm(offsets) / np.sqrt(len(offsets)))


def _viewport(scene: Array, camera: Camera | None) -> Viewport:
    if camera is None:
        middle = scene.mean(0)
        return Viewport((middle[0], middle[1]), _radius(scene - middle))
    rays = homogeneous(camera.normalise(scene))
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    middle = rays.mean(0)
    return Viewport((0.0, 0.0), _radius(rays - middle), aimed_at(middle), camera)


def _tilts(model: Array, scene: Array) -> Array:
    """The two distant, rigid views (2, 2, 4) that best draw the plane of centred points: exact if they lie in it."""
    axes, middle = np.linalg.eigh(model.T @ model)[1][:, ::-1], scene.mean(0)
    plane = model @ axes[:, :2]
    flat = (scene - middle).T @ plane / (plane**2).sum(0)
    left, (scale, lesser), _ = np.linalg.svd(flat)
    tilt = np.outer(left[:, 1] * np.sqrt(max(scale**2 - lesser**2, 0)), axes[:, 2])
    views = np.empty((2, 2, 4))
    views[:, :, :3], views[:, :, 3] = flat @ axes[:, :2].T + np.array([tilt, -tilt]), middle
    return views
