"""Generated photographs of the calibration board."""

from functools import cache, lru_cache

import cv2
import numpy as np

from recog.arrays import Array
from recog.calibration.board import MARGIN, ROWS, SQUARE, SQUARE_PIXELS, draw_board
from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.geometry.pose import Pose

_SHRUNK = 0.4  # the sheet's resolution, over that of its print
_BLUR, _NOISE, _GROUND = 0.7, 2.0, 120  # in pixels, and in grey levels


def board_photograph(camera: Camera, pose: Pose, seed: int = 0) -> Array:
    """Grey bytes of the board with squares of 25 units, whose frame a pose takes to that of a camera with a size."""
    if camera.size is None:
        raise InputError("the camera must state the size of its pictures")
    places = _rays(camera) @ np.linalg.inv(pose.matrix[:3, [0, 1, 3]]).T
    squares = places[..., :2] / places[..., 2:] / SQUARE * (1, -1) + (0, ROWS)
    x, y = np.moveaxis(_SHRUNK * (squares * SQUARE_PIXELS + MARGIN) - 0.5, -1, 0).astype(np.float32)
    fine = cv2.remap(_sheet(), x, y, cv2.INTER_LINEAR, borderValue=(_GROUND,))
    picture = cv2.GaussianBlur(cv2.resize(fine, camera.size, interpolation=cv2.INTER_AREA), (0, 0), _BLUR)
    return np.asarray(20 + 0.8 * picture + np.random.default_rng(seed).normal(0, _NOISE, picture.shape), np.uint8)


@cache
def _sheet() -> Array:
    return cv2.resize(draw_board(), None, fx=_SHRUNK, fy=_SHRUNK, interpolation=cv2.INTER_AREA)


@lru_cache(1)
def _rays(camera: Camera) -> Array:
    """Four for each pixel: (2 h, 2 w, 3)."""
    assert camera.size is not None
    pixels = (np.dstack(np.meshgrid(*(np.arange(2 * side) for side in camera.size))) - 0.5) / 2
    return np.dstack([camera.normalise(pixels.reshape(-1, 2)).reshape(pixels.shape), np.ones(pixels.shape[:2])])
