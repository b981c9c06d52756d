"""A triangle mesh, and its edges."""

import attrs
import numpy as np

from recog.arrays import Array
from recog.options import Axis


@attrs.frozen(eq=False)
class Mesh:
    """Vertices (n, 3) in any unit and about any origin, and triangles (m, 3) that index them, wound either way.

    Attributes:
        colours: RGB bytes (n, 3) of the vertices. Faces of different colours each have vertices of their own.
        texture, uv: Or else a picture of RGB bytes (h, w, 3), and each vertex's place (n, 2) in it, from (0, 0) at
            the bottom left to (1, 1).
        up: The axis that points up, from which elevations are measured.
    """

    name: str
    vertices: Array
    faces: Array
    colours: Array | None = attrs.field(default=None, kw_only=True)
    texture: Array | None = attrs.field(default=None, kw_only=True)
    uv: Array | None = attrs.field(default=None, kw_only=True)
    up: Axis = attrs.field(default="z", kw_only=True)


def welded(mesh: Mesh) -> Mesh:
    """The same surface with equal vertices merged, and without unused vertices or faces that repeat a vertex."""
    vertices, faces = np.asarray(mesh.vertices, float), np.asarray(mesh.faces)
    order = np.lexsort(vertices.T)
    ordered = vertices[order]
    is_new = np.r_[True, (ordered[1:] != ordered[:-1]).any(1)]
    merged = np.empty(len(order), np.int64)
    merged[order] = is_new.cumsum() - 1
    faces = merged[faces]
    faces = faces[(faces != np.roll(faces, 1, 1)).all(1)]
    used = np.zeros(is_new.sum(), bool)
    used[faces] = True
    return Mesh(mesh.name, ordered[is_new][used], (used.cumsum() - 1)[faces])


def edge_adjacency(faces: Array) -> Array:
    """Rows (a, b, c, d), read-only: an edge a-b and the far corners of its two triangles.

    An edge with one triangle has d = a; one with more than two has several rows.
    """
    start, end, corner = (np.roll(faces, -k, 1).ravel().astype(np.int64) for k in range(3))
    low, high = np.minimum(start, end), np.maximum(start, end)
    keys = (low << 32) | high
    order = np.argsort(keys, kind="stable")
    keys, low, high, corner = keys[order], low[order], high[order], corner[order]
    rank = np.arange(len(keys)) - np.searchsorted(keys, keys)
    has_next = np.r_[keys[1:] == keys[:-1], False]
    rows = np.stack([low, high, corner, np.where(has_next, np.roll(corner, -1), low)], 1)
    adjacency: Array = rows[rank % 2 == 0].astype(np.uint32)
    adjacency.flags.writeable = False
    return adjacency
