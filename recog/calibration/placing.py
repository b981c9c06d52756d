"""Where a calibrated camera stands, from one picture of the board on the table."""

import math

import attrs
import cv2
import numpy as np

from recog.calibration.board import SQUARE, PictureLike, check_square, name_of, sighting
from recog.calibration.intrinsics import most_error
from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.geometry.pose import Pose
from recog.io.cameras import check_size
from recog.io.files import Blame


def place_camera(
    camera: Camera, table: PictureLike, square: float = SQUARE, thickness: float = 0.0
) -> tuple[Camera, float]:
    """The camera in the world whose z = 0 is the table, and the root mean square error of the corners in pixels.

    The world has the board's axes. `square` and the board's `thickness` are in the unit of the models.
    """
    check_square(square)
    if not 0 <= thickness < math.inf:
        raise InputError(f"the board's thickness must be 0 or more, not {thickness:g}")
    with Blame(name_of(table, "the picture of the table")):
        seen = sighting(table)
        check_size(camera, seen.size)
        corners, rays = seen.points.astype(float), camera.normalise(seen.pixels.astype(float))
        _, turn, shift = cv2.solvePnP(corners, rays, np.eye(3), np.zeros(4), flags=cv2.SOLVEPNP_SQPNP)
        board = Pose.from_rvec(*cv2.solvePnPRefineLM(corners, rays, np.eye(3), np.zeros(4), turn, shift))
        rms = float(np.linalg.norm(board.project(corners, camera) - seen.pixels)) / math.sqrt(len(corners))
        if not rms <= most_error(seen.size):
            raise InputError(f"its corners are {rms:.1f} pixels off; is the board flat, and the camera the same?")
    translation = square * board.tvec - thickness * board.rotation[:, 2]
    return attrs.evolve(camera, rotation=board.rotation, translation=translation, size=seen.size), rms
