"""The demo's picture: a photograph beside its overlay, and below them masks, overlays and the poses found."""

from collections.abc import Sequence

import attrs
import cv2
import numpy as np
from PIL import Image

from recog.arrays import Array
from recog.library import Library
from recog.pictures import full_frame
from recog.render.posed import PosedMesh
from recog.report import marks
from recog.report.overlays import overlay, window_onto
from recog.report.pen import FAINT, GROUND, INK, PANEL, Pen
from recog.report.window import Window
from recog.results import Result
from recog.scene import Scene
from recog.silhouettes import mesh_of

_TILE, _MARGIN, _HEADING, _CAPTION, _LEGEND = 250, 36, 46, 84, 378  # pixels
_UNIT = 1.5
_PHOTOGRAPH_HEADINGS = ("A photograph goes in, with no mask", "Out come the known objects, named and posed in 3-D")
_MASK_HEADINGS = ("Or a silhouette goes in", "The best model is laid over it", "Out come its name and its pose")
_LIGHT = np.array([-0.42, -0.58, -0.7])  # toward the lamp, in the camera's frame: above, left and in front
_SHADOW, _HIGHLIGHT = np.array([28, 66, 110]), np.array([206, 232, 255])


def poster(library: Library, photograph: tuple[Scene, Result], masks: Sequence[tuple[Scene, Result]]) -> Image.Image:
    """The results must be of meshes, and without a camera."""
    width = 2 * _MARGIN + len(masks) * _TILE
    return Image.fromarray(np.vstack([_side_by_side(library, *photograph, width), _columns(library, masks, width)]))


def _side_by_side(library: Library, scene: Scene, result: Result, width: int) -> Array:
    assert scene.photograph is not None
    side, top = (width - 3 * _MARGIN) // 2, _MARGIN // 2 + _HEADING
    plain = window_onto(scene, result, side, False).show(scene.photograph)
    drawn = np.asarray(overlay(library, scene, result, size=side))[: len(plain)]  # without the legend
    pen = Pen(np.full((top + len(plain), width, 3), GROUND, np.uint8), _UNIT)
    for left, picture, words in zip((_MARGIN, 2 * _MARGIN + side), (plain, drawn), _PHOTOGRAPH_HEADINGS, strict=True):
        pen.pixels[top:, left : left + side] = picture
        _heading(pen, words, left, left + side, top)
    return pen.pixels


def _columns(library: Library, scenes: Sequence[tuple[Scene, Result]], width: int) -> Array:
    row = _HEADING + _TILE
    pen = Pen(np.full((_MARGIN // 2 + 3 * row + _CAPTION, width, 3), GROUND, np.uint8), _UNIT)
    tops = [_MARGIN // 2 + _HEADING + step * row for step in range(3)]
    for column, (scene, result) in enumerate(scenes):
        left, window = _MARGIN + column * _TILE, window_onto(scene, result, _TILE, True)
        tiles = [pen.pixels[top : top + _TILE, left : left + _TILE] for top in tops]
        Pen(tiles[0]).blend(window.show(full_frame(scene.regions, scene.size or (0, 0)) * np.uint8(255)), INK)
        tiles[1][:] = overlay(library, scene, result, size=_TILE, thumbnail=True)
        name, detail = "nothing known", "no model explains it"
        for found in result.detections[:1]:
            if found.pose and (posed := PosedMesh.of(mesh_of(library[found.model]), found.pose, None)):
                Pen(tiles[2]).blend(*_shaded(posed, window))
                name, detail = found.model, f"score {found.score:.2f}"
        if not result.detections:
            Pen(tiles[2], _UNIT).text("?", (_TILE - pen.width("?", 64)) / 2, _TILE / 2, 64, (70, 84, 104))
        for words, below, size, colour, weight in (name, 16, 17, INK, 600), (detail, 46, 13, FAINT, 400):
            start = left + (_TILE - pen.width(words, size, weight)) / 2
            pen.text(words, start, tops[2] + _TILE + below, size, colour, weight)
    for top, words in zip(tops, _MASK_HEADINGS, strict=True):
        _heading(pen, words, _MARGIN, width - _MARGIN - _LEGEND * (top == tops[1]), top)
    marks.legend(pen, width - _MARGIN - _LEGEND + 20, tops[1] - _HEADING / 2)
    return pen.pixels


def _heading(pen: Pen, words: str, left: float, right: float, bottom: float) -> None:
    end = pen.text(words, left, middle := bottom - _HEADING / 2, 15, INK, 500)
    pen.panel(end + 20, middle, right - end - 20, 2, PANEL)


def _shaded(posed: PosedMesh, window: Window) -> tuple[Array, Array]:
    """Coverage and colours of a lit mesh, drawn at twice the size."""
    fine = attrs.evolve(window, zoom=2 * window.zoom)
    shown, _ = posed.z_buffer(fine.place(posed.pixels), fine.size)
    light = np.r_[np.maximum(posed.normals() @ _LIGHT, 0) ** 1.5, 0.5][shown]
    layers = (shown >= 0) * 255.0, _SHADOW + light[..., None] * (_HIGHLIGHT - _SHADOW)
    cover, colours = (cv2.resize(layer, window.size, interpolation=cv2.INTER_AREA) for layer in layers)
    return cover, colours
