"""Models made from silhouettes with known angles."""

import numpy as np
import pytest

import recog
from recog.geometry import rotation_angle, view_rotation

RING = [(20, azimuth, 0) for azimuth in range(0, 360, 15)]
DOME = [(elevation, azimuth + elevation, 0) for elevation in (0, 25, 50, 75) for azimuth in range(0, 360, 30)]


def posed(masks, angles):
    return recog.PosedViews("chair", tuple(masks), view_rotation(*np.transpose(angles)))


def build(views):
    return recog.Library.build([views], estimators=["phase"])


def test_one_turntable_ring_gives_poses_between_its_views_and_none_far_from_it(studio):
    recognizer = recog.Recognizer(build(posed([studio.shoot("chair", each, at=(170, 140))[0] for each in RING], RING)))
    for azimuth in (37, 142, 263):
        mask, pose = studio.shoot("chair", (20, azimuth, 40), radius=80)
        (found,) = recognizer.find(mask)
        assert rotation_angle(found.pose.rotation, pose.rotation) < 3
        assert found.pose.scale == pytest.approx(0.8, rel=0.03)  # the unit is a pixel of the first view
    assert recognizer.find(studio.shoot("chair", (75, 30, 0))[0]) == []
    assert recognizer.find(studio.shoot("teapot", (20, 30, 0))[0]) == []


def test_views_may_each_have_their_own_size_and_place(studio):
    random = np.random.default_rng(0)
    radii = [100, *random.uniform(85, 115, len(DOME) - 1)]
    masks = [studio.shoot("chair", a, r, random.uniform(125, 175, 2))[0] for a, r in zip(DOME, radii, strict=True)]
    mask, pose = studio.shoot("chair", (38, 100, -60), radius=120)
    (found,) = recog.Recognizer(build(posed(masks, DOME))).find(mask)
    assert rotation_angle(found.pose.rotation, pose.rotation) < 2
    assert found.pose.scale == pytest.approx(1.2, rel=0.03)
    assert found.pose.origin == pytest.approx([200, 150], abs=6)


def test_unusable_views_are_reported_and_the_others_keep_their_poses(studio, caplog):
    masks = [studio.shoot("chair", each)[0] for each in DOME]
    masks[0], masks[17] = np.zeros((1, 1), bool), studio.shoot("airliner", DOME[17])[0]
    library = build(posed(masks, DOME))
    assert "is left out: it shows no object" in caplog.text
    assert "is left out: it disagrees" in caplog.text
    assert library["chair"].info["pictures"] == len(DOME) - 2
    mask, pose = studio.shoot("chair", DOME[30])
    assert rotation_angle(recog.Recognizer(library).find(mask)[0].pose.rotation, pose.rotation) < 1


@pytest.mark.parametrize("count", [1, 2])
def test_very_few_views_still_know_themselves(studio, count):
    angles = [(20, 40, 0), (20, 130, 0)][:count]
    recognizer = recog.Recognizer(build(posed([studio.shoot("chair", each)[0] for each in angles], angles)))
    mask, pose = studio.shoot("chair", (20, 40, 70), radius=80)
    assert rotation_angle(recognizer.find(mask)[0].pose.rotation, pose.rotation) < 8


def test_views_that_all_show_nothing_are_refused():
    with pytest.raises(recog.InputError, match="no view shows an object"):
        build(posed([np.zeros((9, 9), bool)], RING[:1]))
