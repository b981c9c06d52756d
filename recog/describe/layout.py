"""What a library holds of a silhouette model, and how it is read. Every later release must read it.

The solid, in the unit ball:
    vertices (n, 3), faces (m, 3), adjacency (e, 4): The simplified mesh or visual hull, and its `edge_adjacency`.
    ball (1, 4): The ball's centre and radius, in the model's own coordinates.
    axes (1, 4, 3), mirror (1,): Its principal axes and centroid; the axis that is square to a mirror plane, or -1.
    stable (k, 4): A mesh's stable poses: the direction that points up, and the centre's height. Format 1 has none.
The surface, for photographs, where the mesh has colours or the solid has lost some of its inner shape:
    surface_vertices (n, 3), surface_faces (m, 3): Another simplification, in the unit ball.
    colours (m, 3): The RGB bytes of those faces, if the mesh has colours; or of the hull's, from posed photographs.
A row for each view, and for each code of the index "whole":
    rotations (v, 3, 3), nearness (v,), directions (v, 4): The camera; its direction and nearness again, as bytes.
    frames (v, 3), moments (v, 2, 49): The silhouette's centroid and radius of gyration; its moments, as bytes.
    contours (v, 5, 64): Points x, y, z and normals nx, ny in the view's frame, as bytes.
A row for each code of the index "parts":
    fragments (f, 5): Its view, then its complex centre and size, times `FRAGMENT_SCALE`.
For posed views only:
    given_contours (p, 6, 256): The contours of the silhouettes given, which are the first p views.
    tolerance (1,): How far the model's outlines may be off, in radii.
"""

import numpy as np
from numpy.typing import ArrayLike

from recog.arrays import Array
from recog.geometry.mesh import Mesh
from recog.models import Model
from recog.render.appearance import Surface
from recog.retrieve.moments import moments_from_bytes


def view_moments(model: Model) -> Array:
    """The complex moments (views, 49) of a model's stored views."""
    return moments_from_bytes(model.arrays["moments"])


def mesh_of(model: Model) -> Mesh:
    """The stored mesh, in the model's own coordinates: simplified, or for posed views their visual hull."""
    return _stored_mesh(model, "")


def surface_mesh(model: Model) -> Mesh:
    """As `mesh_of`, with the inner shape that photographs show. The model's `colours` are those of these faces."""
    return _stored_mesh(model, _surface_prefix(model))


def is_mesh(model: Model) -> bool:
    """False for posed views, whose visual hull says nothing of the inside of their silhouettes."""
    return bool(model.info["kind"] == "mesh")


def has_surface(model: Model) -> bool:
    """Whether it can be compared with a photograph: a mesh, or a hull that photographs have coloured."""
    return is_mesh(model) or "colours" in model.arrays


def surface_of(model: Model) -> Surface:
    """What photographs are compared with."""
    arrays, prefix = model.arrays, _surface_prefix(model)
    return Surface.of(arrays[f"{prefix}vertices"], arrays[f"{prefix}faces"], arrays.get("colours"))


def to_unit_ball(model: Model, points: ArrayLike) -> Array:
    """A model's own coordinates (n, 3) as the model coordinates of candidates."""
    *centre, radius = model.arrays["ball"][0]
    return np.asarray((np.asarray(points, float) - centre) / radius)


def _stored_mesh(model: Model, prefix: str) -> Mesh:
    arrays, (*centre, radius) = model.arrays, model.arrays["ball"][0]
    return Mesh(model.name, arrays[f"{prefix}vertices"].astype(float) * radius + centre, arrays[f"{prefix}faces"])


def _surface_prefix(model: Model) -> str:
    return "surface_" if "surface_faces" in model.arrays else ""
