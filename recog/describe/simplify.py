"""Fewer triangles for the same silhouettes."""

import threading

import numpy as np

from recog.arrays import Array
from recog.geometry.mesh import Mesh, edge_adjacency, welded
from recog.geometry.raster import fill
from recog.geometry.sphere import even_directions, upright_rotations
from recog.pictures.regions import outline_length

_BUDGETS = (2_000, 3_000, 4_500, 7_000, 12_000, 25_000, 50_000, 100_000)
_TOLERANCE = 6e-4  # how far the outline may move on average in any test view, in radii
_TEST_RADIUS = 160
_TEST_VIEWS = upright_rotations(even_directions(24)[:12])
_ONE_AT_A_TIME = threading.Lock()  # fast_simplification keeps its mesh in global variables


def simplified(mesh: Mesh) -> Mesh:
    """The coarsest of a few decimations of a welded mesh in the unit ball that keeps its outlines, or else the mesh."""
    budgets = [budget for budget in _BUDGETS if 1.2 * budget < len(mesh.faces)]
    if not budgets:
        return mesh
    truth = sample_pictures(mesh)
    start = decimated(mesh, _BUDGETS[-1]) if len(mesh.faces) > 2 * _BUDGETS[-1] else mesh
    for budget in budgets:
        coarse = decimated(start, budget)
        if outline_shift(truth, sample_pictures(coarse)) <= _TOLERANCE:
            return coarse
    return mesh


def decimated(mesh: Mesh, faces: int) -> Mesh:
    """A welded mesh in the unit ball, with at most so many faces."""
    import fast_simplification

    if len(mesh.faces) <= faces:
        return mesh
    with _ONE_AT_A_TIME:
        vertices, triangles = fast_simplification.simplify(mesh.vertices, mesh.faces, target_count=faces)
    lengths = np.linalg.norm(vertices, axis=1, keepdims=True)
    return welded(Mesh(mesh.name, vertices / np.maximum(lengths, 1), triangles))


def outline_shift(truth: Array, pictures: Array) -> float:
    """How far, in radii, an outline lies from the true one on average, in the worst of the test pictures."""
    shifts = (np.count_nonzero(a != b) / max(outline_length(a), 1) for a, b in zip(truth, pictures, strict=True))
    return float(max(shifts) / _TEST_RADIUS)


def sample_pictures(mesh: Mesh) -> Array:
    """Silhouettes of a mesh in the unit ball, from a dozen sides."""
    adjacency, side = edge_adjacency(mesh.faces), 2 * _TEST_RADIUS + 1
    return np.stack(
        [fill((mesh.vertices @ view[:2].T + 1) * _TEST_RADIUS, adjacency, side, side) for view in _TEST_VIEWS]
    )
