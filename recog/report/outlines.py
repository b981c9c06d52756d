"""Back-projected meshes in an overlay: their outlines, and where they agree with the scene's mask."""

from collections.abc import Sequence

import attrs
import cv2
import numpy as np

from recog.arrays import Array
from recog.geometry.camera import Camera
from recog.geometry.raster import fill
from recog.library import Library
from recog.models import Model
from recog.render.posed import PosedMesh
from recog.report.pen import INK, MATCHED, MISSING, STRAY, Pen, hatching
from recog.report.window import Window
from recog.results import Detection
from recog.silhouettes import mesh_of

_OUTLINE_DETAIL = 2  # outlines are traced this much finer than the picture
_FOR_MISS = 0.6  # opacity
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
        low, high = bounds(places, window.size)
        return fill(np.ascontiguousarray(places - low), self.wings, *(high - low).tolist()), low[0], low[1]


def bounds(places: Array, size: tuple[int, int]) -> tuple[Array, Array]:
    """The low and high corners of a box about some places (n, 2), cut to a picture's size but never empty."""
    low = np.clip(np.floor(places.min(0)) - 1, 0, np.subtract(size, 1)).astype(int)
    return low, np.clip(np.ceil(places.max(0)) + 2, low + 1, size).astype(int)


def mesh_model(library: Library | None, detection: Detection) -> Model | None:
    """The detection's model, if the library holds a mesh or a visual hull of it."""
    name = detection.model
    return library[name] if library and name in library and library[name].representation == "silhouettes" else None


def projection_of(library: Library | None, detection: Detection, camera: Camera | None) -> Projection | None:
    """None where there is no mesh, or the pose does not place it in the picture."""
    model, pose = mesh_model(library, detection), detection.pose
    if not (model and pose and (posed := PosedMesh.of(mesh_of(model), pose, camera))):
        return None
    return Projection(posed.pixels, model.arrays["adjacency"])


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


def paint_evidence(pen: Pen, kinds: Array, is_miss: bool, judged: bool) -> None:
    """Colours the evidence. Where a model has no outline to judge it by, unmatched evidence is plain, not stray."""
    left, top, width, height = cv2.boundingRect(kinds)
    if not width:
        return
    kinds, pixels = (each[top : top + height, left : left + width] for each in (kinds, pen.pixels))
    kinds[(kinds == _IN_MODEL) & ~hatching(kinds.shape, pen.unit)] = 0
    palette = np.zeros((256, 1, 3), np.uint8)
    palette[[_IN_SCENE, _IN_MODEL, _IN_SCENE | _IN_MODEL], 0] = STRAY if judged else INK, MISSING, MATCHED
    opacity = _FOR_MISS if is_miss else 1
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
