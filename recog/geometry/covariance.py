"""The covariance of a pose: 6 x 6, of a small rotation vector in the camera's axes, and then the translation."""

import math

import cv2
import numpy as np

from recog.arrays import Array
from recog.geometry.pose import Pose
from recog.geometry.rows import ORIGIN_X, ORIGIN_Y, SCALE
from recog.geometry.viewport import Viewport
from recog.jit import kernel, subkernel

ANY_ANGLE = math.pi**2 / 3  # the variance of an angle of which nothing is known
_BLOCKS = slice(3), slice(3, 6)
_UNBOUNDED = 1.0  # radians: a larger standard deviation says just that
_VAGUE = 1.0  # the information with which the log of the scale and the shift are known before any evidence


def covariance_from(information: Array, viewport: Viewport, row: Array, ball: Array) -> Array:
    """From the inverse covariance (6, 6) of a Gauss-Newton step at a row. Only its upper triangle is read."""
    assert viewport.aim is not None
    return _covariance(information, row, ball, *viewport.centre, viewport.radius, viewport.aim)


def unbounded_about(pose: Pose, axes: Array, point: Array) -> Array:
    """What is added for axes (n, 3) through a point, in the model's coordinates, about which any turn is as likely."""
    turns = axes @ pose.rotation.T
    moves = np.hstack([turns, np.cross(pose.rotation @ point, turns)])
    return np.asarray(ANY_ANGLE * moves.T @ moves)


def difference(pose: Pose, other: Pose) -> Array:
    """The rotation vector and the shift (6,) that take a pose to another."""
    return np.append(cv2.Rodrigues(other.rotation @ pose.rotation.T)[0], other.tvec - pose.tvec)


def sigmas(error: Array, covariance: Array) -> tuple[float, float]:
    """The Mahalanobis distances of a `difference`: of its rotation, and of its translation."""
    turn, shift = (error[part] @ np.linalg.pinv(covariance[part, part]) @ error[part] for part in _BLOCKS)
    return math.sqrt(abs(turn)), math.sqrt(abs(shift))


def deviations(covariance: Array) -> tuple[float, float, int]:
    """The largest standard deviations of the translation and of a bounded turn, in degrees; and the unbounded turns."""
    turns, shifts = np.sqrt(np.linalg.eigvalsh([covariance[:3, :3], covariance[3:, 3:]]).clip(0))
    bounded = turns[turns < _UNBOUNDED]
    return float(shifts[-1]), math.degrees(bounded.max(initial=0)), len(turns) - len(bounded)


@kernel
def _covariance(information: Array, row: Array, ball: Array, x: float, y: float, radius: float, aim: Array) -> Array:
    depth, slopes, arm = ball[3] / (row[SCALE] * radius), np.zeros((6, 6)), np.zeros(3)
    x, y = row[ORIGIN_X] * radius + x, row[ORIGIN_Y] * radius + y
    for i in range(3):
        for j in range(3):
            arm[i] += aim[j, i] * (row[3 * j] * ball[0] + row[3 * j + 1] * ball[1] + row[3 * j + 2] * ball[2])
    for i in range(3):  # of the result by the step. A turn about the ball's centre swings the model's origin
        for j in range(3):
            slopes[i, j] = aim[j, i]
            slopes[3 + i, j] = arm[(i + 1) % 3] * aim[j, (i + 2) % 3] - arm[(i + 2) % 3] * aim[j, (i + 1) % 3]
        slopes[3 + i, 3] = -depth * (aim[0, i] * x + aim[1, i] * y + aim[2, i])
        slopes[3 + i, 4], slopes[3 + i, 5] = depth * radius * aim[0, i], depth * radius * aim[1, i]
    _whiten(information, slopes)
    covariance = np.zeros((6, 6))
    for i in range(6):
        for j in range(6):
            for k in range(6):
                covariance[i, j] += slopes[i, k] * slopes[j, k]
    return covariance


@subkernel
def _whiten(information: Array, rows: Array) -> None:
    """Divide rows by the Cholesky factor of the information, with the little that is known beforehand added."""
    factor = np.zeros((6, 6))
    for j in range(6):
        prior = 1 / ANY_ANGLE if j < 3 else _VAGUE
        for i in range(j, 6):
            rest = information[j, i]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            factor[i, j] = np.sqrt(max(rest, 0.0) + prior) if i == j else rest / factor[j, j]
        for row in rows:
            for k in range(j):
                row[j] -= factor[j, k] * row[k]
            row[j] /= factor[j, j]
