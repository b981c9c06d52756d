"""Starting from a given pose."""

import numpy as np
import pytest

import recog
from recog.geometry import silhouette
from recog.io import as_scene


def scenes(studio, name, pose, **options):
    picture, masks = studio.shoot([(name, pose)], **options)
    return {
        "mask": as_scene(masks[0], studio.camera),
        "photograph": as_scene(picture, studio.camera),
        "both": as_scene(picture, studio.camera, masks=masks),
    }


@pytest.mark.parametrize("name", ["teapot", "bracket"])
@pytest.mark.parametrize("kind", ["mask", "photograph", "both"])
def test_a_rough_pose_becomes_exact(studio, recognizer, name, kind):
    pose = studio.pose(name)
    start = recog.Detection(name, pose=studio.nudged(name, pose))
    assert studio.pixels_off(start, pose) > 8
    (found,) = recognizer.refine(scenes(studio, name, pose)[kind], start)
    assert found.model == name
    assert studio.pixels_off(found, pose) < 2


@pytest.mark.parametrize("kind", ["mask", "photograph", "both"])
def test_a_pose_that_the_scene_does_not_bear_out_is_gone(studio, recognizer, kind):
    scene = scenes(studio, "teapot", studio.pose("teapot", at=(100, 150)))[kind]
    elsewhere = recog.Detection("teapot", pose=studio.pose("teapot", at=(310, 150)))
    another = recog.Detection("chair", pose=studio.pose("chair", at=(100, 150)))
    assert recognizer.refine(scene, [elsewhere, another]) == []


def test_only_the_objects_given_are_reported(studio, recognizer):
    placed = [("teapot", studio.pose("teapot", at=(110, 150))), ("bracket", studio.pose("bracket", at=(290, 150)))]
    _, masks = studio.shoot(placed)
    start = recog.Detection("bracket", pose=studio.nudged(*placed[1]))
    for scene, instance in (masks[0] | masks[1], 0), (masks[0] + 2 * masks[1].astype(np.uint8), 1):
        assert [(each.model, each.instance) for each in recognizer.refine(scene, start, studio.camera)] == [
            ("bracket", instance)
        ]


def test_a_start_chooses_between_mirror_twins(studio, recognizer):
    mask = silhouette(studio.meshes["chair"], studio.pose("chair", camera=None), studio.size)
    (found,) = recognizer.find(mask)
    for start in found, found.alternatives[0]:
        assert studio.pixels_off(recognizer.refine(mask, start)[0], start.pose, None) < 1


def test_a_pose_that_draws_no_picture_is_refused(studio, recognizer):
    pose, mask = studio.pose("teapot"), np.pad(np.ones((100, 200), bool), 100)
    with pytest.raises(recog.InputError, match="behind the camera"):
        recognizer.refine(
            mask, recog.Detection("teapot", pose=recog.Pose(pose.rotation, -pose.translation)), studio.camera
        )
    with pytest.raises(recog.InputError, match="scale"):
        recognizer.refine(mask, recog.Detection("teapot", pose=pose))
