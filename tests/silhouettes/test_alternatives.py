"""Models with one outline, symmetric models, and nearly symmetric ones."""

import numpy as np
import pytest

import recog
from recog.geometry import rotation_angle
from recog.synth.solids import assemble, block, ring, turned

CAMERA = recog.Camera(600, 600, 200, 150)


def sleeve(length, bore=5):
    return turned([(10, 0), (10, length), (bore, length), (bore, 0)], ring(64), hollow=True)


def recognizer_of(*meshes):
    return recog.Recognizer(recog.Library.build(meshes, estimators=["phase"]))


@pytest.fixture(scope="module")
def rings():
    meshes = [assemble(name, sleeve(length)) for name, length in (("washer", 1), ("spacer", 8), ("bush", 16))]
    return meshes, recognizer_of(*meshes)


@pytest.mark.parametrize("radius", [50, 83, 120])
@pytest.mark.parametrize("shown", range(3))
def test_every_model_that_fits_comes_before_further_poses(studio, rings, shown, radius):
    meshes, recognizer = rings
    (found,) = recognizer.find(studio.shoot(meshes[shown], (90, 0, 0), radius)[0])
    assert {each.model for each in (found, *found.alternatives[:2])} == {"washer", "spacer", "bush"}


@pytest.mark.parametrize("solid", [sleeve(30), block((0, 0, 0), (10, 20, 35))], ids=["sleeve", "box"])
def test_poses_that_are_equal_by_symmetry_are_not_repeated(studio, solid):
    mesh = assemble("part", solid)
    (found,) = recognizer_of(mesh).find(studio.shoot(mesh, camera=CAMERA)[0], CAMERA)
    assert found.alternatives == ()


def test_a_turn_that_the_outline_cannot_show_is_offered_all_round(studio):
    cup = assemble("cup", sleeve(24, 9), turned([(10, 0), (10, 1)], ring(64)), block((2, -1, 1), (9.5, 1, 20)))
    recognizer = recognizer_of(cup)
    for azimuth in np.arange(5) * 67:
        mask, pose = studio.shoot(cup, (35, azimuth, 20), camera=CAMERA)
        (found,) = recognizer.find(mask, CAMERA)
        assert min(rotation_angle(each.pose.rotation, pose.rotation) for each in (found, *found.alternatives)) < 12
