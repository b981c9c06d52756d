"""Poses, and their angles on the view sphere."""

import math

import attrs
import cv2
import numpy as np
from numpy.typing import ArrayLike

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.geometry.rotations import checked_rotation, finite_numbers

_UPRIGHT = 0.9  # the z of an axis that is too steep to have a heading


def _numbers(values: ArrayLike) -> Array:
    return np.asarray(values, float)


@attrs.frozen(eq=False)
class Pose:
    """Maps a model's own coordinates X into a picture.

    With a camera, pixel ~ K (rotation X + translation). Without, pixel = scale * rotation[:2] X + origin.

    A pose with a translation is a rigid motion: it converts to other forms, has an inverse, and `a @ b` is b, then a.
    """

    rotation: Array = attrs.field(converter=_numbers)
    translation: Array | None = attrs.field(default=None, converter=attrs.converters.optional(_numbers))
    scale: float | None = None
    origin: Array | None = attrs.field(default=None, converter=attrs.converters.optional(_numbers))

    @classmethod
    def from_matrix(cls, matrix: ArrayLike) -> "Pose":
        """From a homogeneous matrix (4, 4)."""
        rows = finite_numbers(matrix, 16, "a pose's matrix").reshape(4, 4)
        if not np.allclose(rows[3], (0, 0, 0, 1)):
            raise InputError("the last row of a pose's matrix must be 0, 0, 0, 1; is it transposed?")
        return cls(checked_rotation(rows[:3, :3], "the upper left of a pose's matrix"), rows[:3, 3])

    @classmethod
    def from_quaternion(cls, quaternion: ArrayLike, translation: ArrayLike) -> "Pose":
        """From a quaternion x, y, z, w of any length but 0."""
        from scipy.spatial.transform import Rotation

        if not (numbers := finite_numbers(quaternion, 4, "a quaternion")).any():
            raise InputError("a quaternion of zeros is no rotation")
        return cls(Rotation.from_quat(numbers).as_matrix(), finite_numbers(translation, 3, "a translation"))

    @classmethod
    def from_rvec(cls, rvec: ArrayLike, tvec: ArrayLike) -> "Pose":
        """From OpenCV's rotation vector and translation."""
        return cls(cv2.Rodrigues(finite_numbers(rvec, 3, "rvec"))[0], finite_numbers(tvec, 3, "tvec"))

    @property
    def matrix(self) -> Array:
        """The homogeneous matrix (4, 4)."""
        return np.vstack([np.column_stack([self.rotation, self.tvec]), (0, 0, 0, 1)])

    @property
    def quaternion(self) -> Array:
        """x, y, z, w, as in ROS and SciPy. w is never negative."""
        from scipy.spatial.transform import Rotation

        return np.asarray(Rotation.from_matrix(self.rotation).as_quat(canonical=True))

    @property
    def rvec(self) -> Array:
        """OpenCV's rotation vector (3,), in radians."""
        from scipy.spatial.transform import Rotation  # near half a turn, cv2.Rodrigues keeps only five digits

        return np.asarray(Rotation.from_matrix(self.rotation).as_rotvec())

    @property
    def tvec(self) -> Array:
        """The translation (3,). Raises InputError for a pose that has none."""
        if self.translation is None:
            raise InputError("this pose has no translation, so it is no rigid motion; search with a camera")
        return self.translation

    @property
    def heading(self) -> float:
        """Degrees about z, from the x axis to the model's x axis; or to its y axis, where its x stands upright."""
        x, y, _ = self.rotation[:, int(abs(self.rotation[2, 0]) > _UPRIGHT)].tolist()
        return math.degrees(math.atan2(y, x))

    def inverse(self) -> "Pose":
        return Pose(self.rotation.T.copy(), -self.tvec @ self.rotation)

    def __matmul__(self, first: "Pose") -> "Pose":
        if not isinstance(first, Pose):
            return NotImplemented
        return Pose(self.rotation @ first.rotation, self.rotation @ first.tvec + self.tvec)

    @property
    def angles(self) -> tuple[float, float, float]:
        """Elevation, azimuth and roll in degrees: the inverse of `view_rotation`."""
        (rx, ry, _), (dx, dy, _), (fx, fy, fz) = self.rotation.tolist()
        azimuth = math.atan2(-fy, -fx)
        sin, cos = math.sin(azimuth), math.cos(azimuth)
        roll = math.atan2(dy * cos - dx * sin, ry * cos - rx * sin)
        return math.degrees(math.atan2(-fz, math.hypot(fx, fy))), math.degrees(azimuth), math.degrees(roll)

    def project(self, points: ArrayLike, camera: Camera | None = None) -> Array:
        """Pixels (n, 2) of model points (n, 3). A pose with a translation needs its camera."""
        turned = np.asarray(points, float) @ self.rotation.T
        if self.scale is not None:
            return np.asarray(turned[:, :2] * self.scale + self.origin)
        if camera is None or self.translation is None:
            raise InputError("projecting needs a pose with a scale, or one with a translation and its camera")
        return camera.project(turned + self.translation)


def view_rotation(elevation: ArrayLike, azimuth: ArrayLike, roll: ArrayLike = 0.0) -> Array:
    """Rotations (..., 3, 3) of cameras on the view sphere. Angles are degrees; roll turns the picture clockwise."""
    e, a, r = np.radians(np.broadcast_arrays(elevation, azimuth, roll))
    forward = -np.stack([np.cos(e) * np.cos(a), np.cos(e) * np.sin(a), np.sin(e)], -1)
    right = np.stack([-np.sin(a), np.cos(a), np.zeros_like(a)], -1)
    down = np.cross(forward, right)
    cos, sin = np.cos(r)[..., None], np.sin(r)[..., None]
    return np.stack([cos * right - sin * down, sin * right + cos * down, forward], -2)


def rotation_angle(first: Array, second: Array) -> Array:
    """Degrees between rotations (..., 3, 3)."""
    chord = np.linalg.norm(first - second, axis=(-2, -1))
    return np.asarray(np.degrees(2 * np.arcsin(np.minimum(chord / math.sqrt(8), 1))))
