"""A scene's points and corners in scene coordinates: the pixels of its camera without the lens's distortion."""

import math
from functools import cached_property

import attrs
import numpy as np

from recog.arrays import Array
from recog.geometry.camera import Camera
from recog.retrieve.corner_features import Features, corners, features, shrunk, to_grey
from recog.retrieve.view_algebra import homogeneous

_MOST_PIXELS = 1_500_000  # a larger photograph is shrunk to this
_LEVEL_STEP = math.sqrt(2)
_PIXELS_A_CORNER, _LEAST_CORNERS = 480, 200  # in the finest level
_BARE_SIDE = 1000  # pixels: the size at which bare corners are detected
_CORNERS_A_LANDMARK, _MOST_BARE_CORNERS = 2, 400


@attrs.frozen(eq=False, slots=False)
class Lens:
    """Maps between a picture's pixels and scene coordinates."""

    camera: Camera | None

    @cached_property
    def pinhole(self) -> Camera | None:
        """The camera whose pixels are the scene coordinates."""
        camera = self.camera
        return camera and Camera(camera.fx, camera.fy, camera.cx, camera.cy, size=camera.size)

    def undistort(self, pixels: Array) -> Array:
        return _transfer(pixels, self.camera, self.pinhole)

    def distort(self, points: Array) -> Array:
        return _transfer(points, self.pinhole, self.camera)

    def invertible(self, pixels: Array) -> Array:
        """False where the lens's distortion cannot be undone."""
        return np.ones(len(pixels), bool) if self.camera is None else self.camera.invertible(pixels)


def _transfer(pixels: Array, source: Camera | None, target: Camera | None) -> Array:
    if source is None or target is None or source == target or not len(pixels):
        return pixels
    return target.project(homogeneous(source.normalise(pixels)))


def described_corners(photograph: Array, lens: Lens) -> tuple[Features, Array]:
    """Corners with codes for their appearance, and their scene coordinates (n, 2)."""
    grey = to_grey(photograph)
    finest = max(math.sqrt(grey.size / _MOST_PIXELS), 1)
    found = features(grey, finest, _LEVEL_STEP, max(int(grey.size / finest**2 / _PIXELS_A_CORNER), _LEAST_CORNERS))
    found = found.only(lens.invertible(found.pixels))
    return found, lens.undistort(found.pixels)


def bare_corners(photograph: Array, lens: Lens, landmarks: int) -> Array:
    """The scene coordinates (n, 2) of the strongest corners, enough to hold so many landmarks."""
    grey = to_grey(photograph)
    small, factors = shrunk(grey, max(max(grey.shape) / _BARE_SIDE, 1))
    pixels = (corners(small, min(_CORNERS_A_LANDMARK * landmarks, _MOST_BARE_CORNERS)) + 0.5) * factors - 0.5
    return lens.undistort(pixels[lens.invertible(pixels)])
