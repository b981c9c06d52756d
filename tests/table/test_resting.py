import csv
import json
import lzma
from pathlib import Path

import attrs
import numpy as np
import pytest
import trimesh
from PIL import Image

import recog
from recog.evaluation import evaluate
from recog.geometry import rotation_angle, silhouette, view_rotation
from recog.geometry.covariance import deviations, difference, sigmas
from recog.io import parse_result
from recog.io.cameras import camera_json
from recog.silhouettes import mesh_of, stable_poses
from recog.synth import Conditions, bracket, crank, synthesize
from recog.synth.photographs import photograph

SIZE = (400, 300)
STANDING = recog.Pose(view_rotation(60, -80), (5, -10, 700))
CAMERA = recog.Camera(800, 800, 199.5, 149.5, rotation=STANDING.rotation, translation=STANDING.translation)


@pytest.fixture(scope="module")
def library():
    pin = trimesh.creation.cylinder(20, 90, 96).apply_translation((30, 0, 0))
    return recog.Library.build([bracket(), crank(), recog.Mesh("pin", pin.vertices, pin.faces)], estimators="phase")


def lying(model, number=0, heading=30, lean=0):
    """From the model to the world. A part that leans still touches the table."""
    turned = recog.Pose.from_rvec(np.radians([lean, 0, 0]), (0, 0, 0)) @ stable_poses(model)[number]
    lowest = (mesh_of(model).vertices @ turned.rotation[2]).min() + turned.translation[2]
    return recog.Pose.from_rvec(np.radians([0, 0, heading]), (10, -5, -lowest if lean else 0)) @ turned


def mask_of(model, world):
    return silhouette(mesh_of(model), STANDING @ world, SIZE, CAMERA)


def found_in(library, kind, world, **options):
    recognizer, model = recog.Recognizer(library, **options), library["bracket"]
    if kind == "mask":
        return recognizer.find(mask_of(model, world), CAMERA)[0]
    picture, instances = photograph([mesh_of(model)], [STANDING @ world], SIZE, CAMERA, np.random.default_rng(1))
    return recognizer.find(picture, CAMERA, masks=instances == 0)[0]


@pytest.mark.parametrize("kind", ["mask", "photograph"])
@pytest.mark.parametrize("number", [0, 2])
def test_a_resting_part_is_held_on_the_plane(library, kind, number):
    world = lying(library["bracket"], number)
    held, free = found_in(library, kind, world, resting=True), found_in(library, kind, world)
    assert (held.model, held.stable_pose) == ("bracket", number)
    np.testing.assert_allclose(held.world.matrix[2], world.matrix[2], atol=1e-6)
    np.testing.assert_allclose(held.world.translation, world.translation, atol=0.3)
    assert held.world.heading == pytest.approx(world.heading, abs=0.3)
    assert deviations(held.covariance)[0] < deviations(free.covariance)[0] / 2
    assert max(sigmas(difference(held.pose, STANDING @ world), held.covariance)) < 4
    np.testing.assert_allclose((STANDING @ free.world).matrix, free.pose.matrix, atol=1e-9)
    assert abs(np.linalg.eigh(free.covariance[3:, 3:])[1][2, -1]) > 0.95  # along the ray


@pytest.mark.parametrize("kind", ["mask", "photograph"])
def test_a_part_that_leans_is_not_forced_flat(library, kind):
    found = found_in(library, kind, world := lying(library["bracket"], lean=12), resting=True)
    assert found.stable_pose is None
    assert rotation_angle(found.pose.rotation, found_in(library, kind, world).pose.rotation) < 0.5


def test_the_plane_tells_sizes_apart():
    small = bracket()
    library = recog.Library.build([small, attrs.evolve(small, name="large", vertices=1.06 * small.vertices)])
    for name in library:
        (found,) = recog.Recognizer(library, resting=True).find(mask_of(library[name], lying(library[name])), CAMERA)
        assert {each.model for each in (found, *found.alternatives)} == {name}


@pytest.mark.parametrize(
    ("factor", "cause"), [(0.8, "under the plane"), (1.4, "above the plane"), (10, "the plane is 10")]
)
def test_a_part_off_the_plane_is_not_reported_and_the_reason_says_why(library, factor, cause):
    camera = attrs.evolve(CAMERA, translation=factor * STANDING.translation)
    result = recog.Recognizer(library, resting=True).result(mask_of(library["crank"], lying(library["crank"])), camera)
    assert not result.detections
    assert cause in result.reason


@pytest.fixture
def files(library, tmp_path):
    library.save(tmp_path / "parts.recog")
    (tmp_path / "camera.json").write_bytes(camera_json(CAMERA))
    Image.fromarray(mask_of(library["bracket"], lying(library["bracket"], 2))).save(tmp_path / "scene.png")
    return tmp_path / "parts.recog", tmp_path / "scene.png", "--camera", tmp_path / "camera.json"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rotation": None, "translation": None}, "says where it stands"),
        ({"translation": -STANDING.translation}, "the camera stands at z = -"),
        ({"translation": STANDING.translation / 1000}, "in the same unit?"),
        ({"translation": STANDING.translation * 1000}, "in the same unit?"),
    ],
)
def test_a_camera_without_a_usable_plane_is_a_wrong_call(files, cli, changes, cause):
    files[3].write_bytes(camera_json(attrs.evolve(CAMERA, **changes)))
    status, printed, said = cli("find", *files, "--resting")
    assert (status, printed, cause in said) == (2, "", True)
    assert cli("find", *files[:2], "--resting")[0] == 2


def test_every_format_has_the_world(library, files, cli):
    world = lying(library["bracket"], 2)
    (found,) = parse_result(cli("find", *files, "--resting")[1]).detections
    assert (found.stable_pose, found.covariance.shape) == (2, (6, 6))
    np.testing.assert_allclose(found.world.matrix, world.matrix, atol=0.3)
    wanted = pytest.approx(
        [*found.world.translation, found.world.heading, 2, *deviations(found.covariance)[:2]], 0.05, 0.06
    )
    (row,) = csv.DictReader(cli("find", *files, "--resting", "--format", "csv")[1].splitlines())
    columns = "world_x", "world_y", "world_z", "heading", "stable_pose", "sigma_translation", "sigma_degrees"
    assert [float(row[name]) for name in columns] == wanted
    header, line = cli("find", *files, "--resting", "--format", "table")[1].splitlines()
    assert " ".join(header.split()[3:]) == "world x y z heading stable pose ± position ± degrees box centre"
    assert list(map(float, line.split()[3:10])) == wanted
    files[3].write_bytes(camera_json(attrs.evolve(CAMERA, rotation=None, translation=None)))
    line = cli("find", *files, "--format", "table")[1].splitlines()[1]
    assert list(map(float, line.split()[6:9])) == pytest.approx(found.pose.translation, abs=2)


def test_info_lists_stable_poses(library, files, cli):
    listed = json.loads(cli("info", files[0], "--json", "--no-symmetries")[1])["models"][0]["stable_poses"]
    for each in listed:
        assert (bracket().vertices @ each["up"]).min() + each["height"] == pytest.approx(0, abs=1e-6)
    lines = [line for line in cli("info", files[0], "--stable-poses")[1].splitlines() if line.startswith("bracket")]
    assert len(lines) == len(listed) > 3


def test_a_library_of_format_1_gets_its_stable_poses_on_first_use(library, tmp_path):
    stored = Path(__file__).parents[1] / "core/stored/format-1.recog.xz"
    (tmp_path / "old").write_bytes(lzma.decompress(stored.read_bytes()))
    old = recog.Library.open(tmp_path / "old")
    recognizer, mask = recog.Recognizer(old, resting=True), mask_of(old["bracket"], lying(old["bracket"], 2))
    assert recognizer.find(mask, CAMERA)[0].stable_pose == 2
    with pytest.raises(recog.InputError, match="resting is for meshes"):
        recog.Recognizer(old, resting=True, models="crank").find(mask, CAMERA)


@pytest.mark.parametrize("resting", [False, True])
def test_a_round_part_is_unbounded_about_its_axis(library, resting):
    pin = library["pin"]
    on_end = len(stable_poses(pin)) - 1
    found = recog.Recognizer(library, resting=resting).find(mask_of(pin, lying(pin, on_end)), CAMERA)[0]
    variances, axes = np.linalg.eigh(found.covariance[:3, :3])
    assert variances[-1] > 3.2
    assert abs(axes[:, -1] @ found.pose.rotation[:, 2]) > 0.999
    assert deviations(found.covariance)[1:] == (pytest.approx(0, abs=2), 1)
    # The origin swings about the axis, and a point on the axis stays.
    slopes = np.c_[np.cross(np.eye(3), found.pose.rotation @ (30, 0, 0)).T, np.eye(3)]
    assert np.trace(slopes @ found.covariance @ slopes.T) < np.trace(found.covariance[3:, 3:]) / 20


@pytest.mark.parametrize("kind", ["mask", "points"])
def test_covariances_are_honest(library, kind):
    sources = [bracket(), crank()]
    if kind == "points":
        sources = [recog.PointCloud("cloud", np.random.default_rng(0).uniform(-50, 50, (12, 3)) + 80)]
        library = recog.Library.build(sources)
    samples = list(synthesize(sources, 80, 3, Conditions(size=SIZE, camera=CAMERA, noise=0.5)))
    results = [recog.Recognizer(library).result(each.scene) for each in samples]
    figures = evaluate([each.truth for each in samples], results, library).summary
    for part in "rotation", "translation":
        assert 0.7 < figures[f"{part}_sigmas"] < 1.9
        assert figures[f"{part}_inside95"] > 0.87


def test_the_covariance_of_an_unrefined_pose_covers_its_error(library):
    world = lying(library["bracket"])
    found = found_in(library, "mask", world, refine=False)
    assert max(sigmas(difference(found.pose, STANDING @ world), found.covariance)) < 4
