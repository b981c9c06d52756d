"""The outlines that some pieces of a region might stand for."""

from collections.abc import Iterator

import numpy as np

from recog.arrays import Array
from recog.outlines import touching
from recog.outlines.outline import Outline
from recog.outlines.pieces import Pieces
from recog.pictures.margins import Frame, Framed
from recog.scene import Region, Scene

_SOME_FALSE = 0.03  # of an outline: with so much on the frame or a neighbour, the object may go on beyond it
_MUCH_FRAME = 0.1  # with so much on the frame it surely does, unless the picture was cropped to it
_SPANS = 0.95  # of each side: thin tips may break off a cropped object


def versions(pieces: Pieces, groups: list[list[int]], part: Region, whole: Region, scene: Scene) -> Iterator[Outline]:
    """Each group as it stands; then the first without neighbours, specks, small holes and false edges, if it has any.

    The pieces are those of `part`: the whole region, or something cut from it.
    """
    loops, given = pieces.with_holes(groups[0]), 0
    frame = _frame(scene, whole)
    for group in groups if part is whole else ():
        points, starts = pieces.joined(pieces.with_holes(group))
        framed = _reaches_frame(whole, frame) and on_frame(points, scene, whole).mean() > _MUCH_FRAME
        if not framed or _is_tight_crop(pieces.loop(group[0]), frame):
            given += 1
            yield Outline.of(points, starts, scene.camera)

    sound = pieces.without_flaws(loops if whole.single else pieces.with_holes(groups[0][:1]), whole.rough)
    points, starts = pieces.joined(sound)
    false = on_frame(points, scene, whole)
    for other in scene.regions:  # where two instances touch, either may hide the other
        if other is not whole:
            false |= touching.is_beside(other, points, whole)
    if part is not whole:
        false |= touching.is_inside(whole, points)
    if given and false.mean() < _SOME_FALSE:
        if len(sound) < len(loops):
            yield Outline.of(points, starts, scene.camera)
    elif false.mean() < 1 - _SOME_FALSE:
        yield Outline.of(points, starts, scene.camera, ignored=false)


def _reaches_frame(region: Region, frame: Frame | None) -> bool:
    if frame is None:
        return False
    (height, width), x, y = region.mask.shape, region.x - frame.x, region.y - frame.y
    return bool(min(x, y, frame.width - x - width, frame.height - y - height) <= 0)


def _is_tight_crop(points: Array, frame: Frame | None) -> bool:
    """Whether the largest piece all but spans the picture both ways."""
    return frame is not None and bool((np.ptp(points, axis=0) >= np.multiply(frame[2:], _SPANS)).all())


def _frame(scene: Scene, region: Region | None) -> Frame | None:
    return region.frame if isinstance(region, Framed) else scene.size and Frame(0, 0, *scene.size)


def on_frame(points: Array, scene: Scene, region: Region | None = None) -> Array:
    """Which traced points lie on the scene's frame or, where their region's picture has a margin, on that."""
    if (frame := _frame(scene, region)) is None:
        return np.zeros(len(points), bool)
    return np.asarray(((points < frame[:2]) | (points > np.add(frame[:2], frame[2:]) - 1)).any(1))
