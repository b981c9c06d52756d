import numpy as np
import pytest
import trimesh
from hypothesis import given

import recog
from recog.describe.layout import surface_of
from recog.geometry import silhouette, view_rotation
from recog.geometry.viewport import Viewport
from recog.render.appearance import ALBEDO, HOLLOW, NZ, RED, VALUES, Surface, draw, surface_samples
from recog.render.depth import interpolate, z_buffer
from recog.render.edges import inner_edges
from recog.testing import strategies

AFAR = (0.0, 0.0, 0.0)


def surface(mesh, colours=None):
    return Surface.of(np.array(mesh.vertices), np.array(mesh.faces), colours)


@given(strategies.meshes(), strategies.rotations())
def test_the_z_buffer_covers_the_silhouette(mesh, rotation):
    points = (mesh.vertices - mesh.vertices.mean(0)) @ rotation.T
    points = points * (40 / abs(points).max()) + (50.3, 45.1, 0)
    shown, _ = z_buffer(points * (1, 1, -1), mesh.faces, (100, 90))
    mask = silhouette(recog.Mesh("", points, mesh.faces), recog.Pose(np.eye(3), scale=1, origin=(0, 0)), (100, 90))
    assert np.count_nonzero((shown >= 0) != mask) <= 2


def test_the_nearer_face_shows_in_any_order_and_winding():
    points = np.array([[0, 0, 1], [9, 0, 1], [0, 9, 1], [0, 0, 0], [9, 0, 3], [0, 9, 0]], float)
    for faces, tilted in ([[0, 1, 2], [3, 4, 5]], 1), ([[5, 4, 3], [0, 1, 2]], 0):
        shown, nearness = z_buffer(points, np.array(faces), (10, 10))
        assert (shown[1, 1], shown[1, 6], shown[9, 9]) == (1 - tilted, tilted, -1)
        assert nearness[1, 6] == pytest.approx(2)
        assert interpolate(points, np.array(faces), shown, points)[1, 6] == pytest.approx([6, 1, 2])


@pytest.mark.parametrize("eye", [AFAR, (0.3, -0.2, 0.25)])
def test_samples_lie_on_the_surface_with_its_normals(eye):
    samples = surface_samples(draw(surface(trimesh.creation.icosphere(4)), view_rotation(20, 30), eye, 40.0, 1.2), 2)
    assert np.linalg.norm(samples[:3], axis=0) == pytest.approx(1, abs=0.01)
    facing = samples[2] < -0.6
    assert samples[VALUES : VALUES + 3, facing] == pytest.approx(samples[:3, facing], abs=0.03)
    assert (samples[VALUES + NZ] < 0).all()


def test_a_hollow_lies_behind_its_surroundings():
    ring = trimesh.creation.annulus(0.15, 0.9, 0.5) + trimesh.creation.box((1, 1, 0.1)).apply_translation((0, 0, 0.2))
    samples = surface_samples(draw(surface(ring), np.eye(3), AFAR, 40.0, 1.2), 1)
    radius, hollow = np.hypot(*samples[:2]), samples[VALUES + HOLLOW]
    assert hollow[radius < 0.08].min() > 0.3
    assert abs(hollow[radius > 0.6]).max() < 0.02


def test_inner_edges_are_the_visible_creases_and_steps_in_colour():
    cube, rotation = trimesh.creation.box((1, 1, 1)), view_rotation(30, 40)
    points = inner_edges(draw(surface(cube), rotation, AFAR, 60.0, 1.2))[:3].T @ rotation
    assert len(points) > 100
    assert np.sort(abs(points), axis=1)[:, 1:] == pytest.approx(0.5, abs=0.04)  # on the cube's edges

    colours = np.where(np.arange(12)[:, None] % 2, (200, 30, 30), (30, 30, 200)).astype(np.uint8)
    assert inner_edges(draw(surface(cube), np.eye(3), AFAR, 60.0, 1.2)).shape[1] == 0
    x, y = inner_edges(draw(surface(cube, colours), np.eye(3), AFAR, 60.0, 1.2))[:2]
    assert len(x) > 40
    assert abs(x) == pytest.approx(abs(y), abs=0.02)  # the diagonal between a side's two triangles


@given(strategies.rotations(), strategies.cameras())
def test_a_pose_passes_through_a_viewport_unchanged(rotation, camera):
    ball = np.array([5.0, -3, 2, 10])
    for pose, lens in (recog.Pose(rotation, (8, -6, 90)), camera), (recog.Pose(rotation, None, 3.0, (40, 70)), None):
        viewport = Viewport.about(pose, ball, lens)
        back = viewport.pose(viewport.row(pose, ball), ball)
        assert back.project(np.eye(3), lens) == pytest.approx(pose.project(np.eye(3), lens))
        assert viewport.pixels(np.zeros((1, 2))) == pytest.approx(pose.project(ball[None, :3], lens))


def test_a_library_keeps_a_dent_that_no_outline_shows_and_its_colours():
    ball = trimesh.creation.icosphere(5)
    dent = np.linalg.norm(ball.vertices - (0, 0, -1), axis=1) < 0.12
    vertices = ball.vertices * np.where(dent, 0.85, 1)[:, None]
    colours = np.where(vertices[:, :1] > 0, (220, 30, 30), (128, 128, 128)).astype(np.uint8)
    model = recog.Library.build(recog.Mesh("ball", vertices, ball.faces, colours=colours))["ball"]
    assert model.info["coloured"]
    assert len(surface_of(model).faces) < len(ball.faces)
    samples = surface_samples(draw(surface_of(model), np.eye(3), AFAR, 60.0, 1.2), 1)
    assert samples[2, np.hypot(*samples[:2]) < 0.05] == pytest.approx(-0.85, abs=0.03)
    assert samples[VALUES + RED, samples[0] > 0.15] == pytest.approx(95 / (280 / 3 + 20), abs=0.02)
    assert samples[VALUES + ALBEDO, samples[0] < -0.15] == pytest.approx(np.log(148 / 128), abs=0.02)
