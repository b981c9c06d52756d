import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recog.geometry import silhouette
from recog.io import checked
from recog.testing import strategies


@given(strategies.rotations())
def test_rotations_are_proper(rotation):
    assert rotation @ rotation.T == pytest.approx(np.eye(3))
    assert np.linalg.det(rotation) == pytest.approx(1)


@given(strategies.cameras())
def test_a_camera_can_be_inverted_all_over_its_picture(camera):
    corners = np.array([(0, 0), (319, 0), (0, 239), (319, 239)], float)
    assert camera.project(np.c_[camera.normalise(corners), np.ones(4)]) == pytest.approx(corners, abs=0.01)


@given(strategies.meshes(), st.none() | strategies.cameras(), st.data())
def test_a_clean_scene_is_its_truth_drawn(mesh, camera, data):
    sample = data.draw(strategies.scenes(mesh, camera))
    assert sample.data.any()
    assert (sample.data == silhouette(mesh, sample.truth.detections[0].pose, (320, 240), camera)).all()


@given(strategies.meshes(), st.none() | strategies.cameras(), st.data())
def test_a_photograph_shows_its_object_where_the_truth_says(mesh, camera, data):
    sample = data.draw(strategies.photographs(mesh, camera, noise=3, clutter=2))
    whole = silhouette(mesh, sample.truth.detections[0].pose, (320, 240), camera)
    assert sample.scene.photograph.shape == (240, 320, 3)
    assert (sample.mask != whole).sum() <= 0.02 * whole.sum()


@given(strategies.point_models() | strategies.point_clouds(), st.data())
def test_a_scene_of_points_is_spoiled_no_more_than_asked(model, data):
    sample = data.draw(strategies.scenes(checked(model), noise=0.5, occlusion=0.3, clutter=10))
    [truth] = sample.truth.detections
    assert len(truth.matches) >= 0.7 * len(truth.points) - 1
    assert len(sample.scene.points) <= len(truth.matches) + 10
    for name, row in truth.matches.items():
        assert sample.scene.points[row] == pytest.approx(truth.points[name], abs=3)
