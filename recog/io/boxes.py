"""A detector's boxes, fitted to their photograph."""

import math

import attrs

from recog.errors import InputError
from recog.pictures import check_regions
from recog.scene import Box, Scene


def with_clipped_boxes(scene: Scene) -> Scene:
    """Boxes without area are passed over. So are all where there are masks but no photograph to look into."""
    if not scene.boxes:
        return scene
    check_regions(len(scene.boxes))
    if scene.photograph is None or scene.size is None:
        if not scene.regions:
            raise InputError("a box without a mask needs its photograph, and the picture is absent or read as a mask")
        return attrs.evolve(scene, boxes=())
    clipped = (_clipped(box, scene.size) for box in scene.boxes)
    return attrs.evolve(scene, boxes=tuple(box for box in clipped if box.width and box.height), masked=True)


def _clipped(box: Box, size: tuple[int, int]) -> Box:
    x, y, width, height = given = box.x, box.y, box.width, box.height
    if not (math.isfinite(sum(given)) and width >= 0 and height >= 0):
        raise InputError("the box ({:g}, {:g}, {:g}, {:g}) is no x, y, width and height".format(*given))
    left, top, right, bottom = max(x, 0), max(y, 0), min(x + width, size[0]), min(y + height, size[1])
    if right < left or bottom < top:
        raise InputError("the box ({:g}, {:g}, {:g}, {:g}) lies outside the picture of {} x {}".format(*given, *size))
    return attrs.evolve(box, x=left, y=top, width=right - left, height=bottom - top)
