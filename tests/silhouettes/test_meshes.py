"""Clean masks of meshes: names, poses and honest answers."""

import attrs
import numpy as np
import pytest
import trimesh

import recog
from recog.geometry import rotation_angle
from recog.silhouettes import mesh_of
from recog.synth import airliner, teapot, variants

CAMERA = recog.Camera(420, 430, 205, 140)
BENT = attrs.evolve(CAMERA, distortion=(-0.28, 0.08, 0.001, -0.002, 0.0))


@pytest.mark.parametrize("name", ["airliner", "fighter", "bracket", "chair", "crank", "teapot"])
@pytest.mark.parametrize("angles", [(30, 50, 20), (-48, -140, -100)])
def test_a_distant_view_gives_rotation_scale_and_box(studio, recognizer, name, angles):
    mask, pose = studio.shoot(name, angles)
    (found,) = recognizer.find(mask)
    assert (found.model, found.estimator, found.pose.translation) == (name, "phase", None)
    assert studio.degrees_off(found, pose) < 1.5
    assert found.pose.scale == pytest.approx(pose.scale, rel=0.015)
    pixels = pose.project(studio.meshes[name].vertices)
    assert found.box == pytest.approx([*pixels.min(0), *np.ptp(pixels, axis=0)], abs=2)
    assert found.score > 0.95
    assert found.visible > 0.97


@pytest.mark.parametrize("camera", [CAMERA, BENT])
@pytest.mark.parametrize(("at", "radius"), [((200, 150), 130), ((310, 90), 70)])
def test_a_camera_gives_the_full_pose_and_settles_the_mirror_twin(studio, recognizer, camera, at, radius):
    mask, pose = studio.shoot("airliner", radius=radius, at=at, camera=camera)
    (found,) = recognizer.find(mask, camera)
    assert rotation_angle(found.pose.rotation, pose.rotation) < 1
    assert np.linalg.norm(found.pose.translation - pose.translation) < 0.01 * np.linalg.norm(pose.translation)
    assert (found.pose.scale, found.alternatives) == (None, ())


def test_the_mirror_twin_is_the_first_alternative_and_draws_the_same_mask(studio, recognizer):
    mask, _ = studio.shoot("fighter")
    (found,) = recognizer.find(mask)
    twin = found.alternatives[0]
    assert rotation_angle(found.pose.rotation, twin.pose.rotation) > 30
    assert studio.overlap(studio.meshes["fighter"], twin, mask) > 0.97


def test_look_alikes_are_told_apart_and_an_unknown_one_is_turned_down(studio):
    *known, stranger = variants(airliner, 4, seed=3)
    library = recog.Library.build(known, estimators=["phase"])
    recognizer = recog.Recognizer(library, explain=True)
    assert [recognizer.find(studio.shoot(mesh)[0])[0].model for mesh in known] == [mesh.name for mesh in known]
    result = recognizer.result(studio.shoot(stranger)[0])
    assert result.detections == ()
    assert "under 0.5" in result.rejected[0].reason
    assert len(result.steps) > 1


def test_an_unknown_object_has_a_best_guess(studio, library):
    mask, _ = studio.shoot(teapot(belly=26, height=60, spout=36), (10, 80, 0))
    assert recog.Recognizer(library).find(mask) == []
    (guess,) = recog.Recognizer(library, min_score=0).find(mask)
    assert guess.model == "teapot"
    assert guess.score < 0.5


def test_without_refinement_the_pose_is_a_stored_view(studio, library):
    mask, pose = studio.shoot("crank")
    (found,) = recog.Recognizer(library, refine=False).find(mask)
    assert 0.5 < studio.degrees_off(found, pose) < 10
    assert (library["crank"].arrays["rotations"][:, 2] @ found.pose.rotation[2]).max() == pytest.approx(1, abs=1e-6)


def solid(name, shape):
    return recog.Mesh(name, np.array(shape.vertices), np.array(shape.faces))


PLATE = np.array([[0, 0, 0], [4, 0, 0], [4, 1, 0], [1, 1, 0], [1, 3, 0], [0, 3, 0]], float)
PLAIN = [
    recog.Mesh("plate", PLATE, np.array([[0, 1, 2], [0, 2, 3], [0, 3, 4], [0, 4, 5]])),
    solid("ball", trimesh.creation.icosphere(4)),
    solid("cylinder", trimesh.creation.cylinder(1, 3, sections=96)),
    solid("cube", trimesh.creation.box().apply_scale(0.002).apply_translation([0.03, -0.02, 0.01])),
]


@pytest.mark.parametrize("camera", [None, CAMERA])
def test_plain_and_off_centre_solids_project_onto_their_masks(studio, camera):
    recognizer = recog.Recognizer(recog.Library.build(PLAIN, estimators=["phase"]))
    for mesh in PLAIN:
        mask, _ = studio.shoot(mesh, camera=camera)
        (found,) = recognizer.find(mask, camera)
        assert mesh.name in [each.model for each in (found, *found.alternatives)]
        assert studio.overlap(next(each for each in PLAIN if each.name == found.model), found, mask, camera) > 0.985


def test_a_fine_mesh_is_stored_simplified_with_the_same_outline(studio):
    mesh = solid("ring", trimesh.creation.torus(3, 1, 200, 100))
    stored = mesh_of(recog.Library.build([mesh], estimators=["phase"])["ring"])
    assert len(stored.faces) < len(mesh.faces) / 3
    mask, pose = studio.shoot(mesh)
    assert studio.overlap(stored, recog.Detection("ring", 1, pose=pose), mask) > 0.995


@pytest.mark.parametrize("vertices", [[[0, 0, 0], [1, 1, 1], [2, 2, 2]], [[1, 2, 3]] * 3])
def test_a_mesh_without_area_is_refused(vertices):
    with pytest.raises(recog.InputError, match="wire"):
        recog.Library.build([recog.Mesh("wire", np.array(vertices, float), np.array([[0, 1, 2]]))])


def test_a_large_picture_gives_the_same_pose(studio, recognizer):
    mask, pose = studio.shoot("chair", radius=1100, at=(1500, 1200), size=(3000, 2400))
    (found,) = recognizer.find(mask)
    assert studio.degrees_off(found, pose) < 0.5


def test_real_aircraft_are_named_and_posed(studio, data):
    paths = [data / "aircraft" / f"{name}.ply" for name in ("a320", "b767", "f15", "f18", "mig29")]
    library = recog.Library.build(paths, estimators=["phase"])
    recognizer, random = recog.Recognizer(library), np.random.default_rng(0)
    for name in library.names * 8:
        mask, pose = studio.shoot(mesh_of(library[name]), random.uniform(-80, 80, 3) * (1, 2, 2), 70, camera=CAMERA)
        (found,) = recognizer.find(mask, CAMERA)
        assert (found.model, studio.degrees_off(found, pose) < 3) == (name, True)


def test_a_mesh_of_two_bodies_far_apart_is_one_object(studio):
    pot, crank = studio.meshes["teapot"], studio.meshes["crank"]
    faces = np.vstack([pot.faces, crank.faces + len(pot.vertices)])
    pair = recog.Mesh("pair", np.vstack([pot.vertices, crank.vertices * 0.6 + [0, 260, 0]]), faces)
    mask, pose = studio.shoot(pair, (30, 10, 0), 190)
    (found,) = recog.Recognizer(recog.Library.build([pair], estimators=["phase"])).find(mask)
    assert studio.degrees_off(found, pose) < 1


@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        (recog.Camera(200, 200, 200, 150, (-0.4, 0, 0, 0)), "cannot be undone"),
        (recog.Camera(8, 8, 200, 150), "in pixels"),
    ],
)
def test_a_camera_that_cannot_have_taken_the_picture_is_an_error(studio, recognizer, camera, cause):
    with pytest.raises(recog.InputError, match=cause):
        recognizer.find(studio.shoot("teapot", radius=140, at=(260, 150))[0], camera)


@pytest.mark.parametrize("wild", [[[1, 0, 0, 1e7], [0, 1, 0, 0]], [[1e9, 0, 0, 0], [0, 1e9, 0, 0]], [[1, 0, 0, 0]] * 2])
def test_an_estimators_wild_poses_find_nothing(studio, library, wild):
    class Wild(recog.Estimator):
        name, serves = "wild", "silhouettes"

        def estimate_one(self, candidates, row):
            return np.array(wild, float)

    assert recog.Recognizer(library, [Wild()], min_score=0).find(studio.shoot("chair")[0], CAMERA) == []


def test_among_many_models_more_views_are_tried_before_fragments(studio, library, monkeypatch):
    monkeypatch.setattr("recog.silhouettes.schedule._MANY_MODELS", 2)
    mask, _ = studio.shoot("teapot")
    mask[:, :165] = False
    result = recog.Recognizer(library, explain=True).result(mask)
    assert [step.split("'")[1] for step in result.steps[:4]] == ["whole", "whole", "whole", "parts"]
    assert [found.model for found in result.detections] == ["teapot"]
