"""Crops beside renderings, which scorers compare."""

import attrs
import numpy as np
import pytest

import recog
from recog import rendered_crop
from recog.geometry import silhouette

ORANGE, GREY = (230, 120, 30), 127


def flat(studio, pose, camera):
    """A scene in which the bracket is plain orange on black."""
    mask = silhouette(studio.meshes["bracket"], pose, studio.size, camera)
    return recog.Scene(photograph=mask[..., None] * np.uint8(ORANGE), camera=camera)


@pytest.mark.parametrize("is_afar", [False, True])
@pytest.mark.parametrize("at", [(200, 150), (10, 290)])
def test_the_rendering_lies_on_the_object_and_takes_its_colour(studio, library, is_afar, at):
    camera = None if is_afar else studio.camera
    pose = studio.pose("bracket", at=at, camera=camera)
    crop, rendering, cover = rendered_crop(library["bracket"], pose, flat(studio, pose, camera), 112)
    shown = (crop[..., 0] > 115) & (crop != GREY).any(2)
    assert (shown & (cover > 0.5)).sum() > 0.95 * (shown | (cover > 0.5)).sum()
    assert np.median(rendering[cover == 1], axis=0) == pytest.approx(ORANGE, rel=0.25)
    assert (rendering[0, 0] == GREY).all()


def test_a_model_keeps_its_own_colour_in_a_grey_photograph(studio):
    model = recog.Library.build([studio.painted("bracket", (40, 90, 210))])["bracket"]
    scene = recog.Scene(photograph=np.full((300, 400), 50, np.uint8), camera=studio.camera)
    crop, rendering, cover = rendered_crop(model, studio.pose("bracket"), scene, 56)
    assert (crop == 50).all()
    assert np.median(rendering[cover == 1], axis=0) == pytest.approx((40, 90, 210), rel=0.08)


def test_what_is_not_in_a_photograph_has_no_crop(studio, library):
    scene = flat(studio, pose := studio.pose("bracket"), studio.camera)
    for where, within in (
        (pose, attrs.evolve(scene, photograph=None)),
        (pose, attrs.evolve(scene, camera=None)),
        (studio.pose("bracket", at=(900, 150)), scene),
        (attrs.evolve(pose, translation=-pose.translation), scene),
    ):
        assert rendered_crop(library["bracket"], where, within, 56) is None
