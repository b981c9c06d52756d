"""Describing a mesh: draw it from many sides, and keep each view's moments, contour and fragments."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from recog.arrays import Array
from recog.describe.mirrors import mirror_axis, principal_axes
from recog.describe.simplify import simplified
from recog.describe.surface import surface_arrays
from recog.errors import InputError
from recog.geometry.bounds import bounding_ball
from recog.geometry.mesh import Mesh, edge_adjacency, welded
from recog.geometry.raster import fill
from recog.geometry.sphere import even_directions, upright_rotations
from recog.geometry.stable import find_stable_poses
from recog.jit import kernel
from recog.outlines.tracing import gyration_frame, trace
from recog.protocols import Description
from recog.refine.stored_views import direction_bytes
from recog.render.contours import scan_contour, stored_contour, view_vertices
from recog.retrieve.fragments import view_fragments
from recog.retrieve.moments import magnitude_codes, moments_to_bytes, outline_moments
from recog.retrieve.views import FRAGMENT_SCALE, PARTS, WHOLE

FAR_VIEWS = 1000  # about 6.5 degrees apart
_NEAR_VIEWS, _NEARNESS = 600, 0.28  # an object within a few radii of the camera looks different
_RADIUS = 72.0  # of the drawings, in pixels
_CONTOUR_SPACING = 2.5
_TIP_DIRECTIONS = even_directions(300).astype(np.float32)  # close enough to find the diameter within 0.3 %


class View(NamedTuple):
    """A silhouette's loops and its contour, in the frame of `rotation` and the unit of the model's ball."""

    rotation: Array
    nearness: float
    points: Array
    starts: Array
    contour: Array


def describe_mesh(mesh: Mesh) -> Description:
    solid = solid_arrays(mesh)
    whole, (*centre, radius) = welded(mesh), solid["ball"][0]  # simplifying can tilt a facet by a degree
    solid["stable"] = find_stable_poses((whole.vertices - centre) / radius, whole.faces)
    far, near = (
        drawn_views(solid, even_directions(FAR_VIEWS)),
        drawn_views(solid, even_directions(_NEAR_VIEWS), _NEARNESS),
    )
    surface = surface_arrays(mesh, solid)
    info = {"kind": "mesh", "faces": len(mesh.faces), "coloured": "colours" in surface}
    return describe_views(solid | surface, [far, near], info)


def solid_arrays(mesh: Mesh) -> dict[str, Array]:
    """What is stored of a mesh itself: simplified, and moved into the unit ball."""
    mesh = welded(mesh)
    if not len(mesh.faces):
        raise InputError("every face of the mesh is a point or a line")
    centre, radius = bounding_ball(mesh.vertices)
    coarse = simplified(Mesh(mesh.name, (mesh.vertices - centre) / radius, mesh.faces))
    vertices, axes = coarse.vertices.astype(np.float32), principal_axes(coarse)
    vertices.flags.writeable = False
    return {
        "vertices": vertices,
        "faces": coarse.faces.astype(np.uint32),
        "adjacency": edge_adjacency(coarse.faces),
        "ball": np.r_[centre, radius][None],
        "axes": axes[None],
        "mirror": np.array([mirror_axis(coarse, axes)], np.int8),
    }


def drawn_views(solid: dict[str, Array], directions: Array, nearness: float = 0.0) -> Iterator[View]:
    """Leaves out those in which the solid vanishes, as a flat plate does edge-on."""
    eye, adjacency = (0.0, 0.0, nearness), solid["adjacency"]
    for rotation in upright_rotations(directions):
        turned, pixels, (left, top, width, height) = view_vertices(solid["vertices"], rotation, eye, _RADIUS)
        points, starts = trace(fill(pixels, adjacency, int(width) + 1, int(height) + 1))
        if len(points):
            _to_view_plane(points, left, top)
            yield View(rotation, nearness, points, starts, scan_contour(turned, pixels, adjacency, _CONTOUR_SPACING))


def describe_views(solid: dict[str, Array], groups: Iterable[Iterable[View]], info: dict[str, object]) -> Description:
    views: list[tuple[Array, float, tuple[float, ...], Array, Array]] = []
    parts = []
    for view in (view for group in groups for view in group):
        if not view.nearness:
            codes, places = view_fragments(view.points, view.starts)
            parts.append((np.full(len(codes), len(views)), codes, places))
        frame = gyration_frame(view.points, view.starts)
        moments = outline_moments(view.points, view.starts, *frame)
        views.append((view.rotation, view.nearness, frame, moments, stored_contour(view.contour)))
    if not parts:
        raise InputError("the mesh is too thin to have a silhouette")
    rotations, nearness, frames, moments, contours = map(np.array, zip(*views, strict=True))
    owners, codes, places = map(np.concatenate, zip(*parts, strict=True))
    arrays = solid | {
        "rotations": rotations.astype(np.float32),
        "nearness": nearness.astype(np.float32),
        "directions": direction_bytes(rotations, nearness),
        "frames": frames.astype(np.float32),
        "moments": moments_to_bytes(moments),
        "contours": contours,
        "fragments": np.c_[owners, np.rint(places.view(float) * FRAGMENT_SCALE)].astype(np.int16),
    }
    whole = np.rint(magnitude_codes(moments)).clip(0, 255).astype(np.uint8)
    facts = info | {"views": len(views), "diameter": _diameter(solid)}
    return Description(arrays, {WHOLE: whole, PARTS: np.rint(codes).astype(np.int8)}, facts)


def _diameter(solid: dict[str, Array]) -> float:
    """The greatest distance between two points of the solid, as BOP defines it."""
    tips = solid["vertices"][np.unique([(solid["vertices"] @ way).argmax() for way in _TIP_DIRECTIONS])].astype(float)
    return float(np.linalg.norm(tips[:, None] - tips, axis=2).max() * solid["ball"][0, 3])


@kernel
def _to_view_plane(points: Array, left: float, top: float) -> None:
    for k in range(len(points)):
        points[k, 0], points[k, 1] = (points[k, 0] + left) / _RADIUS, (points[k, 1] + top) / _RADIUS
