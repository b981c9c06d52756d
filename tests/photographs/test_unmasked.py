"""A photograph alone, or with a detector's boxes."""

import attrs
import cv2
import numpy as np
import pytest

import recog
from recog.geometry import rotation_angle, silhouette
from recog.io import as_scene
from recog.pictures import segment
from recog.pictures.backlight import is_backlit
from recog.pictures.canvas import Canvas
from recog.proposals.places import Survey
from recog.scene import Box, Region


@pytest.fixture(scope="module")
def pair(studio):
    placed = [("teapot", studio.pose("teapot", at=(110, 150))), ("bracket", studio.pose("bracket", at=(290, 150)))]
    return placed, *studio.shoot(placed)


def test_most_objects_are_found_in_clutter_and_nothing_else(studio, recognizer, pair):
    poses, errors = dict(pair[0]), []
    for seed in range(5):
        picture, _ = studio.shoot(pair[0], seed, background="cluttered", neighbours=3)
        for each in recognizer.find(picture, studio.camera):
            errors.append(studio.pixels_off(each, poses[each.model]) if each.model in poses else np.inf)
    assert len(errors) >= 7  # of ten
    assert max(errors) < 5


def test_a_likely_proposal_is_each_object(studio, pair):
    _, picture, masks = pair
    survey = Survey.of(Canvas.of(picture, None, (0, 0, *studio.size), 10**6))
    regions = survey.likeliest.sets[:20, survey.proposals.pieces] > 0
    for mask in masks:
        assert max((mask & each).sum() / (mask | each).sum() for each in regions) > 0.85


@pytest.mark.parametrize("background", ["plain", "textured", "cluttered"])
@pytest.mark.parametrize("seed", range(2))
def test_an_empty_table_gives_nothing(studio, recognizer, background, seed):
    assert recognizer.find(studio.shoot([], seed, background=background)[0], studio.camera) == []


@pytest.mark.parametrize("shape", [(1, 1, 3), (4, 300, 3), (20, 20, 3), (60, 80, 3)])
def test_a_tiny_or_blank_photograph_gives_nothing(recognizer, shape):
    for picture in np.random.default_rng(0).integers(0, 256, shape, np.uint8), np.full(shape, 90, np.uint8):
        assert recognizer.find(recog.Scene(photograph=picture)) == []


def test_a_box_gives_one_object_and_its_instance(studio, recognizer, pair):
    placed, picture, masks = pair
    boxes = Box(0, 0, 30, 30, instance=0), Box(*cv2.boundingRect(masks[1].view(np.uint8)), instance=1)
    (found,) = recognizer.find(attrs.evolve(as_scene(picture, studio.camera), boxes=boxes, masked=True))
    assert (found.model, found.instance) == ("bracket", 1)
    assert studio.pixels_off(found, placed[1][1]) < 3


def test_a_large_picture_gives_the_same_answer(studio, recognizer, pair):
    placed, picture, _ = pair
    large = cv2.resize(picture, None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC)
    found = {each.model: each for each in recognizer.find(large, recog.Camera(3000, 3000, 999.5, 749.5))}
    assert sorted(found) == ["bracket", "teapot"]
    assert max(studio.pixels_off(found[name], pose) for name, pose in placed) < 3


def test_only_flat_silhouettes_are_searched_as_a_mask(studio):
    pose = studio.pose("teapot")
    mask = cv2.GaussianBlur(silhouette(studio.meshes["teapot"], pose, studio.size, studio.camera) * 1.0, (0, 0), 0.8)
    backlit = (220 - 170 * mask + np.random.default_rng(0).normal(0, 4, mask.shape)).astype(np.uint8)
    shaded = studio.shoot([("teapot", pose)], background="plain")[0]
    assert segment(shaded)
    assert (is_backlit(backlit, segment(backlit)), is_backlit(shaded, segment(shaded))) == (True, False)


def test_masks_and_boxes_of_one_picture_are_both_searched(studio, recognizer, pair):
    _, picture, masks = pair
    box = Box(*cv2.boundingRect(masks[1].view(np.uint8)), instance=1)
    found = recognizer.find(attrs.evolve(as_scene(picture, studio.camera, masks=masks[:1]), boxes=(box,)))
    assert {(each.model, each.instance) for each in found} == {("teapot", 0), ("bracket", 1)}


def test_targets_give_just_so_many_guesses_whatever_their_score(studio, recognizer, pair):
    placed, picture, _ = pair
    found = recognizer.find(attrs.evolve(as_scene(picture, studio.camera), targets={"teapot": 1, "chair": 2}))
    assert [each.model for each in found] == ["teapot", "chair", "chair"]
    assert studio.pixels_off(found[0], placed[0][1]) < 3
    assert found[1].score < 0.5


@pytest.mark.parametrize("masked", [False, True])
def test_a_region_keeps_the_objects_whose_centre_it_holds(studio, library, pair, masked):
    placed, picture, masks = pair
    right = recog.Recognizer(library, region=(200, 60, 200, 180))
    (found,) = right.find(picture, studio.camera, masks=masks if masked else None)
    assert found.model == "bracket"
    assert studio.pixels_off(found, placed[1][1]) < 3


def test_thin_lines_on_a_busy_table_are_no_backlight(studio, pair):
    lines = np.zeros(studio.size[::-1], bool)
    lines[::40] = True
    ruled = np.where(lines[..., None], 255, pair[1]).astype(np.uint8)
    assert not is_backlit(ruled, [Region(lines)])
    assert is_backlit(np.where(lines, 30, 220).astype(np.uint8), [Region(lines)])


def test_a_pose_is_within_a_pixel_and_the_same_each_time(studio, recognizer, pair):
    placed, picture, _ = pair
    first, second = (sorted(recognizer.find(picture, studio.camera), key=lambda each: each.model) for _ in range(2))
    assert [each.model for each in first] == ["bracket", "teapot"]
    assert studio.pixels_off(first[0], dict(placed)["bracket"]) < 1
    assert [each.score for each in first] == [each.score for each in second]


def test_inner_edges_tell_apart_models_with_one_outline(studio, recognizer):
    picture, _ = studio.shoot([("stepped", studio.pose("stepped", (65, 30, 0)))])
    (found,) = recognizer.find(picture, studio.camera)
    assert {each.model for each in (found, *found.alternatives) if each.score > 0.5} == {"stepped"}


def test_an_object_is_found_behind_another(studio, recognizer):
    behind, before = studio.pose("bracket", at=(235, 150)), studio.pose("teapot", at=(160, 160), radius=95)
    picture, masks = studio.shoot([("teapot", before), ("bracket", behind)], 1)
    whole = [
        silhouette(studio.meshes[name], pose, studio.size, studio.camera)
        for name, pose in (("teapot", before), ("bracket", behind))
    ]
    assert min(mask.sum() / each.sum() for mask, each in zip(masks, whole, strict=True)) < 0.85
    assert sorted(each.model for each in recognizer.find(picture, studio.camera)) == ["bracket", "teapot"]


def test_the_lens_is_undone(studio, recognizer):
    lens = recog.Camera(500, 510, 195, 153, (-0.25, 0.08, 0, 0))
    pose = studio.pose("bracket", at=(300, 200), camera=lens)
    (found,) = recognizer.find(studio.shoot([("bracket", pose)], camera=lens)[0], lens)
    assert studio.pixels_off(found, pose, lens) < 2


def test_posed_photographs_are_found_in_clutter_by_their_colours(studio):
    angles = [(elevation, azimuth, 0) for elevation in (0, 30, 60) for azimuth in range(0, 360, 30)]
    poses = [studio.pose("teapot", each, 110, camera=None) for each in angles]
    masks = [silhouette(studio.meshes["teapot"], pose, studio.size) for pose in poses]
    orange = np.full((30, 40, 3), (230, 120, 30), np.uint8)
    views = recog.PosedViews(
        "pot", tuple(masks), np.array([each.rotation for each in poses]), photographs=(orange,) * len(masks)
    )
    library, pose = recog.Library.build([views]), studio.pose("teapot", camera=None)
    assert np.median(library["pot"].arrays["colours"], 0).tolist() == [230, 120, 30]
    picture, _ = studio.shoot([("teapot", pose)], camera=None, background="cluttered", neighbours=2)
    best = recog.Recognizer(library, min_score=0).find(picture)[0]
    assert rotation_angle(best.pose.rotation, pose.rotation) < 15
