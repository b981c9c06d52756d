import sys

import pytest

import recog
from recog.geometry import view_rotation
from recog.synth import board_photograph


class Lab:
    """A known camera, and its photographs of the board."""

    camera = recog.Camera(810, 805, 325.2, 236.4, (-0.18, 0.09, 0.001, -0.0015, 0), (640, 480))

    @staticmethod
    def view(elevation, azimuth, roll=0, at=(0, 0, 560)):
        """From the board's frame to the camera's, with the middle of the board at a point."""
        rotation = view_rotation(elevation, azimuth, roll)
        return recog.Pose(rotation, at - rotation @ (87.5, 112.5, 0))

    def photograph(self, pose, seed=0):
        return board_photograph(self.camera, pose, seed)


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
