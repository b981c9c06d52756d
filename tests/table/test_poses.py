import cv2
import numpy as np
import pytest
import trimesh

import recog
from recog.geometry import view_rotation
from recog.geometry.stable import find_stable_poses

POSE = recog.Pose(view_rotation(30, 50, 20), (10, -20, 300))


@pytest.mark.parametrize("pose", [POSE, recog.Pose(np.diag([1, -1, -1]), (0, 0, 1))])
def test_every_form_leads_back(pose):
    for again in (
        recog.Pose.from_matrix(pose.matrix),
        recog.Pose.from_quaternion(3 * pose.quaternion, pose.translation),
        recog.Pose.from_rvec(pose.rvec[:, None], pose.tvec[:, None]),
        pose.inverse().inverse(),
    ):
        np.testing.assert_allclose(again.matrix, pose.matrix, atol=1e-9)


def test_forms_follow_their_conventions():
    quarter = recog.Pose.from_quaternion((0, 0, 1, 1), (1, 0, 0))
    assert quarter.heading == pytest.approx(90)
    np.testing.assert_allclose((POSE @ quarter).matrix, POSE.matrix @ quarter.matrix)
    np.testing.assert_allclose(POSE.inverse().matrix, np.linalg.inv(POSE.matrix), atol=1e-9)
    camera, points = recog.Camera(500, 500, 320, 240), 30 * np.eye(3)
    drawn = cv2.projectPoints(points, POSE.rvec, POSE.tvec, camera.matrix, None)[0]
    np.testing.assert_allclose(drawn.reshape(-1, 2), POSE.project(points, camera))
    upright = recog.Pose.from_rvec((0, 0, 0.5), (0, 0, 0)) @ recog.Pose.from_rvec((0, np.pi / 2, 0), (0, 0, 0))
    assert upright.heading == pytest.approx(90 + np.degrees(0.5))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: recog.Pose.from_matrix(POSE.matrix.T), "transposed"),
        (lambda: recog.Pose.from_matrix(np.diag([2, 2, 2, 1])), "no rotation matrix"),
        (lambda: recog.Pose.from_matrix(np.eye(3)), "16 finite numbers"),
        (lambda: recog.Pose.from_quaternion((0, 0, 0, 0), (0, 0, 0)), "zeros"),
        (lambda: recog.Pose.from_rvec((0, 0, np.nan), (0, 0, 0)), "rvec must be 3 finite"),
        (lambda: recog.Pose(np.eye(3), scale=2, origin=(0, 0)).inverse(), "no translation"),
    ],
)
def test_what_is_no_rigid_motion_is_refused(call, cause):
    with pytest.raises(recog.InputError, match=cause):
        call()


@pytest.mark.parametrize("flaw", ["none", "inside out", "wound both ways", "open", "uneven"])
def test_a_box_lies_on_six_faces_the_largest_first(flaw):
    box = trimesh.creation.box((0.4, 0.8, 1.6)).subdivide().subdivide()
    vertices, faces, rng = np.array(box.vertices), np.array(box.faces), np.random.default_rng(0)
    turned = {"inside out": slice(None), "wound both ways": rng.random(len(faces)) < 0.5}.get(flaw, slice(0))
    faces[turned] = faces[turned, ::-1]
    faces = faces[box.face_normals[:, 2] < 0.5] if flaw == "open" else faces
    stable = find_stable_poses(vertices + rng.normal(0, 1e-4 * (flaw == "uneven"), vertices.shape), faces)
    np.testing.assert_allclose(abs(stable), np.c_[np.eye(3), (0.2, 0.4, 0.8)].repeat(2, 0), atol=2e-3)


def test_a_part_does_not_stand_where_it_would_topple():
    box = trimesh.creation.box((0.3, 0.3, 1))
    stable = find_stable_poses(box.vertices @ np.array([[1, 0, 0], [0, 1, 0], [0.6, 0, 1]]), box.faces)
    assert len(stable) == 4
    assert abs(stable[:, 2]).max() < 0.9


def test_a_cylinder_rolls_and_a_sheet_has_two_sides():
    cylinder = trimesh.creation.cylinder(0.4, 1.4, 200)
    stable = find_stable_poses(np.array(cylinder.vertices), cylinder.faces)
    sides = stable[abs(stable[:, 2]) < 0.01]
    angles = np.sort(np.degrees(np.arctan2(sides[:, 1], sides[:, 0])))
    assert len(stable) == len(sides) + 2
    assert 4.9 < np.diff(angles).min() < np.diff(angles, append=angles[0] + 360).max() < 11
    sheet = find_stable_poses(np.eye(3)[:, [0, 1, 2]] * (1, 1, 0), np.array([[0, 1, 2]]))
    assert sorted(sheet[:, 2].round(6)) == [-1, 1]
