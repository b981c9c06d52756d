"""From photographs of a printed ChArUco board to a camera, and its place over the table."""

from recog.calibration.board import draw_board, save_board
from recog.calibration.intrinsics import Calibration, calibrate
from recog.calibration.placing import place_camera

__all__ = ["Calibration", "calibrate", "draw_board", "place_camera", "save_board"]
