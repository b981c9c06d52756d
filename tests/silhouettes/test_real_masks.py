"""Masks as occluders, segmenters and crowded trays leave them."""

import cv2
import numpy as np
import pytest

import recog
from recog.io import Reading


def grown(mask, pixels):
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * abs(pixels) + 1,) * 2)
    return (cv2.dilate if pixels > 0 else cv2.erode)(mask.view(np.uint8), disc).view(bool)


def speckled(mask, share):
    return mask ^ (np.random.default_rng(0).random(mask.shape) < share)


def holed(mask):
    y, x = np.unravel_index(cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3).argmax(), mask.shape)
    return cv2.circle(mask.astype(np.uint8), (int(x), int(y)), 7, 0, -1).view(bool)


def filled(mask):
    outer, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return cv2.fillPoly(mask.astype(np.uint8), outer, 1).view(bool)


FLAWS = {
    "fat": lambda mask: grown(mask, 2),
    "thin": lambda mask: grown(mask, -1),
    "holed": holed,
    "filled": filled,
    "a few specks": lambda mask: speckled(mask, 0.002),
    "many specks": lambda mask: speckled(mask, 0.02),
}


@pytest.mark.parametrize("flaw", FLAWS)
@pytest.mark.parametrize("name", ["fighter", "teapot", "bracket"])
def test_a_rough_mask_may_have_a_segmenters_flaws(studio, library, name, flaw):
    mask, pose = studio.shoot(name, (20, 70, 10), 120)
    recognizer = recog.Recognizer(library, reading=Reading(rough_masks=True))
    (found,) = recognizer.find(FLAWS[flaw](mask))
    assert found.model == name
    assert studio.degrees_off(found, pose) < 4


@pytest.mark.parametrize("flaw", ["thin", "a few specks"])
@pytest.mark.parametrize("name", ["fighter", "teapot", "bracket"])
def test_a_plain_mask_may_be_thin_or_speckled(studio, recognizer, name, flaw):
    mask, _ = studio.shoot(name, (20, 70, 10), 120)
    assert [found.model for found in recognizer.find(FLAWS[flaw](mask))] == [name]


@pytest.mark.parametrize("bearing", [0, 90, 180, 270])
@pytest.mark.parametrize("name", ["airliner", "chair"])
def test_a_quarter_hidden_is_still_found_and_said_to_be_hidden(studio, recognizer, name, bearing):
    mask, pose = studio.shoot(name)
    rows, columns = np.nonzero(mask)
    along = columns * np.cos(np.radians(bearing)) + rows * np.sin(np.radians(bearing))
    gone = along > np.quantile(along, 0.75)
    mask[rows[gone], columns[gone]] = False
    (found,) = recognizer.find(mask)
    assert found.model == name
    assert studio.degrees_off(found, pose) < 3
    assert 0.4 < found.visible < 0.92


def test_an_object_cut_by_the_frame_has_a_box_that_goes_beyond_it(studio, recognizer):
    mask, pose = studio.shoot("teapot", at=(35, 150))
    (found,) = recognizer.find(mask)
    assert found.model == "teapot"
    assert found.box[0] == pytest.approx(pose.project(studio.meshes["teapot"].vertices)[:, 0].min(), abs=3)
    assert found.box[0] < -15


def test_an_object_split_by_a_bar_is_one_object(studio, recognizer):
    mask, _ = studio.shoot("airliner")
    mask[:, 195:207] = False
    assert [found.model for found in recognizer.find(mask)] == ["airliner"]


@pytest.mark.parametrize("apart", [190, 105])
def test_neighbours_are_separate_objects_even_where_they_touch(studio, recognizer, apart):
    first, _ = studio.shoot("teapot", radius=80, at=(100, 150))
    second, pose = studio.shoot("fighter", (60, 100, 0), radius=80, at=(100 + apart, 150))
    assert (first & second).any() == (apart < 150)
    found = {each.model: each for each in recognizer.find(first | second)}
    assert found.keys() == {"teapot", "fighter"}
    assert studio.degrees_off(found["fighter"], pose) < 3


def test_an_object_inside_anothers_hole_is_its_own_object(studio, library):
    mask, _ = studio.shoot("crank", radius=60)
    frame = cv2.circle(np.zeros(mask.shape, np.uint8), (200, 150), 120, 1, 30).view(bool)
    assert [found.model for found in recog.Recognizer(library).find(mask | frame)] == ["crank"]


def test_an_unevenly_lit_photograph_gives_every_instance(studio, recognizer):
    masks = [studio.shoot(name, radius=80, at=(x, 150))[0] for name, x in (("chair", 100), ("bracket", 300))]
    light = np.linspace(150, 240, 400) * (1 - 0.7 * cv2.GaussianBlur(np.float32(masks[0] | masks[1]), (0, 0), 0.8))
    picture = (light + np.random.default_rng(0).normal(0, 3, light.shape)).astype(np.uint8)
    assert sorted(found.model for found in recognizer.find(picture)) == ["bracket", "chair"]


@pytest.mark.parametrize("density", [0.1, 0.4, 0.5, 0.6, 0.9])
def test_noise_is_no_object(recognizer, density):
    assert recognizer.find(np.random.default_rng(1).random((600, 800)) < density) == []


@pytest.mark.parametrize(
    "where", [np.s_[:0], np.s_[:], np.s_[50, 50], np.s_[50, 5:95], np.s_[np.r_[5:95], np.r_[5:95]]]
)
def test_empty_full_point_and_line_masks_have_not_even_a_best_guess(library, where):
    mask = np.zeros((100, 100), bool)
    mask[where] = True
    assert recog.Recognizer(library, min_score=0).find(mask) == []


@pytest.mark.parametrize("where", [np.s_[:240], np.s_[:, 500:], np.s_[:200, :300], np.s_[100:300]])
def test_straight_edges_that_run_out_of_the_frame_are_no_object(recognizer, where):
    mask = np.zeros((480, 640), bool)
    mask[where] = True
    assert recognizer.find(mask) == []


def test_in_a_label_image_a_neighbour_explains_what_is_missing(studio, recognizer):
    behind, _ = studio.shoot("crank", at=(150, 150))
    front, _ = studio.shoot("airliner", (80, 10, 0), at=(185, 150))
    labels = np.where(front, 2, behind).astype(np.uint8)
    together = {found.model: found for found in recognizer.find(labels)}
    alone = recog.Recognizer(recognizer.library, min_score=0).find(labels == 1)[0]
    assert together.keys() == {"crank", "airliner"}
    assert together["crank"].score > alone.score


@pytest.mark.parametrize("name", ["airliner", "teapot", "bracket", "chair"])
def test_a_tight_crop_is_the_object_and_the_scraps_around_it_are_not(studio, library, name):
    mask, _ = studio.shoot(name, (0, 90, 0))
    crop = mask[np.ix_(mask.any(1), mask.any(0))]
    recognizer = recog.Recognizer(library, reading=Reading(kind="mask", foreground="light"))
    assert [found.model for found in recognizer.find(crop)] == [name]
    assert recognizer.find(~crop) == []


def test_blocks_too_small_to_tell_are_no_objects(recognizer):
    assert recognizer.find(np.tile(np.pad(np.ones((8, 12), bool), 6), (5, 5))) == []
