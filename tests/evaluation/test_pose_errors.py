import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation
from trimesh import creation

from recog import Camera, Mesh, Pose
from recog.evaluation import Symmetry, symmetries
from recog.evaluation.pose_errors import Shape, pose_errors
from recog.synth import airliner, crank

CAMERA = Camera(600, 620, 320, 240)
TURN = Rotation.random(None, 0).as_matrix()
AHEAD = np.array([30.0, -20, 800])


def shape_of(mesh):
    return Shape.of(np.asarray(mesh.vertices), symmetries(Mesh("", mesh.vertices, np.asarray(mesh.faces))))


def errors(shape, true, found):
    return pose_errors(shape, [true], [found], [CAMERA], 1000)[0]


def test_mssd_and_mspd_meet_their_definitions():
    rng = np.random.default_rng(0)
    vertices = rng.uniform(-40, 40, (700, 3))
    flip = np.diag([1.0, -1, -1, 1])
    flip[2, 3] = 6
    entry = {"symmetries_discrete": [flip.ravel()], "symmetries_continuous": [{"axis": [0, 0, 2], "offset": [5, 0, 0]}]}
    shape = Shape.of(vertices, Symmetry.from_bop(entry))
    assert shape.diameter == pytest.approx(pdist(vertices).max())
    twins = [
        Rotation.from_euler("z", 2 * np.pi * step / 315).apply(points - (5, 0, 0)) + np.array([5, 0, 0])
        for points in (vertices, vertices * (1, -1, -1) + (0, 0, 6))
        for step in range(315)
    ]
    true = Pose(TURN, AHEAD)
    for rotation in Rotation.random(4, rng).as_matrix():
        found = Pose(rotation, AHEAD + rng.normal(0, 5, 3))
        placed, drawn = vertices @ rotation.T + found.translation, found.project(vertices, CAMERA)
        mssd = min(np.linalg.norm(twin @ TURN.T + AHEAD - placed, axis=1).max() for twin in twins)
        mspd = min(np.linalg.norm(true.project(twin, CAMERA) - drawn, axis=1).max() for twin in twins)
        assert errors(shape, true, found)[1:] == pytest.approx([mssd / shape.diameter, mspd])


def test_a_turn_about_a_round_parts_axis_is_no_error_but_a_tilt_is():
    shape = shape_of(creation.cylinder(20, 90))
    spun, tilted = (Pose(TURN @ Rotation.from_euler(a, 37, degrees=True).as_matrix(), AHEAD) for a in "zx")
    assert (errors(shape, Pose(TURN, AHEAD), spun) < (0.6, 0.005, 0.3)).all()
    assert errors(shape, Pose(TURN, AHEAD), tilted)[0] == pytest.approx(37, abs=0.1)


def test_only_the_centre_of_a_ball_counts():
    centre = np.array([100.0, 0, 0])
    shape = shape_of(creation.icosphere(radius=25).apply_translation(centre))
    found = Pose(np.eye(3), AHEAD + TURN @ centre - centre + (0, 0, 5))
    assert errors(shape, Pose(TURN, AHEAD), found)[:2] == pytest.approx([0, 0.1], abs=1e-3)


def test_the_mirror_twin_is_right_only_from_afar_and_only_for_a_mirrored_object():
    twin, origin = np.diag([1, 1, -1]) @ TURN @ np.diag([1, -1, 1]), np.array([200.0, 100])
    afar = Pose(TURN, scale=2, origin=origin), Pose(twin, scale=2, origin=origin)
    assert errors(shape_of(airliner()), *afar) == pytest.approx(0, abs=1e-3)
    assert errors(shape_of(crank()), *afar)[0] > 20
    assert errors(shape_of(airliner()), Pose(TURN, AHEAD), Pose(twin, AHEAD))[0] > 20


def test_from_afar_a_shift_is_measured_in_pixels_and_in_diameters():
    shape = shape_of(crank())
    true, found = (Pose(TURN, scale=2, origin=np.array(origin)) for origin in [(0.0, 0), (3.0, 4)])
    assert errors(shape, true, found) == pytest.approx([0, 2.5 / shape.diameter, 5], abs=1e-6)


def test_what_the_truth_does_not_give_is_not_measured():
    shape = shape_of(crank())
    assert np.isnan(errors(shape, Pose(TURN), Pose(TURN, scale=1, origin=np.zeros(2)))[1:]).all()
    assert np.isnan(pose_errors(shape, [Pose(TURN, AHEAD)], [Pose(TURN, AHEAD)], [None], 100)[0, 2])
    assert np.isinf(errors(shape, Pose(TURN, AHEAD), Pose(TURN))[1:]).all()
