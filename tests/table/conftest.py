import sys

import cv2
import numpy as np
import pytest

import recog
from recog.calibration import draw_board
from recog.calibration.board import MARGIN, ROWS, SQUARE, SQUARE_PIXELS
from recog.geometry import view_rotation


class Lab:
    """A known camera, and its photographs of the board."""

    camera = recog.Camera(810, 805, 325.2, 236.4, (-0.18, 0.09, 0.001, -0.0015, 0), (640, 480))

    def __init__(self):
        self._sheet = cv2.resize(draw_board(), None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)
        fine = (np.dstack(np.meshgrid(np.arange(1280), np.arange(960))) - 0.5) / 2
        self._rays = np.c_[self.camera.normalise(fine.reshape(-1, 2)), np.ones(1280 * 960)]

    @staticmethod
    def view(elevation, azimuth, roll=0, at=(0, 0, 560)):
        """From the board's frame to the camera's, with the middle of the board at a point."""
        rotation = view_rotation(elevation, azimuth, roll)
        return recog.Pose(rotation, at - rotation @ (87.5, 112.5, 0))

    def photograph(self, pose, seed=0):
        places = self._rays @ np.linalg.inv(pose.matrix[:3, [0, 1, 3]]).T
        squares = places[:, :2] / places[:, 2:] / SQUARE * (1, -1) + (0, ROWS)
        on_sheet = (0.4 * (squares * SQUARE_PIXELS + MARGIN) - 0.5).astype(np.float32).reshape(960, 1280, 2)
        fine = cv2.remap(self._sheet, on_sheet, None, cv2.INTER_LINEAR, borderValue=120)
        picture = cv2.GaussianBlur(cv2.resize(fine, (640, 480), interpolation=cv2.INTER_AREA), (0, 0), 0.7)
        return (20 + 0.8 * picture + np.random.default_rng(seed).normal(0, 2, picture.shape)).astype(np.uint8)


@pytest.fixture(scope="package")
def lab():
    return Lab()


@pytest.fixture
def cli(monkeypatch, capfd):
    """Runs the command in this process, and gives its exit status, output and messages."""
    from recog.cli import app

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["recog", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            app.run()
        return (stopped.value.code, *capfd.readouterr())

    return run
