"""The visible edges of detected meshes, drawn over a photograph."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import attrs
import cv2
import numpy as np

from recog.arrays import Array
from recog.describe.layout import is_mesh, surface_mesh
from recog.geometry.camera import Camera
from recog.library import Library
from recog.render.depth import interpolate
from recog.render.posed import PosedMesh
from recog.report.outlines import bounds, mesh_model
from recog.report.pen import EDGE, GROUND, INK, Pen, hatching
from recog.report.window import Window
from recog.results import Detection

_DETAIL = 2  # edges are found this much finer than the picture
_CREASE = math.cos(math.radians(40))  # faces that meet at a sharper angle show an edge
_LEAST_STEP = 3  # in depth, as a multiple of the width of a pixel
_SHORTEST = 10  # fine pixels of an inner edge; a scanned surface has many specks
_CONTOUR, _INNER, _HALO = 3, 2, 2  # widths of lines in fine pixels
_HALO_OPACITY = 0.55


class _Layer(NamedTuple):
    """One mesh within its `box` of the picture. Both kinds of edge lie on its own pixels."""

    box: tuple[slice, slice]
    nearness: Array
    contour: Array
    inner: Array


def draw_edges(
    picture: Array,
    library: Library | None,
    detections: Sequence[Detection],
    camera: Camera | None = None,
    *,
    window: Window | None = None,
    width: float = 1,
    dashed: bool = False,
) -> None:
    """Draws each mesh's contour, creases and steps in depth, where neither it nor another detection hides them.

    Poses from afar have no depth, so of those the earlier hides the later. What has no mesh to draw is left out.

    Args:
        picture: RGB bytes (h, w, 3), changed in place. It is the scene at its own size, or else a `window` onto it.
        width: Makes the lines so many times as wide.
    """
    pen, window = Pen(picture, width), window or Window(0, 0, picture.shape[1], picture.shape[0], 1)
    fine = attrs.evolve(window, zoom=window.zoom * _DETAIL)
    size = window.size[0] * _DETAIL, window.size[1] * _DETAIL
    layers = list(_layers(library, detections, camera, fine, size))
    nearest = np.full(size[::-1], -np.inf, np.float32)
    for layer in layers:
        np.maximum(nearest[layer.box], layer.nearness, out=nearest[layer.box])
    contour, inner = np.zeros((2, *nearest.shape), bool)
    for layer in layers:
        is_seen = layer.nearness >= nearest[layer.box]
        contour[layer.box] |= layer.contour & is_seen
        inner[layer.box] |= layer.inner & is_seen
    if dashed:
        dashes = hatching(nearest.shape, 3 * _DETAIL * pen.unit)
        contour, inner = contour & dashes, inner & dashes
    lines = _widened(contour, _CONTOUR * pen.unit) | _widened(inner, _INNER * pen.unit)
    halo = _widened(lines, 1 + _HALO * pen.unit)
    for drawn, colour, opacity in (halo, GROUND, _HALO_OPACITY), (lines, INK if dashed else EDGE, 1):
        pen.blend(cv2.resize(drawn * np.uint8(255 * opacity), window.size, interpolation=cv2.INTER_AREA), colour)


def _layers(
    library: Library | None,
    detections: Sequence[Detection],
    camera: Camera | None,
    window: Window,
    size: tuple[int, int],
) -> Iterator[_Layer]:
    for rank, detection in enumerate(detections):
        model, pose = mesh_model(library, detection), detection.pose
        if not (model and pose and (posed := PosedMesh.of(surface_mesh(model), pose, camera))):
            continue
        places = window.place(posed.pixels)
        low, high = bounds(places, size)
        shown, nearness = posed.z_buffer(places := places - low, tuple((high - low).tolist()))
        contour = (shown >= 0) & _widened(shown < 0, 3).view(bool)
        inner = _inner_edges(posed, places, shown, nearness) if is_mesh(model) else np.zeros_like(contour)
        if pose.scale is not None:
            nearness[shown >= 0] = -rank
        yield _Layer((slice(low[1], high[1]), slice(low[0], high[0])), nearness, contour, inner)


def _inner_edges(posed: PosedMesh, places: Array, shown: Array, nearness: Array) -> Array:
    """The nearer of each two neighbouring pixels between which the surface folds or steps."""
    normals, edges = posed.normals(), np.zeros(shown.size, np.uint8)
    points = interpolate(places, np.asarray(posed.faces, np.uint32), shown, posed.turned).reshape(-1, 3)
    least_step = _LEAST_STEP * np.ptp(posed.turned[:, :2], axis=0).max() / (np.ptp(places, axis=0).max() + 1e-30)
    faces, near, width = shown.ravel(), nearness.ravel(), shown.shape[1]
    for offset in 1, width:
        before, after = faces[:-offset], faces[offset:]
        first = np.flatnonzero((before != after) & (before >= 0) & (after >= 0))
        first = first[first % width + offset % width < width]
        pairs = np.stack([first, first + offset])
        facing = normals[faces[pairs]]
        steps = np.abs((facing * (points[pairs[0]] - points[pairs[1]])).sum(2)).max(0)
        pairs = pairs[:, (facing.prod(0).sum(1) < _CREASE) | (steps > least_step)]
        edges[np.where(near[pairs[0]] > near[pairs[1]], *pairs)] = 1
    _, labels, stats, _ = cv2.connectedComponentsWithStats(edges.reshape(shown.shape))
    return np.asarray((labels > 0) & (stats[:, cv2.CC_STAT_AREA] >= _SHORTEST).take(np.asarray(labels, int)))


def _widened(mask: Array, width: float) -> Array:
    side = max(1, round(width))
    return cv2.dilate(mask.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)))
