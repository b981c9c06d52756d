"""What holds of every point model and scene."""

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from recog import Library, Recognizer
from recog.geometry import view_rotation
from recog.points import parameter_ranges, preconditioner, unit_square, view_bases
from recog.testing.objects import random_cloud, reference_views
from recog.testing.strategies import point_clouds, point_models, rotations

CLOUDS = [random_cloud(name, 16, np.random.default_rng(seed)) for seed, name in enumerate("abc")]
SOURCES = [CLOUDS[0], reference_views(CLOUDS[1], 2), reference_views(CLOUDS[2], 3)]

affine_maps = arrays(float, (4, 2), elements=st.floats(-3, 3))
bases = point_models().map(lambda model: view_bases(model.aspects[0].points)[0])
seeds = st.integers(0, 2**32 - 1)


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer(Library.build(SOURCES))


@pytest.fixture(scope="module")
def reordered():
    """The same models under names that sort the other way."""
    return Recognizer(Library.build([attrs.evolve(s, name=name) for s, name in zip(SOURCES, "zyx", strict=True)]))


@st.composite
def cluttered_views(draw):
    """A noisy view, less two points, among four strays."""
    points, rng = draw(st.sampled_from(CLOUDS)).points, np.random.default_rng(draw(seeds))
    view = points @ view_rotation(*rng.uniform((-90, 0, 0), (90, 360, 360)))[:2].T * 100 / points.std()
    return np.r_[view[2:] + rng.normal(0, 0.3, (14, 2)), rng.uniform(view.min(0), view.max(0), (4, 2))]


def predicted(found):
    return np.array(list(found.points.values()))


@given(point_clouds(), affine_maps)
def test_any_affine_view_is_a_combination_of_two_reference_views(cloud, mapping):
    basis, _ = view_bases(reference_views(cloud, 2).aspects[0].points)
    view = cloud.points @ mapping[:3] + mapping[3]
    assert basis @ np.linalg.lstsq(basis, view, rcond=None)[0] == pytest.approx(view, abs=1e-7)


@given(point_clouds(), rotations())
def test_any_rigid_view_is_a_combination_of_three_with_x_and_y_apart(cloud, rotation):
    views = cloud.points @ view_rotation([0, 25, -20], [0, 30, 50], [0, 20, -35])[:, :2].swapaxes(1, 2)
    for basis, coordinate in zip(view_bases(views, "rigid"), rotation[:2] @ cloud.points.T + 5, strict=True):
        assert basis @ np.linalg.lstsq(basis, coordinate, rcond=None)[0] == pytest.approx(coordinate, abs=1e-7)


@given(bases, affine_maps, st.booleans())
def test_ranges_contain_the_parameters_of_every_valid_view(basis, mapping, preconditioned):
    view = basis @ mapping
    corner, side = unit_square(view)
    basis = basis @ preconditioner(basis) if preconditioned else basis
    parameters, (low, high) = np.linalg.lstsq(basis, (view - corner) / side, rcond=None)[0].T, parameter_ranges(basis).T
    assert np.all((low - 1e-6 <= parameters) & (parameters <= high + 1e-6))


@given(bases)
def test_preconditioning_keeps_the_space_of_views(basis):
    conditioned = basis @ preconditioner(basis)
    assert conditioned @ np.linalg.pinv(conditioned) == pytest.approx(basis @ np.linalg.pinv(basis), abs=1e-8)
    assert conditioned.T @ conditioned / len(basis) == pytest.approx(np.eye(4), abs=1e-8)


@given(cluttered_views(), st.floats(0, 2 * np.pi), st.floats(-3, 3), st.floats(-1000, 1000))
def test_results_follow_a_similarity_of_the_scene(recognizer, scene, angle, power, shift):
    turn = 10**power * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    (first,), (second,) = recognizer.find(scene), recognizer.find((scene + shift) @ turn)
    assert (second.model, second.matches) == (first.model, first.matches)
    assert second.score == pytest.approx(first.score)
    assert predicted(second) @ np.linalg.inv(turn) - shift == pytest.approx(predicted(first), abs=0.02)


@given(cluttered_views(), st.permutations(range(18)))
def test_the_order_of_points_changes_nothing(recognizer, scene, order):
    (first,), (second,) = recognizer.find(scene), recognizer.find(scene[order])
    assert (second.model, second.score, second.points) == (first.model, first.score, first.points)
    assert {name: order[row] for name, row in second.matches.items()} == first.matches


@given(cluttered_views())
def test_the_order_of_models_changes_nothing(recognizer, reordered, scene):
    (first,), (second,) = recognizer.find(scene), reordered.find(scene)
    assert ("abc".index(first.model), first.matches) == ("zyx".index(second.model), second.matches)
    assert predicted(second) == pytest.approx(predicted(first), abs=0.02)


@given(cluttered_views())
def test_rotations_are_proper(recognizer, scene):
    (found,) = recognizer.find(scene)
    poses = [each.pose for each in (found, *found.alternatives) if each.pose]
    assert bool(poses) == (found.model != "b")
    for pose in poses:
        assert pose.rotation @ pose.rotation.T == pytest.approx(np.eye(3), abs=1e-9)
        assert np.linalg.det(pose.rotation) == pytest.approx(1)
