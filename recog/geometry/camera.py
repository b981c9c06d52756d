"""A calibrated camera, in OpenCV's conventions."""

import math
from collections.abc import Iterable
from typing import Any

import attrs
import cv2
import numpy as np
from numpy.typing import ArrayLike

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.rotations import checked_rotation, finite_numbers

_DISTORTION_LENGTHS = (0, 4, 5, 8, 12, 14)
_UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-6)
_MOST_MISS = 1  # pixels between a pixel and the projection of its ray


def _coefficients(values: Iterable[float] | Array) -> tuple[float, ...]:
    return tuple(np.asarray(values, float).ravel().tolist())


def _rotation(values: ArrayLike | None) -> tuple[tuple[float, ...], ...] | None:
    return None if values is None else tuple(map(_coefficients, checked_rotation(values, "the camera's rotation")))


def _translation(values: ArrayLike | None) -> tuple[float, ...] | None:
    return None if values is None else _coefficients(finite_numbers(values, 3, "the camera's translation"))


@attrs.frozen
class Camera:
    """Focal lengths and principal point in pixels, OpenCV's distortion coefficients, and (width, height) if known.

    A `fisheye` has the model of `cv2.fisheye`, whose distortion is k1 to k4. `rotation` (3 x 3) and `translation` say
    where the camera stands: they take world coordinates to the camera's, in the unit of the models.
    """

    fx: float = attrs.field(converter=float)
    fy: float = attrs.field(converter=float)
    cx: float = attrs.field(converter=float)
    cy: float = attrs.field(converter=float)
    distortion: tuple[float, ...] = attrs.field(default=(), converter=_coefficients)
    size: tuple[int, int] | None = None
    fisheye: bool = attrs.field(default=False, kw_only=True)
    rotation: tuple[tuple[float, ...], ...] | None = attrs.field(default=None, converter=_rotation, kw_only=True)
    translation: tuple[float, ...] | None = attrs.field(default=None, converter=_translation, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if (self.rotation is None) != (self.translation is None):
            raise InputError("the camera's place needs both a rotation and a translation")
        if not all(map(math.isfinite, (self.fx, self.fy, self.cx, self.cy, *self.distortion))):
            raise InputError("the camera has a value that is not a finite number")
        if min(self.fx, self.fy) <= 0:
            raise InputError(f"the focal length must be positive, not {min(self.fx, self.fy):g}")
        if self.fisheye and len(self.distortion) not in (0, 4):
            raise InputError(f"a fisheye's distortion needs 4 values, not {len(self.distortion)}")
        if len(self.distortion) not in _DISTORTION_LENGTHS:
            raise InputError(f"distortion needs 4, 5, 8, 12 or 14 values, not {len(self.distortion)}")

    @property
    def matrix(self) -> Array:
        """K, the 3 x 3 intrinsic matrix."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    @property
    def plane(self) -> tuple[Array, float] | None:
        """The world's z axis in the camera's frame, and the camera's height above z = 0; None if it has no place."""
        if self.rotation is None or self.translation is None:
            return None
        up = np.array(self.rotation)[:, 2]
        return up, -float(up @ self.translation)

    @property
    def distorted(self) -> bool:
        """Whether `matrix` alone does not give the projection."""
        return self.fisheye or any(self.distortion)

    def project(self, points: Array) -> Array:
        """Pixels (n, 2) of points (n, 3) in the camera's frame."""
        if not self.distorted or not len(points):
            return np.asarray(points[:, :2] / points[:, 2:] * (self.fx, self.fy) + (self.cx, self.cy))
        project = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
        still = np.zeros(3)
        return np.asarray(project(_column(points), still, still, self.matrix, self._lens)[0]).reshape(-1, 2)

    def normalise(self, pixels: Array) -> Array:
        """Where the rays of pixels (n, 2) meet the plane z = 1, with distortion undone."""
        if not self.distorted or not len(pixels):
            return np.asarray((pixels - (self.cx, self.cy)) / (self.fx, self.fy))
        pixels = np.asarray(pixels, float)
        rays = self._rays(pixels)
        farthest = np.square((pixels - (self.cx, self.cy)) / (self.fx, self.fy)).sum(1).argmax()
        rows = [*pixels.argmin(0), *pixels.argmax(0), farthest]
        if not (exact := self._meet(rays[rows], pixels[rows])).all():
            x, y = pixels[rows[exact.argmin()]]
            raise InputError(f"the camera's distortion cannot be undone at pixel ({x:.0f}, {y:.0f})")
        return rays

    def invertible(self, pixels: Array) -> Array:
        """Whether `normalise` takes each pixel: not where a barrel folds over, or a fisheye sees past 90 degrees."""
        if not self.distorted or not len(pixels):
            return np.ones(len(pixels), bool)
        return self._meet(self._rays(pixels), pixels)

    @property
    def _lens(self) -> Array:
        return np.array(self.distortion or (0.0,) * 4)

    def _rays(self, pixels: Array) -> Array:
        """Where the distortion cannot be undone, OpenCV gives any answer."""
        # OpenCV 5 merged undistortPointsIter into undistortPoints.
        ordinary = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
        undistort: Any = cv2.fisheye.undistortPoints if self.fisheye else ordinary
        rays = undistort(_column(pixels), self.matrix, self._lens, R=None, P=None, criteria=_UNDISTORT_UNTIL)
        return np.asarray(rays).reshape(-1, 2)

    def _meet(self, rays: Array, pixels: Array) -> Array:
        return np.asarray(np.abs(self.project(np.c_[rays, np.ones(len(rays))]) - pixels).sum(1) < _MOST_MISS)


def _column(points: Array) -> Array:
    return np.ascontiguousarray(points, float)[:, None]
