"""Back-projected meshes in an overlay: their outlines, and where they agree with the scene's mask."""

from collections.abc import Sequence

import attrs
import cv2
import numpy as np

from recog.arrays import Array
from recog.geometry.camera import Camera
from recog.geometry.raster import fill
from recog.library import Library
from recog.report.pen import INK, MATCHED, MISSING, STRAY, Pen, hatching
from recog.report.window import Window
from recog.results import Detection
from recog.scene import Scene
from recog.silhouettes import mesh_of

_OUTLINE_DETAIL = 2  # outlines are traced this much finer than the picture
_ON_PHOTOGRAPH, _FOR_MISS = 0.55, 0.6  # opacities
# A photograph goes darker and nearly grey, or blue would vanish on a sky and turn green on a yellow part.
_MUTED = 0.15 * np.eye(3) + 0.35 * np.array([0.3, 0.59, 0.11])
_DASH, _DASH_GAP = 16, 10  # in traced points, for the closest miss
_IN_SCENE, _IN_MODEL = 1, 2


@attrs.frozen(eq=False)
class Projection:
    """A mesh's vertices in scene coordinates, and its edges."""

    pixels: Array
    wings: Array

    def fill(self, window: Window) -> tuple[Array, int, int]:
        """The silhouette within its own box in a window's picture, and that box's corner."""
        places = window.place(self.pixels)
        low = np.clip(np.floor(places.min(0)) - 1, 0, np.subtract(window.size, 1)).astype(int)
        high = np.clip(np.ceil(places.max(0)) + 2, low + 1, window.size).astype(int)
        return fill(np.ascontiguousarray(places - low), self.wings, *(high - low).tolist()), low[0], low[1]


def projection_of(library: Library | None, detection: Detection, camera: Camera | None) -> Projection | None:
    """None where there is no mesh, or the pose does not place it in the picture."""
    pose, name = detection.pose, detection.model
    if not (library and pose and name in library and library[name].representation == "silhouettes"):
        return None
    mesh, wings = mesh_of(library[name]), library[name].arrays["adjacency"]
    in_front = pose.translation is not None and (mesh.vertices @ pose.rotation[2]).min() > -pose.translation[2]
    if not (camera and in_front if pose.scale is None else pose.origin is not None):
        return None
    pixels = pose.project(mesh.vertices, camera)
    return Projection(pixels, wings) if np.isfinite(pixels).all() else None


def evidence(mask: Array, solids: Sequence[Projection], window: Window) -> Array:
    """For each pixel of the picture: _IN_SCENE if the mask has it, plus _IN_MODEL if a silhouette does.

    The two are compared at the scene's own pixels, so that an enlarged staircase does not pass for an error.
    """
    grid = attrs.evolve(window, zoom=min(window.zoom, 1))
    kinds = grid.show(mask.view(np.uint8)).copy()
    for solid in solids:
        silhouette, left, top = solid.fill(grid)
        height, width = silhouette.shape
        kinds[top : top + height, left : left + width] |= silhouette.view(np.uint8) * np.uint8(_IN_MODEL)
    return cv2.resize(kinds, window.size, interpolation=cv2.INTER_NEAREST_EXACT)


def paint_evidence(pen: Pen, kinds: Array, scene: Scene, is_miss: bool, judged: bool) -> None:
    """Colours the evidence. Where a model has no outline to judge it by, unmatched evidence is plain, not stray."""
    if scene.photograph is not None:
        cv2.transform(pen.pixels, _MUTED, pen.pixels)
    left, top, width, height = cv2.boundingRect(kinds)
    if not width:
        return
    kinds, pixels = (each[top : top + height, left : left + width] for each in (kinds, pen.pixels))
    kinds[(kinds == _IN_MODEL) & ~hatching(kinds.shape, pen.unit)] = 0
    palette = np.zeros((256, 1, 3), np.uint8)
    palette[[_IN_SCENE, _IN_MODEL, _IN_SCENE | _IN_MODEL], 0] = STRAY if judged else INK, MISSING, MATCHED
    opacity = _ON_PHOTOGRAPH if scene.photograph is not None else _FOR_MISS if is_miss else 1
    blended = cv2.addWeighted(cv2.applyColorMap(kinds, palette), opacity, pixels, 1 - opacity, 0)
    cv2.copyTo(blended, kinds, pixels)


def draw_outlines(pen: Pen, solids: Sequence[Projection], window: Window, dashed: bool) -> None:
    fine = attrs.evolve(window, zoom=window.zoom * _OUTLINE_DETAIL)
    for solid in solids:
        silhouette, *corner = solid.fill(fine)
        traced, _ = cv2.findContours(silhouette.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE, offset=corner)
        if dashed:
            traced = [
                loop[start : start + _DASH] for loop in traced for start in range(0, len(loop), _DASH + _DASH_GAP)
            ]
        smooth = [cv2.approxPolyDP(path, 0.9, not dashed) for path in traced]
        pen.lines([(path + 0.5) / _OUTLINE_DETAIL - 0.5 for path in smooth], INK, closed=not dashed)
