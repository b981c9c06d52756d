import attrs
import numpy as np
import pytest

from recog.geometry.bounds import bounding_ball
from recog.io import checked
from recog.synth.objects import as_built, random_object
from recog.synth.solids import extruded, ring
from recog.synth.toys import toy


def volume(vertices, faces):
    return np.linalg.det(vertices[faces]).sum() / 6


def test_random_objects_are_small_valid_meshes_and_about_half_have_colours():
    meshes = [checked(random_object("thing", np.random.default_rng(seed))) for seed in range(60)]
    assert max(len(mesh.faces) for mesh in meshes) <= 6000
    assert [bounding_ball(mesh.vertices)[1] for mesh in meshes] == pytest.approx([1] * 60)
    assert 20 <= sum(mesh.colours is not None for mesh in meshes) <= 40
    assert np.array_equal(checked(random_object("thing", np.random.default_rng(7))).vertices, meshes[7].vertices)


def test_a_toy_is_closed_and_wound_outward():
    for seed in range(5):
        [(vertices, faces)] = toy(np.random.default_rng(seed))
        assert volume(vertices + 10, faces) == pytest.approx(volume(vertices, faces))
        assert volume(vertices, faces) > 0.05


def test_an_extrusion_has_the_volume_of_its_outline_less_its_holes():
    assert volume(*extruded([2 * ring(4), ring(4)[::-1]], 1, 4)) == pytest.approx(3 * (8 - 2))


def test_the_thing_as_built_is_a_little_off_in_shape_and_colour():
    rng = np.random.default_rng(0)
    model = random_object("thing", rng)
    model = attrs.evolve(
        model, vertices=50 * model.vertices + 300, colours=np.full(model.vertices.shape, 120, np.uint8)
    )
    for _ in range(10):
        real = as_built(model, rng)
        assert 0.1 < np.linalg.norm(real.vertices - model.vertices, axis=1).max() <= 1.5
        assert real.vertices.mean(0) == pytest.approx(model.vertices.mean(0))
        assert 0 < np.abs(real.colours - 120.0).max() < 70
