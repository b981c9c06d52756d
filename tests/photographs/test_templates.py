"""The parts of the search without masks: canvases, lanes, templates, and parts that rest on a table."""

import attrs
import cv2
import numpy as np
import pytest

import recog
from recog.geometry import rotation_angle, view_rotation
from recog.jit import kernel
from recog.pictures.canvas import Canvas
from recog.retrieve.lanes import LANES, TERMS, add_rows, any_greater


@kernel
def _sum_and_compare(table, rows, least, out):
    add_rows(table, rows, 3, out)
    return any_greater(out, least)


def test_lanes_add_and_compare_as_numpy_does():
    rng = np.random.default_rng(0)
    table, rows = rng.integers(8, size=(500, LANES), dtype=np.uint8), rng.integers(500, size=40, dtype=np.uint16)
    sums, out = table[rows[3 : 3 + TERMS]].sum(0).astype(np.uint8), np.empty(LANES, np.uint8)
    assert not _sum_and_compare(table, rows, sums, out)
    assert out.tolist() == sums.tolist()
    assert all(_sum_and_compare(table, rows, sums - one, out) for one in np.eye(LANES, dtype=np.uint8))


@pytest.mark.parametrize("camera", [None, recog.Camera(600, 600, 30, 20)])
def test_a_canvas_keeps_the_pixels_of_a_picture_without_a_lens(camera):
    picture = np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype=np.uint8)
    canvas = Canvas.of(picture, camera, (-6, 10, 40, 30), 10**6)
    assert np.array_equal(canvas.rgb[:, 6:], picture[10:40, :34])
    assert canvas.inside.sum(1).tolist() == [34] * 30


@pytest.mark.parametrize("most_pixels", [10**6, 2000])
def test_a_canvas_shows_each_point_where_its_viewport_says(most_pixels):
    picture, lens = np.zeros((240, 320), np.uint8), recog.Camera(300, 310, 150, 125, (-0.3, 0.1, 0, 0))
    picture[40:61, 250:271] = 255
    canvas = Canvas.of(picture, lens, (0, 0, 320, 240), most_pixels)
    weights = canvas.rgb[..., 0] / canvas.rgb[..., 0].sum()
    middle = (np.indices(weights.shape)[::-1] * weights).sum((1, 2))
    shown = canvas.viewport.pixels(canvas.corner + (middle[None] + 0.5) / canvas.resolution)
    assert shown[0] == pytest.approx([260, 50], abs=0.15 * canvas.shrink + 0.3)


@pytest.fixture(scope="module")
def overhead(studio):
    rotation = view_rotation(55, 20)
    return attrs.evolve(studio.camera, rotation=rotation, translation=(0, 0, 420))


def on_table(camera, tilt):
    """The plate lies on its base, or is tipped up about one end."""
    sine, cosine = np.sin(np.radians(tilt)), np.cos(np.radians(tilt))
    lying = np.array([(cosine, 0, -sine), (0, 1, 0), (sine, 0, cosine)])
    rotation = np.array(camera.rotation)
    return recog.Pose(rotation @ lying, rotation @ (10, -5, 40 * sine) + camera.translation)


@pytest.mark.parametrize(("tilt", "degrees", "millimetres"), [(0, 0.5, 0.5), (14, 3, 8)])
def test_a_resting_part_is_found_on_the_plane_and_a_leaning_one_off_it(
    studio, library, overhead, tilt, degrees, millimetres
):
    pose = on_table(overhead, tilt)
    (found,) = recog.Recognizer(library, resting=True).find(studio.shoot([("stepped", pose)])[0], overhead)
    assert found.model == "stepped"
    assert rotation_angle(found.pose.rotation, pose.rotation) < degrees
    assert np.linalg.norm(found.pose.translation - pose.translation) < millimetres


def test_the_grid_of_a_cutting_mat_is_no_resting_part(studio, library, overhead):
    mat = np.full((800, 800, 3), (40, 110, 80), np.uint8)
    mat[::20] = mat[:, ::20] = mat[1::100] = mat[:, 1::100] = 230
    to_camera = np.c_[np.array(overhead.rotation)[:, :2], overhead.translation]
    homography = overhead.matrix @ to_camera @ [(0.5, 0, -200), (0, 0.5, -200), (0, 0, 1)]
    picture = cv2.warpPerspective(cv2.blur(mat, (2, 2)), homography, studio.size, borderMode=cv2.BORDER_WRAP)
    assert recog.Recognizer(library, resting=True).find(picture, overhead) == []
