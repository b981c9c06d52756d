"""What must, and must not, change the answer for a silhouette."""

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recog import Library, Mesh, Recognizer
from recog.geometry import rotation_angle, silhouette, view_rotation
from recog.io import Reading, result_line
from recog.testing.objects import random_mesh
from recog.testing.strategies import cameras, scenes

MESHES = [random_mesh(name, np.random.default_rng(seed)) for seed, name in enumerate("abc")]
# Two runs that start from different pixels agree to about the accuracy of a pose.
DEGREES, PIXELS = 2, 1.5
REFINEMENT_NOISE = 0.05  # of a score: other candidates start a pose elsewhere, and it ends a little elsewhere too


def samples(camera=None, **spoiled):
    return st.sampled_from(MESHES).flatmap(lambda mesh: scenes(mesh, camera, **spoiled))


any_samples = (st.none() | cameras()).flatmap(lambda camera: samples(camera, noise=1, occlusion=0.3, clutter=3))


@pytest.fixture(scope="module")
def library():
    return Library.build(MESHES)


@pytest.fixture(scope="module", params=["phase", "pps"])
def recognizer(library, request):
    return Recognizer(library, request.param, min_score=0)


@pytest.fixture(scope="module")
def reopened(library, tmp_path_factory):
    library.save(path := tmp_path_factory.mktemp("invariants") / "saved.recog")
    return Library.open(path)


@pytest.fixture(scope="module")
def renamed():
    """Models are stored in the order of their names, so only other names change that order."""
    return Library.build([attrs.evolve(mesh, name=name) for mesh, name in zip(MESHES, "zyx", strict=True)])


@pytest.fixture(scope="module")
def extended():
    """With each mesh in another size too, and a look-alike."""
    large = [Mesh(f"large {mesh.name}", 2 * mesh.vertices, mesh.faces) for mesh in MESHES]
    return Library.build([*MESHES, *large, Mesh("long a", MESHES[0].vertices * (1.06, 1, 1), MESHES[0].faces)])


def line(recognizer, sample):
    return result_line(attrs.evolve(recognizer.result(sample.scene), seconds=None))


def corners(detection):
    return detection.pose.project(MESHES["abc".index(detection.model)].vertices)


@given(samples(), st.integers(0, 300), st.integers(0, 300))
def test_a_shift_moves_the_origin_and_nothing_else(recognizer, sample, x, y):
    before, after = (recognizer.find(mask)[0] for mask in (sample.data, np.pad(sample.data, ((y, 9), (x, 5)))))
    assert (after.model, after.score) == (before.model, pytest.approx(before.score, abs=0.01))
    assert corners(after) - (x, y) == pytest.approx(corners(before), abs=0.1)


@given(samples(), st.floats(-180, 180), st.floats(0.8, 2))
def test_results_follow_a_similarity(recognizer, sample, roll, zoom):
    [truth] = sample.truth.detections
    turn = view_rotation(0, 0, roll) @ view_rotation(0, 0).T
    linear = zoom * turn[:2, :2]
    shift = 400 - linear @ (160, 120)
    pose = attrs.evolve(
        truth.pose,
        rotation=turn @ truth.pose.rotation,
        scale=zoom * truth.pose.scale,
        origin=linear @ truth.pose.origin + shift,
    )
    before = recognizer.find(sample.data)[0]
    after = recognizer.find(silhouette(MESHES["abc".index(truth.model)], pose, (800, 800)))[0]
    assert after.model == before.model == truth.model
    assert rotation_angle(after.pose.rotation, turn @ before.pose.rotation) < DEGREES
    assert corners(after) == pytest.approx(corners(before) @ linear.T + shift, abs=PIXELS * zoom)


@given(samples(noise=0.5), st.integers(1, 80), st.sampled_from([0, 90, 255]))
def test_a_border_or_margin_changes_no_answer(recognizer, sample, width, value):
    mask = sample.data * np.uint8(255)
    before, after = (recognizer.find(each)[0] for each in (mask, np.pad(mask, width, constant_values=value)))
    assert (after.model, after.score) == (before.model, pytest.approx(before.score, abs=0.01))
    assert corners(after) - width == pytest.approx(corners(before), abs=0.1)


@given(any_samples, st.booleans())
def test_adding_a_model_never_raises_anothers_score(library, extended, sample, rough):
    def scores(models):
        result = Recognizer(models, min_score=0, explain=True, reading=Reading(rough_masks=rough)).result(sample.scene)
        tried = [*result.detections, *(trial.detection for trial in result.rejected)]
        tried += [other for each in tried for other in each.alternatives]
        return np.array([max((each.score for each in tried if each.model == name), default=0) for name in "abc"])

    assert (scores(extended) <= scores(library) + REFINEMENT_NOISE).all()


@given(samples(noise=0.5))
def test_whatever_fits_as_well_as_the_answer_is_among_its_alternatives(extended, sample):
    found = Recognizer(extended, min_score=0).find(sample.scene)[0]
    offered = [each.model for each in (found, *found.alternatives)]
    name = sample.truth.detections[0].model
    assert {name, f"large {name}"} <= set(offered)
    assert len(set(offered[: len(set(offered))])) == len(set(offered))


def test_the_order_in_which_models_are_given_changes_no_byte(library):
    assert Library.build(MESHES[::-1]).fingerprint == library.fingerprint


@given(samples(noise=0.5))
def test_the_order_in_which_models_are_stored_changes_nothing(library, renamed, sample):
    before, after = (Recognizer(each, min_score=0).find(sample.scene)[0] for each in (library, renamed))
    assert "zyx".index(after.model) == "abc".index(before.model)
    assert after.score == pytest.approx(before.score, abs=0.01)
    assert rotation_angle(after.pose.rotation, before.pose.rotation) < 0.1


@settings(max_examples=8)
@given(st.floats(-4, 4), st.tuples(*[st.floats(-1000, 1000)] * 3), st.none() | cameras(), st.data())
def test_a_mesh_s_unit_and_origin_change_only_the_coordinates(library, exponent, origin, camera, data):
    mesh = MESHES[0]
    moved = Mesh(mesh.name, (mesh.vertices - origin) * 10**exponent, mesh.faces)
    scene = data.draw(scenes(mesh, camera)).scene
    before, after = (Recognizer(each, models=["a"]).find(scene)[0] for each in (library, Library.build(moved)))
    assert rotation_angle(after.pose.rotation, before.pose.rotation) < 0.2
    assert after.pose.project(moved.vertices, camera) == pytest.approx(
        before.pose.project(mesh.vertices, camera), abs=0.2
    )


@given(any_samples, st.booleans())
def test_rotations_are_proper_and_scores_are_shares(library, recognizer, sample, refine):
    found = Recognizer(library, recognizer.estimators, min_score=0, refine=refine).find(sample.scene)
    assert found
    for each in (*found, *(other for detection in found for other in detection.alternatives)):
        assert each.pose.rotation @ each.pose.rotation.T == pytest.approx(np.eye(3), abs=1e-6)
        assert np.linalg.det(each.pose.rotation) == pytest.approx(1)
        assert (each.pose.scale if sample.camera is None else each.pose.translation[2]) > 0
        assert 0 <= each.score <= 1


@settings(max_examples=12)
@given(any_samples)
def test_saving_and_opening_changes_nothing(recognizer, reopened, sample):
    assert line(Recognizer(reopened, recognizer.estimators, min_score=0), sample) == line(recognizer, sample)


@settings(max_examples=8)
@given(any_samples, any_samples)
def test_the_same_scene_gives_the_same_line_whatever_came_between(recognizer, sample, other):
    first = line(recognizer, sample)
    recognizer.find(other.scene)
    assert line(recognizer, sample) == first
