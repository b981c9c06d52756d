"""A photograph with its masks."""

import cv2
import numpy as np
import pytest

import recog
from recog.io import Reading, as_scene
from recog.score.weights import shipped_weights
from recog.synth.segmenter import rough_mask


def scene_of(picture, masks, camera, **reading):
    return as_scene(picture, camera, Reading(**reading), masks=list(masks))


def test_each_mask_gives_its_object_and_instance(studio, recognizer):
    placed = [("teapot", studio.pose("teapot", at=(110, 150))), ("bracket", studio.pose("bracket", at=(290, 150)))]
    picture, masks = studio.shoot(placed)
    found = sorted(recognizer.find(scene_of(picture, masks, studio.camera)), key=lambda each: each.instance)
    assert [(each.model, each.instance) for each in found] == [("teapot", 0), ("bracket", 1)]
    assert max(studio.pixels_off(each, pose) for each, (_, pose) in zip(found, placed, strict=True)) < 1.5


def test_the_photograph_tells_apart_models_with_one_outline(studio, recognizer):
    picture, masks = studio.shoot([("stepped", studio.pose("stepped", (62, 30, 10), 90))])
    (alone,) = recognizer.find(masks[0], studio.camera)
    assert {each.model for each in (alone, *alone.alternatives)} == {"plate", "stepped"}
    (found,) = recognizer.find(picture, studio.camera, masks=masks)
    assert {each.model for each in (found, *found.alternatives)} == {"stepped"}


def test_the_photograph_settles_a_mirror_twin(studio, recognizer):
    pose = studio.pose("chair", (30, 60, 0), camera=None)
    picture, masks = studio.shoot([("chair", pose)], camera=None)
    assert recognizer.find(masks[0])[0].alternatives
    (found,) = recognizer.find(scene_of(picture, masks, None))
    assert studio.pixels_off(found, pose, None) < 2
    assert not found.alternatives


def test_the_photograph_improves_on_rough_masks_of_hidden_objects(studio, library):
    guessing, errors = recog.Recognizer(library, min_score=0), []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        pose = studio.pose("chair", rng.uniform(-180, 180, 3) * (0.4, 1, 1), 55)
        picture, (mask,) = studio.shoot([("chair", pose)], seed, hidden=0.35)
        rough = rough_mask(mask - 1, 0, rng, picture)
        alone = as_scene([rough, rough & False], studio.camera, Reading(label="chair", rough_masks=True))
        scenes = alone, scene_of(picture, [rough], studio.camera, label="chair", rough_masks=True)
        errors.append([studio.pixels_off(guessing.find(scene)[0], pose) for scene in scenes])
    alone, together = np.minimum(errors, 20).mean(0)
    assert together < 0.7 * alone


def test_an_exact_mask_loses_no_precision_to_its_photograph(studio, recognizer):
    pose = studio.pose("bracket")
    picture, masks = studio.shoot([("bracket", pose)], noise=6)
    assert studio.pixels_off(recognizer.find(scene_of(picture, masks, studio.camera))[0], pose) < 0.6


@pytest.mark.parametrize("colour", ["red", "blue"])
def test_colours_tell_apart_models_of_one_shape(studio, colour):
    paints = {"red": (210, 40, 40), "blue": (40, 70, 210)}
    meshes = [
        recog.Mesh(name, (m := studio.painted("teapot", paint)).vertices, m.faces, colours=m.colours)
        for name, paint in paints.items()
    ]
    picture, masks = studio.shoot([("teapot", studio.pose("teapot"))], colours=[paints[colour]])
    (found,) = recog.Recognizer(recog.Library.build(meshes)).find(scene_of(picture, masks, studio.camera))
    assert found.model == colour


def test_an_unknown_object_is_not_named(studio, library):
    picture, masks = studio.shoot([("teapot", studio.pose("teapot"))])
    others = recog.Recognizer(library, models=["bracket", "chair", "plate", "stepped"])
    assert others.find(scene_of(picture, masks, studio.camera)) == []


def test_no_masks_mean_no_objects(studio, recognizer):
    picture, (mask,) = studio.shoot([("teapot", studio.pose("teapot"))], background="plain")
    assert recognizer.find(scene_of(picture, [mask & False], studio.camera)) == []


@pytest.mark.parametrize("variant", ["grey", "large", "distorted", "cut"])
def test_other_pictures_give_the_pose_too(studio, recognizer, variant):
    camera, size, at, radius = studio.camera, studio.size, (200, 150), 75
    if variant == "large":
        camera, size, at, radius = recog.Camera(1800, 1800, 599.5, 449.5), (1200, 900), (600, 450), 300
    elif variant == "distorted":
        camera, at = recog.Camera(350, 350, 199.5, 149.5, (-0.2, 0.05, 0, 0, 0)), (290, 170)
    elif variant == "cut":
        at = (365, 150)
    pose = studio.pose("teapot", radius=radius, at=at, camera=camera)
    picture, masks = studio.shoot([("teapot", pose)], camera=camera, size=size)
    picture = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) if variant == "grey" else picture
    (found,) = recognizer.find(scene_of(picture, masks, camera))
    assert found.model == "teapot"
    assert studio.pixels_off(found, pose, camera) < 0.04 * radius


def test_priors_apply(studio, library):
    picture, masks = studio.shoot([("teapot", studio.pose("teapot"))])
    found = recog.Recognizer(library, elevation=(-90, -20), min_score=0).find(scene_of(picture, masks, studio.camera))
    assert found
    assert all(each.pose.angles[0] <= -20 for each in (*found, *found[0].alternatives))


def test_a_fit_holds_the_features_of_its_score(studio, library):
    seen = []

    class Spy(recog.Scorer):
        name = "spy"

        def score(self, fits, scene):
            seen.extend(fits)
            return [fit.log_odds for fit in fits]

    picture, masks = studio.shoot([("teapot", studio.pose("teapot"))])
    recog.Recognizer(library, scorer=Spy()).find(scene_of(picture, masks, studio.camera))
    assert {fit.evidence for fit in seen} == {"photograph and mask"}
    for fit in seen:
        assert shipped_weights(fit.evidence).log_odds(fit.features) == pytest.approx(fit.log_odds)


def test_earlier_scenes_change_no_answer(studio, library):
    scenes = [scene_of(*studio.shoot([(name, studio.pose(name))]), studio.camera) for name in ("teapot", "chair")]
    used = recog.Recognizer(library)
    used.find(scenes[1])
    (first,), (second,) = used.find(scenes[0]), recog.Recognizer(library).find(scenes[0])
    assert first.score == second.score
    np.testing.assert_array_equal(first.pose.rotation, second.pose.rotation)
