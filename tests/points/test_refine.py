"""Starting from a given pose, or from given points."""

import attrs
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from recog import Camera, Detection, InputError, Library, PointCloud, Pose, Recognizer
from recog.geometry import rotation_angle, view_rotation
from recog.refine.point_poses import rigid_poses

CAMERA = Camera(700, 720, 320, 240, (-0.2, 0.05, 0.001, 0))
TILTED = view_rotation(50, 30, 70)
ROUGH = Rotation.from_rotvec([0.06, -0.08, 0.05]).as_matrix() @ TILTED


def start_for(name, points):
    """About 6 degrees, 5 % and 18 pixels off the pose with TILTED, scale 1.3 and the centroid at (40, 40)."""
    return Detection(name, pose=Pose(ROUGH, scale=1.37, origin=(55, 30) - 1.37 * ROUGH[:2] @ points.mean(0)))


def view_of(points):
    return (points - points.mean(0)) @ TILTED[:2].T * 1.3 + 40


@pytest.mark.parametrize("names", [False, True])
@pytest.mark.parametrize("name", ["three", "cloud"])
def test_a_rough_pose_leads_to_what_the_search_finds(library, shapes, make, name, names):
    scene, shown = make.spoiled(view_of(shapes[name]), 0, missing=4, strays=0 if names else 12)
    scene = dict(zip(map(str, shown), scene, strict=True)) if names else scene
    recognizer = Recognizer(library)
    (refined,), (found,) = recognizer.refine(scene, start_for(name, shapes[name])), recognizer.find(scene)
    assert rotation_angle(refined.pose.rotation, TILTED) < 0.5
    assert (refined.model, refined.matches) == (name, found.matches)
    assert len(refined.alternatives) == len(found.alternatives)


def test_of_depth_reversed_twins_the_one_nearer_the_start_comes_first(library, shapes):
    scene, recognizer = view_of(shapes["three"]), Recognizer(library)
    (found,) = recognizer.find(scene)
    for start in (found, *found.alternatives):
        assert rotation_angle(recognizer.refine(scene, start)[0].pose.rotation, start.pose.rotation) < 0.01


def test_a_pose_before_a_camera_is_refined(library, shapes, make):
    middle, centre = np.array([120, -60, 600]), shapes["cloud"].mean(0)
    scene = make.spoiled(CAMERA.project((shapes["cloud"] - centre) @ TILTED.T + middle), 1, 3, 8, noise=0.1)[0]
    start = Detection("cloud", pose=Pose(ROUGH, middle + np.array([10, 5, 30]) - ROUGH @ centre))
    (refined,) = Recognizer(library).refine(scene, start, CAMERA)
    assert refined.pose.rotation @ centre + refined.pose.translation == pytest.approx(middle, abs=0.5)
    assert rotation_angle(refined.pose.rotation, TILTED) < 0.1


@pytest.mark.parametrize("name", ["two", "flat", "cloud"])
def test_points_stand_in_for_a_pose(library, shapes, make, name):
    view = view_of(shapes[name])
    rough = start_for(name, shapes[name]).pose.project(shapes[name])
    start = Detection(name, points={str(row): tuple(rough[row]) for row in range(6)})
    (refined,) = Recognizer(library).refine(make.spoiled(view, 2, missing=3, strays=10)[0], start)
    assert make.error(refined, view) < 0.6


def test_a_start_picks_its_own_copy_and_two_starts_on_one_give_one(library, shapes, make):
    view, start = view_of(shapes["cloud"]), start_for("cloud", shapes["cloud"])
    (refined,) = Recognizer(library).refine(np.r_[view + 400, view], [start, attrs.evolve(start)])
    assert make.error(refined, view) < 0.01
    assert not refined.alternatives


@pytest.mark.parametrize("scene", [np.random.default_rng(0).uniform(-100, 200, (40, 2)), np.ones((9, 2)), np.eye(2)])
def test_a_start_that_the_scene_does_not_bear_out_is_gone(library, shapes, scene):
    assert Recognizer(library).refine(scene, start_for("cloud", shapes["cloud"])) == []


@pytest.mark.parametrize(
    ("start", "camera", "cause"),
    [
        (Detection("cloud"), None, "needs a pose, or `points`"),
        (Detection("two", pose=Pose(TILTED, scale=1, origin=(0, 0))), None, "needs `points`"),
        (Detection("cloud", pose=Pose(TILTED, (0, 0, 900))), None, "needs a positive scale"),
        (Detection("cloud", pose=Pose(TILTED, scale=1, origin=(0, 0))), CAMERA, "needs a translation"),
        (Detection("cloud", pose=Pose(TILTED, (0, 0, -9000))), CAMERA, "behind the camera"),
        (Detection("three", pose=Pose(TILTED, (0, 0, 900))), CAMERA, "made from views"),
        (Detection("three", aspect="back", points={"p0": (0, 0)}), None, "no aspect 'back'"),
    ],
)
def test_a_start_that_does_not_suit_is_refused(library, shapes, start, camera, cause):
    with pytest.raises(InputError, match=cause):
        Recognizer(library).refine(view_of(shapes["cloud"]) + 200, start, camera)


@pytest.mark.parametrize("depth", [0, 1], ids=["coplanar", "solid"])
@pytest.mark.parametrize(("distance", "focal"), [(170, 200), (600, 700), (20_000, 30_000)])
@pytest.mark.parametrize("elevation", [88, 40])
def test_exact_points_give_the_exact_pose_near_and_far(make, depth, distance, focal, elevation):
    points, camera = make.shape(8, 12) * (1, 1, depth), Camera(focal, focal, 320, 240)
    pose = Pose(view_rotation(elevation, 30, 70), (40, -20, distance))
    scene = {str(row): pixel for row, pixel in enumerate(pose.project(points, camera))}
    (found,) = Recognizer(Library.build(PointCloud("part", points))).find(scene, camera)
    assert rotation_angle(found.pose.rotation, pose.rotation) < 0.01
    assert found.pose.translation == pytest.approx(pose.translation, abs=1e-5 * distance)


def test_a_wrong_correspondence_hardly_moves_a_rigid_pose(make):
    points = make.shape(9)
    scene = view_of(points)
    scene[0] += 30
    assert min(rotation_angle(pose.rotation, TILTED) for pose in rigid_poses(points, scene, None)) < 0.01
