"""A border or margin around a picture is no object, and hides none."""

import io

import cv2
import numpy as np
import pytest

import recog
from recog.geometry import silhouette, view_rotation
from recog.io import Reading, as_scene
from recog.pictures import full_frame, segment
from recog.synth import crank
from recog.synth.solids import assemble, block, extruded, ring

SIZE = (320, 240)
MASK = silhouette(crank(), recog.Pose(view_rotation(30, 50, 20), scale=1.5, origin=(170, 130)), SIZE)
GREY = MASK * np.uint8(255)
COLOURED = np.where(MASK[..., None], (253, 231, 37), (68, 1, 84)).astype(np.uint8)
NOISE = np.random.default_rng(0).normal(0, 3, MASK.shape)
PHOTOGRAPH = (200 - 150 * cv2.GaussianBlur(np.float32(MASK), (0, 0), 0.8) + NOISE).astype(np.uint8)
PLATE = assemble(
    "plate", extruded([np.array([(60, -40), (60, 40), (-60, 40), (-60, -40)]), 14 * ring(32) + (25, 10)], 0, 2)
)


def padded(picture, width, value):
    return np.pad(picture, [(width, width)] * 2 + [(0, 0)] * (picture.ndim - 2), constant_values=value)


def object_pixels(picture, **reading):
    scene = as_scene(picture, reading=Reading(**reading))
    return full_frame(scene.regions or (() if scene.masked else segment(scene.photograph)), scene.size)


@pytest.fixture(scope="module")
def recognizer():
    box = assemble("box", block((0, 0, 0), (320, 240, 50)))
    return recog.Recognizer(recog.Library.build([crank(), box, PLATE], estimators=["phase"]))


@pytest.mark.parametrize("width", [1, 7, 60])
@pytest.mark.parametrize("value", [0, 128, 255])
@pytest.mark.parametrize(
    "picture", [GREY, ~GREY, COLOURED, PHOTOGRAPH], ids=["light", "dark", "coloured", "photograph"]
)
def test_a_border_or_margin_changes_no_answer(recognizer, picture, value, width):
    (before,), (after,) = recognizer.find(picture), recognizer.find(padded(picture, width, value))
    assert (after.model, after.score) == ("crank", pytest.approx(before.score, abs=1e-3))
    assert after.pose.origin - width == pytest.approx(before.pose.origin, abs=0.1)


@pytest.mark.parametrize("value", [128, 255])
def test_the_inner_frame_cuts_objects_as_a_frame_does(recognizer, value):
    cut = GREY[:, np.quantile(np.nonzero(MASK)[1], 0.15).astype(int) :]
    (before,), (after,) = recognizer.find(cut), recognizer.find(padded(cut, 20, value))
    assert after.score == pytest.approx(before.score, abs=1e-3)


@pytest.mark.parametrize("width", [1, 40])
def test_a_blank_or_unknown_picture_in_a_margin_is_not_a_box(recognizer, width):
    unknown = cv2.putText(np.zeros_like(GREY), "F", (140, 140), 0, 1.5, 255, 4)
    for picture in (np.zeros_like(GREY), unknown, (200 + NOISE).astype(np.uint8)):
        assert recognizer.find(padded(picture, width, 255)) == []


@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize("scale", [1.0, 2.4])
def test_an_upright_plate_with_a_hole_is_no_margin(recognizer, dark, scale):
    mask = silhouette(PLATE, recog.Pose(np.eye(3), scale=scale, origin=(160.3, 120.3)), SIZE)
    assert [found.model for found in recognizer.find(mask ^ dark)] == ["plate"]


def test_a_named_foreground_leaves_out_a_border_of_that_value():
    assert np.array_equal(object_pixels(padded(GREY, 1, 255), foreground="light"), np.pad(MASK, 1))


@pytest.mark.parametrize("picture", [GREY, COLOURED, PHOTOGRAPH], ids=["light", "coloured", "photograph"])
@pytest.mark.parametrize("width", [1, 30])
def test_a_margin_saved_as_jpeg(picture, width):
    lossy = cv2.imdecode(cv2.imencode(".jpg", padded(picture, width, 255))[1], cv2.IMREAD_UNCHANGED)
    assert (object_pixels(lossy) != np.pad(MASK, width)).sum() < 0.05 * MASK.sum()


def test_bars_above_and_below_a_photograph():
    boxed = np.pad(PHOTOGRAPH, ((40, 40), (0, 0)))
    assert np.array_equal(object_pixels(boxed)[40:-40], object_pixels(PHOTOGRAPH))


@pytest.mark.parametrize("colours", ["viridis", "gray"])
@pytest.mark.parametrize("axis", ["on", "off"])
def test_a_plot_of_a_mask(recognizer, colours, axis):
    figure, file = pytest.importorskip("matplotlib.figure").Figure(), io.BytesIO()
    axes = figure.subplots()
    axes.imshow(MASK, cmap=colours)
    axes.axis(axis)
    figure.savefig(file)
    picture = cv2.imdecode(np.frombuffer(file.getvalue(), np.uint8), cv2.IMREAD_COLOR)
    assert [found.model for found in recognizer.find(picture)] == ["crank"]
