"""What is stored of a mesh for photographs: its inner shape and its colours, in as few faces as keep them."""

import numpy as np

from recog.arrays import Array
from recog.describe.simplify import decimated
from recog.geometry.colours import vertex_coloured
from recog.geometry.mesh import Mesh, welded
from recog.geometry.sphere import even_directions, upright_rotations
from recog.render.appearance import ALBEDO, COVER, HOLLOW, Surface, draw

_BUDGETS = (4_000, 8_000, 16_000, 32_000, 64_000)  # faces
_TEST_VIEWS = upright_rotations(even_directions(6))
_TEST_RADIUS, _TEST_BLUR = 64.0, 1.2  # in pixels
_NORMAL_TOLERANCE, _COLOUR_TOLERANCE = 0.06, 0.04  # root mean square errors, in radians and in log brightness


def surface_arrays(mesh: Mesh, solid: dict[str, Array]) -> dict[str, Array]:
    """The arrays of `describe.layout` for the surface; none where the `solid` that draws the outlines serves."""
    *centre, radius = solid["ball"][0]
    mesh = vertex_coloured(mesh, _BUDGETS[-1])
    colours = None if mesh.colours is None else mesh.colours[mesh.faces].mean(1)
    whole = Mesh(mesh.name, (mesh.vertices - centre) / radius, mesh.faces)
    outlined, merged = Mesh(mesh.name, solid["vertices"], solid["faces"]), welded(whole)
    if colours is None and len(outlined.faces) == len(merged.faces):
        return {}
    truth, chosen = _test_pictures(whole, colours), (whole, colours)
    if colours is None and _is_faithful(truth, _test_pictures(outlined, None)):
        return {}
    start = decimated(merged, _BUDGETS[-1])
    for budget in [budget for budget in _BUDGETS if 1.2 * budget < len(whole.faces)]:
        coarse = decimated(start, budget)
        painted = None if colours is None else _transferred(whole, colours, coarse)
        if budget == _BUDGETS[-1] or _is_faithful(truth, _test_pictures(coarse, painted)):
            chosen = coarse, painted
            break
    kept, painted = chosen
    used, faces = np.unique(kept.faces, return_inverse=True)
    arrays = {
        "surface_vertices": kept.vertices[used].astype(np.float32),
        "surface_faces": faces.reshape(-1, 3).astype(np.uint32),
    }
    return arrays if painted is None else arrays | {"colours": np.rint(painted).astype(np.uint8)}


def _transferred(fine: Mesh, colours: Array, coarse: Mesh) -> Array:
    """For each coarse face, the mean colour of the fine faces nearest to four points on it."""
    from scipy.spatial import KDTree

    corners = coarse.vertices[coarse.faces]
    middles = corners.mean(1, keepdims=True)
    points = np.concatenate([middles, (corners + middles) / 2], 1)
    return np.asarray(colours[KDTree(fine.vertices[fine.faces].mean(1)).query(points)[1]].mean(1))


def _test_pictures(mesh: Mesh, colours: Array | None) -> Array:
    """G-buffers (views, h, w, 8) on one grid."""
    corners = np.array([[-1.0] * 3, [1.0] * 3])  # as vertices of no face, they fix the frame
    pictures = []
    surface = Surface.of(mesh.vertices, mesh.faces, colours)
    for view in _TEST_VIEWS:
        vertices = np.r_[surface.vertices, corners @ view].astype(np.float32)
        vertices.flags.writeable = False
        channels = draw(surface._replace(vertices=vertices), view, (0.0, 0.0, 0.0), _TEST_RADIUS, _TEST_BLUR).channels
        pictures.append(channels[: 2 * int(_TEST_RADIUS), : 2 * int(_TEST_RADIUS)])
    return np.array(pictures)


def _is_faithful(truth: Array, pictures: Array) -> bool:
    errors = np.square(truth - pictures)[np.minimum(truth[..., COVER], pictures[..., COVER]) > 0.5]
    normals, colours = errors[:, :HOLLOW].sum(), errors[:, ALBEDO:COVER].sum()
    return bool(normals <= len(errors) * _NORMAL_TOLERANCE**2 and colours <= len(errors) * _COLOUR_TOLERANCE**2)
