"""What an overlay adds beside outlines: points, boxes, axes, labels and the legend."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import attrs
import cv2
import numpy as np

from recog.arrays import Array
from recog.evaluation.pairing import box_of
from recog.geometry.camera import Camera
from recog.report.pen import EDGE, FAINT, GROUND, INK, MATCHED, MISSING, PANEL, STRAY, Pen, hatching
from recog.report.window import Window
from recog.results import Detection, Result
from recog.scene import Scene

Key: TypeAlias = Literal["areas", "points", "edges", "edges and masks"]  # what a legend explains

_TEXT = 14
_LEAST_AXES = 80  # picture pixels of an object that has room for them
_SIDES = np.array([(0, -1), (0, 1), (1, 0), (-1, 0), (1, -1), (-1, -1), (1, 1), (-1, 1)])  # for a label, best first
_STEPS_AWAY = (0, 1.3, 3, 5)  # from its box, in its own heights
_LABEL_WEIGHT = 8  # how much worse it is to hide a label than an object
_LEGEND_ROW, _LEGEND_WIDTH = 32, 640  # in the pen's units


def extent(detection: Detection) -> Array:
    """The low and high corners (2, 2) of a detection in the scene, or none (0, 2)."""
    return np.reshape(box_of(detection) or (), (-1, 2)).cumsum(0)


def given(pen: Pen, window: Window, scene: Scene) -> None:
    """The outlines of the masks and boxes that came with a photograph."""
    paths: list[Array] = []
    for region in scene.regions:
        paths += cv2.findContours(
            region.mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(region.x, region.y)
        )[0]
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    paths += [square * (box.width, box.height) + (box.x - 0.5, box.y - 0.5) for box in scene.boxes]
    pen.lines([window.place(path) for path in paths], MISSING, closed=True)


def points(pen: Pen, window: Window, scene_points: Array | None, shown: Sequence[Detection]) -> None:
    """Matched points as dots, tied to their predicted places; missing ones as rings; stray ones as crosses."""
    seen = window.place(np.empty((0, 2)) if scene_points is None else scene_points)
    is_stray, ties, missing = np.ones(len(seen), bool), [], []
    for detection in shown:
        for name, place in (detection.points or {}).items():
            predicted, row = window.place(place)[0], (detection.matches or {}).get(name)
            if row is None:
                missing.append(predicted)
            elif 0 <= row < len(seen):
                is_stray[row] = False
                ties.append((seen[row], predicted))
            else:  # a corner that was found in a photograph
                ties.append((predicted, predicted))
    size = float(np.clip(max(window.size) / pen.unit / 160, 2.6, 4)) * (0.7 if len(seen) > 500 else 1)
    pen.crosses(seen[is_stray], 0.75 * size, STRAY)
    _rings(pen, missing, size)
    pen.lines(ties, INK)
    _dots(pen, [start for start, _ in ties], size)


def _dots(pen: Pen, centres: Sequence[Array], size: float) -> None:
    pen.dots(centres, size + 0.9, INK)
    pen.dots(centres, size, MATCHED)


def _rings(pen: Pen, centres: Sequence[Array], size: float) -> None:
    pen.dots(centres, size + 1.2, MISSING)
    pen.dots(centres, size - 0.9, GROUND)


def corners(pen: Pen, window: Window, detection: Detection) -> None:
    """The corners of a detection's box."""
    if len(box := window.place(extent(detection))):
        box += np.array([[-8], [8]]) * pen.unit
        arm = min(np.ptp(box, axis=0).min() / 4, 22 * pen.unit)
        sides = [(box[i, 0], box[j, 1], arm * (1 - 2 * i), arm * (1 - 2 * j)) for i in (0, 1) for j in (0, 1)]
        pen.lines([[(x + dx, y), (x, y), (x, y + dy)] for x, y, dx, dy in sides], INK, halo=True)


def axes(pen: Pen, window: Window, detection: Detection, camera: Camera | None) -> None:
    """The model's axes, from the middle of its box. Those that point toward the camera have a white tip."""
    box = extent(detection)
    span = np.ptp(box, axis=0).max() * window.zoom if len(box) else 0
    if detection.pose is None or not span > _LEAST_AXES * pen.unit:
        return
    rotation, middle = detection.pose.rotation, box.mean(0, keepdims=True)
    ray = np.zeros(2)
    if camera and detection.pose.translation is not None:
        ray = attrs.evolve(camera, distortion=()).normalise(middle)[0]  # near enough, and it never fails
    start, steps = window.place(middle)[0], (rotation[:2] - np.outer(ray, rotation[2])).T * 0.26 * span
    pen.lines([(start, start + step) for step in steps], INK, halo=True)
    for axis in np.argsort(-rotation[2]):
        tip, nearer = start + steps[axis], rotation[2, axis] < 0
        pen.dots(tip, 8.4, GROUND if nearer else INK)
        pen.dots(tip, 7.4, INK if nearer else GROUND)
        letter = "xyz"[axis]
        pen.text(letter, tip[0] - pen.width(letter, 12, 600) / 2, tip[1] - pen.unit, 12, GROUND if nearer else INK, 600)


def labels(pen: Pen, window: Window, shown: Sequence[Detection], is_miss: bool) -> None:
    """Each name and score, above its box; or where it hides least, with a line to the box."""
    size = _TEXT if len(shown) < 4 else 0.8 * _TEXT
    tall, pad = 1.7 * size * pen.unit, 0.5 * size * pen.unit
    boxes = [window.place(extent(each)) if len(extent(each)) else np.zeros((2, 2)) for each in shown]
    taken = np.clip(np.nan_to_num([*boxes, *np.zeros((len(boxes), 2, 2))]), 0, window.size)  # boxes, then labels
    weights, written = np.repeat([1, _LABEL_WEIGHT], len(boxes)), []
    for row, detection in enumerate(shown):
        name = "closest miss: " * is_miss + pen.shortened(detection.model, size, window.size[0] / 2, 600)
        score = f"  {detection.score:.2f}"
        room = np.array([pen.width(name, size, 600) + pen.width(score, size) + 2 * pad, tall])
        middle, reach = taken[row].mean(0), (np.ptp(taken[row], axis=0) + room) / 2 + pad
        starts = np.concatenate([middle + _SIDES * (reach + step * tall) - room / 2 for step in _STEPS_AWAY])
        starts = np.clip(starts, 0, np.maximum(window.size - room, 0))
        shared = np.minimum(starts[:, None] + room, taken[:, 1]) - np.maximum(starts[:, None], taken[:, 0])
        best = np.argmin(np.maximum(shared, 0).prod(2) @ weights + np.arange(len(starts)) * tall)
        taken[len(boxes) + row] = starts[best], starts[best] + room
        written.append((name, score, starts[best], room[0]))
        if len(shown) > 1:
            centre = starts[best] + room / 2
            inner = middle + (np.clip(centre, *taken[row]) - middle) * 0.7
            pen.lines([(centre, inner)], INK, halo=True)
    for name, score, (left, top), wide in written:
        pen.panel(left, top, wide, tall, PANEL if is_miss else INK)
        end = pen.text(name, left + pad, top + tall / 2, size, INK if is_miss else GROUND, 600)
        pen.text(score, end, top + tall / 2, size, FAINT if is_miss else PANEL)


def with_legend(picture: Pen, closed_in: Window | None, result: Result, key: Key) -> Array:
    """The picture, centred above a strip with the legend and a word on the result."""
    unit, (height, width, _) = picture.unit, picture.pixels.shape
    row, full = round(_LEGEND_ROW * unit), max(width, _LEGEND_WIDTH)
    reason = "".join(f"; the closest miss was turned down: {trial.reason}" for trial in result.rejected[:1])
    reason = f": {result.reason}" if result.reason else reason
    said = result.error or ("" if result.detections else f"Nothing known here{reason}")
    pen = Pen(np.empty((height + row * (2 if said else 1), full, 3), np.uint8), unit)
    pen.panel(0, 0, full, len(pen.pixels), PANEL)
    pen.pixels[:height, (full - width) // 2 :][:, :width] = picture.pixels
    if said:
        words = pen.shortened(said, 13, full - 24 * unit, 500)
        pen.text(words, 12 * unit, height + 0.6 * row, 13, INK, 500)
    middle = len(pen.pixels) - row / 2
    end = legend(pen, 12 * unit, middle, key)
    where = result.scene
    if closed_in:
        where += f"  from ({closed_in.x:.0f}, {closed_in.y:.0f}), {closed_in.width:.0f} px wide"
    where = pen.shortened(where, 12, full - end - 12 * unit)
    pen.text(where, full - 12 * unit - pen.width(where, 12), middle, 12, FAINT)
    return pen.pixels


def legend(pen: Pen, x: float, middle: float, key: Key = "areas") -> float:
    """Draws the key to the colours from `x`, and returns where it ends."""
    side = round(13 * pen.unit)
    lines = {"edges": [("model", EDGE)], "edges and masks": [("model", EDGE), ("mask or box", MISSING)]}
    for word, colour in lines.get(key, [("matched", MATCHED), ("missing", MISSING), ("stray", STRAY)]):
        centre = [np.array([x + side / 2, middle])]
        if key in lines:
            pen.panel(x, middle - pen.unit, side, 2 * pen.unit, colour)
        elif key == "areas":
            swatch = pen.pixels[round(middle - side / 2) :, round(x) :][:side, :side]
            swatch[hatching(swatch.shape, pen.unit) | (colour != MISSING)] = colour
        elif colour == STRAY:
            pen.crosses(centre, 3, STRAY)
        else:
            (_dots if colour == MATCHED else _rings)(pen, centre, 4)
        x = pen.text(word, x + side + 6 * pen.unit, middle, 13, INK) + 18 * pen.unit
    return x
