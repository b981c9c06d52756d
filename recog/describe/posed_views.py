"""Describing posed silhouettes.

Their visual hull serves as a mesh for the views between them. Perspective and errors in the angles eat into a hull, so
the silhouettes themselves are kept as views too, with depths taken from it. Photographs colour it.
"""

import attrs
import cv2
import numpy as np

from recog.arrays import Array
from recog.describe.hull import Hull, visual_hull
from recog.describe.meshes import FAR_VIEWS, View, describe_views, drawn_views, solid_arrays
from recog.describe.painting import PosedPhotograph, painted
from recog.describe.registration import Registration, register
from recog.errors import InputError
from recog.geometry.mesh import Mesh
from recog.geometry.sphere import even_directions
from recog.outlines.outline import Outline
from recog.outlines.tracing import trace
from recog.protocols import Description
from recog.sources import PosedViews

MAX_VIEWS = 2_000
_LEAST_PIXELS = 30
_CONTOUR_POINTS = 256
_BULGE = 0.04  # times the square of the angle between views: how far a hull typically stands off the object, in radii
_ODD_ERROR, _ODD_RATIO = 0.05, 4  # a view is left out that disagrees by so many radii, and so many times the usual
_COVER, _COVER_DEGREES = 2.5, (15, 28)  # poses are sought so many spacings from a view, within these bounds


def describe_posed_views(views: PosedViews) -> Description:
    names = views.view_names or tuple(map(str, range(len(views.masks))))
    if len(names) > MAX_VIEWS:
        raise InputError(f"{len(names):,} posed views are more than the limit of {MAX_VIEWS:,}")
    faults = {k: "shows no object" for k, mask in enumerate(views.masks) if not _LEAST_PIXELS <= mask.sum() < mask.size}
    usable = [k for k in range(len(names)) if k not in faults]
    if not usable:
        raise InputError("no view shows an object")
    registration = _register(views, usable)
    odd = registration.errors > max(_ODD_ERROR, _ODD_RATIO * np.median(registration.errors))
    if odd.any():
        faults |= dict.fromkeys(
            np.array(usable)[odd].tolist(), "disagrees with the others: check its angles and its mask"
        )
        usable = [k for k in usable if k not in faults]
        registration = _register(views, usable)

    masks, rotations = [views.masks[k] for k in usable], views.rotations[usable]
    hull = visual_hull(masks, rotations, registration)
    vertices, faces = hull.surface()
    if not len(faces):
        raise InputError("the views fit no one solid: check their angles")
    solid = solid_arrays(Mesh(views.name, vertices, faces))
    ball = solid["ball"][0]
    places = list(zip(masks, rotations, registration.scales, registration.offsets, strict=True))
    photographs = [views.photographs[k] if views.photographs else None for k in usable]
    if shown := [
        PosedPhotograph(each, *place) for each, place in zip(photographs, places, strict=True) if each is not None
    ]:
        solid["colours"] = painted(Mesh(views.name, solid["vertices"] * ball[3] + ball[:3], solid["faces"]), shown)
    given = [_given_view(*place, hull, ball) for place in places]
    solid["given_contours"] = np.array([view.contour for view in given], np.float16)
    solid["mirror"][:] = -1  # a mirror image might be a view that the pictures do not cover
    solid["ball"] = np.array([[0, 0, 0, ball[3] / registration.scales[0]]])  # in pixels of the first view

    spacing = _spacing(-rotations[:, 2])
    solid["tolerance"] = np.array([np.median(registration.errors) / ball[3] + _BULGE * spacing**2])

    spread, reach = even_directions(FAR_VIEWS), np.clip(_COVER * spacing, *np.radians(_COVER_DEGREES))
    groups = [given, drawn_views(solid, spread[(spread @ -rotations[:, 2].T).max(1) > np.cos(reach)])]
    described = describe_views(solid, groups, {"kind": "posed views", "pictures": len(usable)})
    notes = tuple(f"view {names[k]} is left out: it {fault}" for k, fault in sorted(faults.items()))
    return attrs.evolve(described, notes=notes)


def _given_view(mask: Array, rotation: Array, scale: float, offset: Array, hull: Hull, ball: Array) -> View:
    pixels, starts = trace(np.array(mask, bool, order="C"))
    outline = Outline.of(pixels, starts, None)
    samples = outline.fine[:, np.arange(_CONTOUR_POINTS) * outline.fine.shape[1] // _CONTOUR_POINTS].T
    flat, centre = outline.viewport.pixels(samples[:, :2]) * scale + offset, rotation @ ball[:3]
    contour = np.c_[
        (np.c_[flat, hull.grazing_depths(flat, rotation)] - centre) / ball[3], samples[:, 2:], np.ones(len(flat))
    ]
    points = (pixels * scale + offset - centre[:2]) / ball[3]
    return View(rotation, 0.0, points, starts, np.ascontiguousarray(contour.T, np.float32))


def _register(views: PosedViews, usable: list[int]) -> Registration:
    masks = [views.masks[k] for k in usable]
    hulls = [cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8))).reshape(-1, 2).astype(float) for mask in masks]
    return register(hulls, views.rotations[usable], len({mask.shape for mask in masks}) == 1)


def _spacing(given: Array) -> float:
    """The usual angle, in radians, from one of these directions to the next."""
    cosines = given @ given.T
    cosines[cosines > 1 - 1e-6] = -1
    return float(min(np.median(np.arccos(cosines.max(1).clip(-1, 1))), np.radians(_COVER_DEGREES[1])))
