import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from trimesh import creation

from recog import Mesh
from recog.evaluation import Symmetry, symmetries
from recog.synth import airliner, bracket, crank, teapot
from recog.synth.solids import loft

TURN, SHIFT = Rotation.random(None, 1).as_matrix(), np.array([500, -20, 3])


def toothed(teeth, radii):
    angles = np.arange(len(radii) * teeth) * 2 * np.pi / (len(radii) * teeth)
    rim = np.column_stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)]) * np.tile(radii, teeth)[:, None]
    return Mesh("", *loft(np.stack([rim, rim + np.array([0, 0, 0.3])])))


def moved(mesh):
    return Mesh("", 7 * mesh.vertices @ TURN.T + SHIFT, np.asarray(mesh.faces))


SHAPES = {
    "none": bracket(),
    "1 mirror plane": teapot(),
    "4 rotations, 3 mirror planes": creation.box((1, 2, 3)),
    "24 rotations, 9 mirror planes": creation.box(),
    "60 rotations, 15 mirror planes": creation.icosahedron(),
    "5-fold axis, 5 mirror planes": creation.cone(1, 2, sections=5),
    "7-fold axis, 1 mirror plane": toothed(7, [1, 0.85, 0.7, 0.55]),
    "120 rotations, 61 mirror planes": toothed(60, [1, 1, 0.85, 0.85]),
    "2-fold axis, 2 mirror planes": Mesh("", np.array([(0, 0, 0), (2, 0, 0), (1, 3, 0)]), np.array([(0, 1, 2)])),
    "round": creation.cone(1, 2),
    "round, both ends alike": creation.cylinder(1, 3),
    "spherical": creation.uv_sphere(),
}


@pytest.mark.parametrize("expected", SHAPES)
def test_symmetry_is_found_in_any_frame(expected):
    mesh = moved(SHAPES[expected])
    found = symmetries(mesh)
    assert str(found) == expected
    if not len(found.axes):
        images = mesh.vertices @ found.discrete[:, :3, :3].swapaxes(1, 2) + found.discrete[:, None, :3, 3]
        assert KDTree(mesh.vertices).query(images)[0].max() < 1e-3 * np.ptp(mesh.vertices, axis=0).max()


def test_uneven_triangles_and_scanner_noise_do_not_hide_a_symmetry():
    box = creation.box((1, 2, 3)).subdivide().subdivide().subdivide()
    box = box.subdivide(np.flatnonzero(box.triangles_center[:, 0] > 0.2))
    noisy = box.vertices + np.random.default_rng(0).normal(0, 0.003, box.vertices.shape)
    assert str(symmetries(moved(trimesh.Trimesh(noisy, box.faces)))) == "4 rotations, 3 mirror planes"


def test_a_small_feature_breaks_a_symmetry():
    key = creation.box((0.4, 0.2, 0.4)).apply_translation((1.1, 0, 1))
    assert str(symmetries(moved(creation.cylinder(1, 3) + key))) == "1 mirror plane"
    assert str(symmetries(crank())) == "none"


def test_planes_and_axes_are_in_the_meshs_own_coordinates():
    (plane,) = symmetries(moved(airliner())).mirror_planes
    assert plane * np.sign(plane[:3] @ TURN[:, 1]) == pytest.approx([*TURN[:, 1], TURN[:, 1] @ SHIFT], abs=1e-3)
    ((direction, point),) = symmetries(moved(creation.cone(1, 2))).axes
    assert np.cross([direction, point - SHIFT], TURN[:, 2]) == pytest.approx(0, abs=0.01)


def test_the_json_form_is_bops():
    found = symmetries(moved(creation.cylinder(1, 3)))
    assert np.allclose(Symmetry.from_bop(found.as_dict()).transforms(), found.transforms())
    assert len(found.transforms()) == 2 * 315
