"""Starts, targets, priors and EXIF cameras, with the built-in representations."""

import copy
import csv
import json
from pathlib import Path

import attrs
import numpy as np
import pytest
from PIL import ExifTags, Image

import recog
from recog.geometry import rotation_angle, silhouette, view_rotation
from recog.io import Reading, as_scene, parse_result, result_line
from recog.synth import crank

CAMERA = recog.Camera(600, 600, 159.5, 119.5)
POSE = recog.Pose(view_rotation(25, 40, 70), (5, -8, 700))
CLOUD = recog.PointCloud("cloud", np.random.default_rng(0).uniform(-80, 80, (14, 3)))
START = {"model": "cloud", "rotation": view_rotation(27, 38, 71).round(2).tolist(), "translation": [6, -7, 710]}


@pytest.fixture(scope="module")
def meshes():
    return recog.Library.build(attrs.evolve(crank(), name="obj_000005"))


@pytest.fixture(scope="module")
def points():
    return recog.Library.build(CLOUD)


@pytest.fixture
def refining(points, cli, tmp_path, monkeypatch):
    """Runs `find` on two lists of points, from the given lines of an initial file in another folder."""
    monkeypatch.chdir(tmp_path)
    points.save("library")
    Path("run/scenes").mkdir(parents=True)
    Path("camera.json").write_text(json.dumps({"cam_K": CAMERA.matrix.ravel().tolist()}))
    for name in "ab":
        np.savetxt(f"run/scenes/{name}.csv", POSE.project(CLOUD.points, CAMERA), delimiter=",")

    def run(*lines):
        Path("run/initial.jsonl").write_text("\n".join(map(json.dumps, lines)))
        return cli("find", "library", "run/scenes", "--camera", "camera.json", "--initial", "run/initial.jsonl")

    return run


@pytest.mark.parametrize("name", ["run/scenes/a.csv", "scenes/a.csv", ".\\scenes\\a.csv", "{}/run/scenes/a.csv"])
def test_only_the_scene_that_a_line_names_is_refined(refining, tmp_path, name):
    status, output, _ = refining({"scene": name.format(tmp_path), "detections": [START]})
    first, second = map(parse_result, output.splitlines())
    assert (status, second.detections, second.reason) == (0, (), "no initial pose is given for this scene")
    assert rotation_angle(first.detections[0].pose.rotation, POSE.rotation) < 0.01


@pytest.mark.parametrize(
    ("scene", "change", "cause"),
    [
        ("other.csv", {}, "no line is for any of the scenes"),
        ("scenes/a.csv", {"model": "clod"}, "no model named 'clod'"),
        ("scenes/a.csv", {"rotation": None}, "the start for cloud: has no pose"),
        ("scenes/a.csv", {"rotation": np.diag([1, 1, -1]).tolist()}, "is not a rotation"),
        ("scenes/a.csv", {"rotation": (2 * np.eye(3)).tolist()}, "is not a rotation"),
        ("scenes/a.csv", {"translation": [0, None, 1]}, "translation has a value that is not a finite number"),
    ],
)
def test_a_bad_initial_file_is_refused(refining, scene, change, cause):
    status, output, messages = refining({"scene": scene, "detections": [START | change]})
    assert (status, output) == (2, "")
    assert messages.startswith("recog: run/initial.jsonl: ")
    assert cause in messages


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        (recog.Detection("clod", pose=POSE), "did you mean 'cloud'"),
        (recog.Detection("cloud"), "has no pose"),
        (recog.Detection("cloud", pose=attrs.evolve(POSE, rotation=np.full((3, 3), np.nan))), "not a finite number"),
        (recog.Detection("cloud", pose=attrs.evolve(POSE, rotation=np.eye(4))), r"shape \(3, 3\)"),
        (recog.Detection("cloud", pose=recog.Pose(np.eye(3), scale=-1, origin=(0, 0))), "positive"),
        (POSE, "given as Detection"),
    ],
)
def test_refine_refuses_a_bad_start(points, start, cause):
    with pytest.raises(recog.InputError, match=cause):
        recog.Recognizer(points).refine(POSE.project(CLOUD.points, CAMERA), start, CAMERA)


def test_a_rounded_rotation_and_a_column_translation_are_mended():
    rough = recog.Pose(POSE.rotation.round(2), POSE.translation[:, None])
    (start,) = as_scene(recog.Scene(initial=(recog.Detection("cloud", pose=rough),))).initial
    np.testing.assert_allclose(start.pose.rotation @ start.pose.rotation.T, np.eye(3), atol=1e-12)
    assert (rotation_angle(start.pose.rotation, POSE.rotation) < 0.5, start.pose.translation.shape) == (True, (3,))


@pytest.mark.parametrize("explain", [False, True])
def test_a_prior_that_pruned_the_answer_is_the_reason(meshes, explain):
    mask = silhouette(crank(), POSE, (320, 240), CAMERA)
    result = recog.Recognizer(meshes, distance=(0.3, 1.6), explain=explain).result(mask, CAMERA)
    assert result.reason.endswith("for obj_000005, but it is outside --distance")
    assert ["distance" in trial.reason for trial in result.rejected[:1]] == [True] * explain


def test_one_command_gives_a_bop_file_that_evaluate_scores(meshes, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    meshes.save("library")
    (scene := Path("test/000002/rgb")).mkdir(parents=True)
    true = {"obj_id": 5, "cam_R_m2c": POSE.rotation.ravel().tolist(), "cam_t_m2c": POSE.translation.tolist()}
    for name, value in (("camera", {"cam_K": CAMERA.matrix.ravel().tolist()}), ("gt", [true])):
        (scene.parent / f"scene_{name}.json").write_text(json.dumps(dict.fromkeys("123", value)))
    for image in (1, 2, 3):
        Image.fromarray(silhouette(crank(), POSE, (320, 240), CAMERA) & (image != 3)).save(scene / f"00000{image}.png")
    targets = [{"scene_id": 2, "im_id": image, "obj_id": 5, "inst_count": 1} for image in (2, 3)]
    Path("targets.json").write_text(json.dumps(targets))
    assert cli("find", "library", "test", "--targets", "targets.json", "--format", "bop", "-o", "out.csv")[0] == 0
    assert [row[:3] for row in csv.reader(Path("out.csv").read_text().splitlines()[1:])] == [["2", "2", "5"]]
    figures = json.loads(
        cli("evaluate", "test", "out.csv", "--targets", "targets.json", "--library", "library", "--json")[1]
    )
    assert (figures["objects"], figures["mssd_recall"], figures["mspd_recall"]) == (2, 0.5, 0.5)
    again = list(map(parse_result, cli("find", "library", "test", "--initial", "out.csv")[1].splitlines()))
    assert [len(result.detections) for result in again] == [0, 1, 0]


def tagged(path, pixels):
    """A picture from a camera of 600 pixels' focal length."""
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.FocalLengthIn35mmFilm: 65}
    Image.fromarray(pixels).save(path, exif=exif, quality=95)
    return path


@pytest.fixture
def photograph(tmp_path):
    mask = silhouette(crank(), POSE, (320, 240), CAMERA)
    shaded = np.where(mask, 20, 225) + np.random.default_rng(0).integers(0, 12, mask.shape) + np.arange(320) // 20
    return tagged(tmp_path / "photograph.jpg", shaded.astype(np.uint8))


def test_an_exif_focal_length_serves_for_meshes_and_the_result_says_so(meshes, photograph):
    result = recog.Recognizer(meshes, reading=Reading(kind="photograph"), min_score=0).result(photograph)
    assert parse_result(result_line(result)).exif_camera.fx == pytest.approx(600, rel=0.005)
    np.testing.assert_allclose(result.detections[0].pose.translation, POSE.translation, atol=20)


def test_a_label_limits_the_search_of_a_whole_photograph(meshes, photograph):
    library = copy.copy(meshes)
    library.add(CLOUD)
    for label, expected in (("obj_000005", ["obj_000005"]), ("cloud", [])):
        result = recog.Recognizer(library, reading=Reading(kind="photograph", label=label), explain=True).result(
            photograph, CAMERA
        )
        assert [each.model for each in result.detections] == expected
        assert {step.split(":")[0] for step in result.steps} == {library[label].representation}


def test_an_exif_focal_length_changes_nothing_else(meshes, points, photograph, tmp_path):
    said = Reading(kind="photograph")
    mask = tagged(tmp_path / "mask.png", silhouette(crank(), POSE, (320, 240), CAMERA))
    results = [
        recog.Recognizer(meshes, min_score=0).result(mask),
        recog.Recognizer(meshes, reading=said, scale=600 / 700).result(photograph),
        recog.Recognizer(meshes, reading=attrs.evolve(said, exif=False)).result(photograph),
        recog.Recognizer(meshes, reading=said).result(photograph, CAMERA),
        recog.Recognizer(points, reading=said).result(photograph),
    ]
    assert [result.exif_camera for result in results] == [None] * 5
    assert results[0].detections[0].pose.scale == pytest.approx(600 / 700, rel=0.1)
