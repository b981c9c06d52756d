import re

import cv2
import numpy as np
import pytest
from PIL import Image

import recog
from recog.calibration import calibrate, place_camera
from recog.calibration.board import SQUARE_PIXELS, sighting
from recog.geometry import rotation_angle
from recog.io import read_camera

PLACES = [(x, y, 540) for x in (-130, 0, 130) for y in (-75, 0, 75)]


@pytest.fixture(scope="module")
def pictures(lab):
    views = [lab.view(55 + 7 * (k % 3), 80 * k, 35 * k, at) for k, at in enumerate(PLACES)]
    return [lab.photograph(view, seed) for seed, view in enumerate(views)]


@pytest.fixture
def folder(pictures, lab, tmp_path):
    (tmp_path / "shots").mkdir()
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(tmp_path / f"shots/{number}.png")
    Image.fromarray(lab.photograph(lab.view(60, -70))).save(tmp_path / "table.png")
    return tmp_path


def test_corners_lie_where_the_camera_draws_them(lab):
    view = lab.view(60, 20)
    seen = sighting(lab.photograph(view))
    errors = seen.pixels - view.project(25 * seen.points, lab.camera)
    assert len(errors) == 48
    assert np.abs(errors.mean(0)).max() < 0.05
    assert errors.std() < 0.15


def test_photographs_lead_to_the_camera_and_its_place(folder, lab, cli):
    (folder / "shots/notes.png").write_text("no picture")
    Image.new("L", (640, 480), 90).save(folder / "shots/blank.png")
    Image.open(folder / "shots/0.png").resize((960, 720)).save(folder / "shots/large.png")
    status, _, said = cli("calibrate", folder / "shots", "--table", folder / "table.png", "-o", folder / "camera.json")
    assert status == 0
    assert re.search(r"9 pictures: error 0\.[01]\d pixels", said)
    for cause in "notes.png: not a PNG", "blank.png: the board is not found", "large.png: it is 960 x 720":
        assert cause in said
    camera, view = read_camera(folder / "camera.json"), lab.view(60, -70)
    np.testing.assert_allclose(camera.matrix, lab.camera.matrix, atol=3)
    assert camera.size == (640, 480)
    assert rotation_angle(np.array(camera.rotation), view.rotation) < 0.25
    assert camera.plane[1] == pytest.approx(view.inverse().translation[2], abs=1.5)
    table = np.array([[x, y, 0] for x in (-40, 90, 220) for y in (0, 110, 220)])
    drawn = recog.Pose(camera.rotation, camera.translation).project(table, camera)
    np.testing.assert_allclose(drawn, view.project(table, lab.camera), atol=0.4)


def test_a_known_camera_is_placed_in_any_unit_under_a_thick_board(folder, lab, cli):
    (folder / "old.json").write_bytes(recog.io.cameras.camera_json(lab.camera))
    options = "--camera", folder / "old.json", "--table", folder / "table.png", "--square", 0.025, "--thickness", 0.003
    assert cli("calibrate", *options, "-o", folder / "new.json")[0] == 0
    camera = read_camera(folder / "new.json")
    standing = recog.Pose(camera.rotation, camera.translation).inverse().translation
    np.testing.assert_allclose(1000 * standing, lab.view(60, -70).inverse().translation + np.array([0, 0, 3]), atol=0.7)


def test_a_bent_board_is_left_out(pictures, lab):
    x, y = np.meshgrid(np.arange(640, dtype=np.float32), np.arange(480, dtype=np.float32))
    bent = cv2.remap(lab.photograph(lab.view(70, 10)), x, y + 3 * np.sin(x / 40), cv2.INTER_LINEAR)
    found = calibrate([*pictures, bent])
    assert list(found.unused) == ["picture 9"]
    assert found.rms < 0.2
    with pytest.raises(recog.InputError, match="is the board flat"):
        place_camera(found.camera, bent)


def test_too_few_or_repeated_pictures_are_refused(pictures):
    with pytest.raises(recog.InputError, match="at least 5 different pictures of the board, and has 4"):
        calibrate(pictures[:4])
    with pytest.raises(recog.InputError, match=r"and has 2\n  picture 2: it is too similar to picture 0"):
        calibrate(pictures[:2] * 4)


@pytest.mark.parametrize("elevation", [90, 60])
def test_a_board_that_only_slides_is_refused(lab, elevation):
    with pytest.raises(recog.InputError, match="too similar"):
        calibrate(lab.photograph(lab.view(elevation, 0, 0, at)) for at in PLACES[:7])


def test_the_board_prints_at_true_size_and_replaces_nothing(cli, tmp_path):
    assert cli("calibrate", "--board", tmp_path / "board.png", "--square", 40)[0] == 0
    assert SQUARE_PIXELS / Image.open(tmp_path / "board.png").info["dpi"][0] * 25.4 == pytest.approx(40, abs=0.01)
    assert len(sighting(tmp_path / "board.png").points) == 48
    assert cli("calibrate", "--board", tmp_path / "board.pdf")[0] == 0
    points = re.search(rb"MediaBox \[ 0 0 (\S+) (\S+)", (tmp_path / "board.pdf").read_bytes()).groups()
    assert np.array(points, float) / 72 * 25.4 == pytest.approx([195, 265], abs=0.01)
    status, _, said = cli("calibrate", "--board", tmp_path / "board.pdf")
    assert (status, "--force" in said) == (2, True)
    assert cli("calibrate", "--board", tmp_path / "board.pdf", "--force")[0] == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "give --board FILE"),
        ("shots", "give --board FILE"),
        ("shots --board board.pdf", "only draws the board"),
        ("--board board.svg", "written as .pdf or .png"),
        ("shots -o table.png --force", "written as .json"),
        ("shots -o mine.json", "--force replaces it"),
        ("shots -o new.json --square 0", "must be positive"),
        ("shots -o new.json --table absent.png", "absent.png: no such file"),
    ],
)
def test_a_wrong_call_writes_nothing(folder, cli, monkeypatch, line, cause):
    monkeypatch.chdir(folder)
    (folder / "mine.json").write_text("mine")
    status, _, said = cli("calibrate", *line.split())
    assert (status, cause in said) == (2, True)
    assert sorted(path.name for path in folder.iterdir()) == ["mine.json", "shots", "table.png"]
    assert (folder / "mine.json").read_text() == "mine"
