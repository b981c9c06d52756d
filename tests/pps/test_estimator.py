import attrs
import numpy as np
import pytest

from recog import InputError, Library, Pose, PosedViews, Recognizer
from recog.geometry import rotation_angle, silhouette, view_rotation
from recog.registry import Registry, propose
from recog.synth import Conditions, synthesize
from recog.testing.objects import random_mesh, ring_of_views
from recog.testing.recording import candidates_in
from recog_plugins.phase import Phase
from recog_plugins.pps import PPS

MESH = random_mesh("part", np.random.default_rng(0))


@pytest.fixture(scope="module")
def library():
    return Library.build(MESH)


def picture(rotation):
    return silhouette(MESH, Pose(rotation, scale=100, origin=np.array([220, 220])), (440, 440))


def unrefined(library, estimator, masks):
    recognizer = Recognizer(library, estimator, refine=False, min_score=0)
    return [recognizer.find(mask)[0].pose for mask in masks]


def test_its_own_poses_are_nearer_the_truth_than_the_stored_views(library):
    samples = list(synthesize(MESH, 60, 0, Conditions(size=(320, 320), extent=(0.7, 0.9))))
    truths, errors = [sample.truth.detections[0].pose for sample in samples], {}
    for name in ("phase", "pps", "pps:alpha=0.5"):
        pairs = zip(unrefined(library, name, [sample.data for sample in samples]), truths, strict=True)
        errors[name] = np.median(
            [
                (
                    rotation_angle(pose.rotation, truth.rotation),
                    np.abs(pose.project(MESH.vertices) - truth.project(MESH.vertices)).max(),
                )
                for pose, truth in pairs
            ],
            axis=0,
        )
    assert (errors["pps"] < 0.75 * errors["phase"]).all()
    assert (errors["pps:alpha=0.5"] < 0.9 * errors["phase"]).all()


def test_poses_vary_smoothly_between_nodes(library):
    masks = [picture(rotation) for rotation in view_rotation(25, np.arange(20, 50, 0.5))]
    steps = {}
    for name in ("phase", "pps"):
        forward = np.array([pose.rotation[2] for pose in unrefined(library, name, masks)])
        steps[name] = np.degrees(np.linalg.norm(np.diff(forward, axis=0), axis=1))
    assert np.median(steps["phase"]) < 1e-3
    assert np.median(steps["pps"]) > 0.2
    assert steps["pps"].max() < 0.6 * steps["phase"].max()


def test_it_improves_on_the_stored_views_of_a_turntable_too():
    ring, truths = Library.build(ring_of_views(MESH, 24)), view_rotation(20, np.arange(5, 360, 15))
    masks, errors = [picture(truth) for truth in truths], {}
    for name in ("phase", "pps"):
        rotations = np.array([pose.rotation for pose in unrefined(ring, name, masks)])
        errors[name] = rotation_angle(rotations, truths).mean()
    assert errors["pps"] < 0.9 * errors["phase"]


@pytest.mark.parametrize("angles", [[(0, 0)], [(0, 0), (0, 180)], [(90, 0), (90, 40), (0, 0), (0, 90)]])
def test_a_handful_of_views_gives_those_views(angles):
    rotations = view_rotation(*np.transpose(angles))
    masks = tuple(map(picture, rotations))
    [pose] = unrefined(Library.build(PosedViews("few", masks, rotations)), "pps", masks[:1])
    assert rotation_angle(pose.rotation, rotations[0]) < 2


def test_each_candidate_stays_in_its_mode_whatever_the_scene(library):
    [candidates, *_] = candidates_in(library, "silhouettes", [picture(view_rotation(10, 70))])
    unlike = attrs.evolve(candidates, moments=10 * candidates.moments[::-1])
    axes = propose(PPS(), unlike).projection[:, :, :3]
    forward = np.cross(axes[:, 0], axes[:, 1]) / np.sum(axes[:, 0] ** 2, 1)[:, None]
    assert np.einsum("...i,...i", forward, candidates.rotation[:, 2]).min() > np.cos(np.radians(30))


def test_a_fragment_keeps_its_view(library):
    [candidates, *_] = candidates_in(library, "silhouettes", [picture(view_rotation(10, 70))])
    fragments = attrs.evolve(candidates, whole=False)
    assert propose(PPS(), fragments).projection == pytest.approx(propose(Phase(), fragments).projection)


def test_it_stores_little(library):
    assert sum(array.nbytes for array in PPS().learn(library["part"]).values()) < 40_000


@pytest.mark.parametrize("option", ["alpha=0", "alpha=25", "alpha=nan", "bases=0", "bases=100000", "iterations=-1"])
def test_options_out_of_range_are_refused(option):
    with pytest.raises(InputError, match=option.partition("=")[0]):
        Registry.discover().estimator(f"pps:{option}")
