"""A result drawn over its scene."""

import os
from collections.abc import Sequence

import attrs
import cv2
import numpy as np
from PIL import Image

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.io import SceneLike, as_scene
from recog.io.files import Blame
from recog.library import Library
from recog.pictures import full_frame
from recog.report import marks
from recog.report.edges import draw_edges
from recog.report.outlines import draw_outlines, evidence, paint_evidence, projection_of
from recog.report.pen import GROUND, Pen
from recog.report.window import Window
from recog.results import Detection, Result
from recog.scene import Scene

# The longest picture whose lines are one pixel wide. A thumbnail of one object is shown small, so it gets bolder ones.
_FINE_SIDE, _BOLD_SIDE = 960, 290


def overlay(
    library: Library | None,
    scene: SceneLike,
    result: Result | Sequence[Detection],
    *,
    camera: Camera | None = None,
    size: int | None = None,
    thumbnail: bool = False,
) -> Image.Image:
    """What was found, drawn over the scene; or, where nothing was, the closest miss of an explained result.

    Args:
        library: Gives the meshes. Without it, or without the camera of a perspective pose, they are drawn as boxes.
        result: From `Recognizer.result`, or the list from `Recognizer.find`.
        size: The longer side of the scene in the picture; by default 640 to 1600 pixels, as the scene needs.
        thumbnail: Closes in on the objects, and leaves out the legend and a lone label.
    """
    if size is not None and size < 1:
        raise InputError(f"size must be a number of pixels, not {size}")
    seen = as_scene(scene, camera)
    result = result if isinstance(result, Result) else Result(seen.name, tuple(result))
    seen = seen if seen.camera else attrs.evolve(seen, camera=result.exif_camera)
    shown, is_miss = _shown(result), bool(result.rejected) and not result.detections
    projections = {each: projection_of(library, each, seen.camera) for each in shown}
    solids = [projection for projection in projections.values() if projection]
    frame, window = _frame(seen), window_onto(seen, result, size, thumbnail)

    unit = max(window.size) / (_BOLD_SIDE if thumbnail and len(shown) < 2 else _FINE_SIDE)
    pen = Pen(_background(seen, window), max(1, unit))
    if seen.photograph is not None:
        marks.given(pen, window, seen)
        draw_edges(pen.pixels, library, shown, seen.camera, window=window, width=pen.unit, dashed=is_miss)
    else:
        if frame and seen.regions:
            kinds = evidence(full_frame(seen.regions, frame), solids, window)
            paint_evidence(pen, kinds, is_miss, judged=all(projections.values()))
        draw_outlines(pen, solids, window, dashed=is_miss)
    marks.points(pen, window, seen.points, shown)
    for detection in shown:
        if not projections[detection]:
            marks.corners(pen, window, detection)
    if len(shown) > (1 if thumbnail else 0):
        marks.labels(pen, window, shown, is_miss)
    for detection in result.detections:
        marks.axes(pen, window, detection, seen.camera)
    if thumbnail:
        return Image.fromarray(pen.pixels)
    is_whole = frame is None or (window.width, window.height) == frame
    return Image.fromarray(marks.with_legend(pen, None if is_whole else window, result, _key(seen, shown)))


def save_overlay(
    library: Library | None, scene: SceneLike, result: Result | Sequence[Detection], path: str | os.PathLike[str]
) -> None:
    """Writes `overlay`'s picture, in the format that the path's suffix names."""
    picture = np.asarray(overlay(library, scene, result))
    with Blame(path):
        if not cv2.haveImageWriter(suffix := "picture" + os.path.splitext(path)[1]):
            raise InputError("needs the suffix of a picture format, such as .png")
        encoded = cv2.imencode(suffix, cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1]  # several times quicker than Pillow
        with open(path, "wb") as file:
            file.write(encoded.data)


def _shown(result: Result) -> Sequence[Detection]:
    return result.detections or [trial.detection for trial in result.rejected[:1]]


def _key(scene: Scene, shown: Sequence[Detection]) -> marks.Key:
    if scene.points is not None or any(each.points for each in shown):
        return "points"
    return "areas" if scene.photograph is None else "edges and masks" if scene.regions or scene.boxes else "edges"


def _frame(scene: Scene) -> tuple[int, int] | None:
    return scene.size if scene.photograph is None else (scene.photograph.shape[1], scene.photograph.shape[0])


def window_onto(scene: Scene, result: Result, side: int | None, close: bool) -> Window:
    """A window that holds everything worth seeing."""
    parts = [np.empty((0, 2)) if scene.points is None else scene.points, *map(marks.extent, _shown(result))]
    parts += [np.array([(r.x, r.y), (r.x + r.mask.shape[1], r.y + r.mask.shape[0])]) for r in scene.regions]
    sizes = [max(each.box[2:]) for each in result.detections if each.box and max(each.box[2:]) > 0]
    return Window.onto(_frame(scene), np.concatenate(parts), np.median(sizes or [np.inf]), side, close)


def _background(scene: Scene, window: Window) -> Array:
    if scene.photograph is None:
        pixels = np.empty((*window.size[::-1], 3), np.uint8)
        Pen(pixels).panel(0, 0, *window.size, GROUND)
        return pixels
    if scene.photograph.ndim == 2:
        return cv2.cvtColor(window.show(scene.photograph, GROUND[1]), cv2.COLOR_GRAY2RGB)
    return window.show(scene.photograph, GROUND)
