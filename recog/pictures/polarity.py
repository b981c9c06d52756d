"""Which value of a mask is the object.

The background usually holds most of the frame's edge. In a tight crop of a squarish object it does not, and the
pixels cannot tell such a crop's notches and holes from small objects. There the likelier reading is marked as
doubtful, and verification may overturn it. The same goes for a mask within a margin, which looks like a rectangle
with holes.
"""

from collections.abc import Callable

import attrs
import numpy as np

from recog.arrays import Array
from recog.options import EVEN_ODDS
from recog.pictures.margins import Frame, Framed, Rectangle
from recog.pictures.regions import border, cropped, full_frame, outline_length
from recog.results import Detection, Result
from recog.scene import Region, Scene

_NOTCH_CONTACT = 0.5  # a notch in a tightly cropped object meets the frame along more than this share of its outline
_CORNER_CONTACT = 0.9  # the same in one corner, where an object that is mostly in view reaches about 0.8
_CROP_SLACK, _CROP_SHARE = 1.5, 0.01  # pixels, and share of a side, by which a fitted box may miss a crop's frame
_WHOLE = 0.95  # the visible share of an object that nothing hides
_SURE = 0.9  # the score that overturns a reading; a frame with a few notches resembles many things a little


@attrs.frozen(eq=False)
class Doubtful(Region):
    """Pixels that may instead be the background of a tight crop."""


def object_of(light: Array, outline: int) -> tuple[Region, ...]:
    """The likelier side of a boolean frame, whose `outline` has been measured."""
    edge = border(light)
    dark_contact = len(edge) - np.count_nonzero(edge)
    if 2 * dark_contact >= len(edge):
        (region,) = cropped(light)
        return (light_object(region, light.shape),)
    (region,) = cropped(~light)
    if dark_contact >= (_NOTCH_CONTACT if _reaches_across(region, light.shape) else _CORNER_CONTACT) * outline:
        (region,) = cropped(light)
    return (Doubtful(region.mask, region.x, region.y),)


def light_object(region: Region, shape: tuple[int, ...]) -> Region:
    """Light pixels in a mostly dark frame: the usual mask, doubted only where they look like notches."""
    height, width = region.mask.shape
    if region.x and region.y and region.x + width < shape[1] and region.y + height < shape[0]:
        return region
    frame = full_frame([region], (shape[1], shape[0]))
    in_corner = frame[[0, 0, -1, -1], [0, -1, 0, -1]].any()
    return Doubtful(region.mask, region.x, region.y) if in_corner or _is_notch(frame) else region


def whole_object(regions: tuple[Region, ...], size: tuple[int, int]) -> Array:
    """The frame of a view that shows all of its object, which therefore is no notch in a corner or a side."""
    frame = full_frame(regions, size)
    doubted = any(isinstance(region, Doubtful) and region.mask.shape != frame.shape for region in regions)
    return ~frame if doubted and _is_notch(frame) else frame


def resolve_polarity(scene: Scene, search: Callable[[Scene], Result]) -> tuple[Scene, Result]:
    """If the foreground is ambiguous, also try the inverted mask, and take it if only it shows a whole object."""
    if len(scene.regions) == 1 and (readings := _with_and_without_margin(scene)):
        return _resolve_margin(scene, *readings, search)
    result = search(scene)
    if (result.detections and all(map(_is_whole, result.detections))) or not (crop := _as_tight_crop(scene)):
        return scene, result
    other = search(crop)
    for detection in other.detections:
        # The model must also account for the gaps: a box that fits a blank frame proves nothing.
        if _fills_frame(detection, crop):
            blank = search(_filled(crop, detection.model)).detections
            if not any(_fills_frame(rival, crop) for rival in blank):
                return crop, other
    return scene, result


def _with_and_without_margin(scene: Scene) -> tuple[Scene, Scene] | None:
    """A doubtful scene as a mask within a margin, and as a rectangular object. One of the two is the scene itself."""
    (region,) = scene.regions
    if scene.size is None or not (isinstance(region, Rectangle) or (isinstance(region, Framed) and region.doubtful)):
        return None
    box = region.frame if isinstance(region, Framed) else Frame(region.x, region.y, *region.mask.shape[::-1])
    (rest,) = cropped(~box.of(full_frame([region], scene.size)), box.x, box.y)
    fields = rest.mask, rest.x, rest.y, region.single, region.label, region.instance, region.rough
    if isinstance(region, Framed):
        return scene, attrs.evolve(scene, regions=(Region(*fields),))
    return attrs.evolve(scene, regions=(Framed(*fields, frame=box),)), scene


def _resolve_margin(
    scene: Scene, inset: Scene, rectangle: Scene, search: Callable[[Scene], Result]
) -> tuple[Scene, Result]:
    """The rectangle stands if a model explains it, holes and all, without the leniency of a rough mask."""
    inside = search(inset)
    is_found = any(each.score >= EVEN_ODDS for each in inside.detections)
    strict = search(attrs.evolve(rectangle, regions=(attrs.evolve(rectangle.regions[0], rough=False),)))
    if any(_is_whole(each, _SURE if is_found else EVEN_ODDS) for each in strict.detections):
        return rectangle, strict
    if is_found or scene is inset:
        return inset, inside
    return scene, search(scene) if scene.regions[0].rough else strict


def _as_tight_crop(scene: Scene) -> Scene | None:
    """The other reading of a doubtful scene."""
    if len(scene.regions) != 1 or not isinstance(region := scene.regions[0], Doubtful) or scene.size is None:
        return None
    rest = cropped(~full_frame([region], scene.size), single=True, label=region.label)
    if not rest or rest[0].mask.shape != scene.size[::-1]:
        return None
    return attrs.evolve(scene, regions=(attrs.evolve(rest[0], instance=region.instance, rough=region.rough),))


def _filled(crop: Scene, model: str) -> Scene:
    """A tight crop without its notches and holes, said to show one model."""
    return attrs.evolve(crop, regions=(Region(np.ones_like(crop.regions[0].mask), single=True, label=model),))


def _is_whole(detection: Detection, least: float = _SURE) -> bool:
    """Whether an object was surely found, with none of it missing."""
    return detection.score >= least and (detection.visible or 0) >= _WHOLE


def _fills_frame(detection: Detection, scene: Scene) -> bool:
    """Whether the scene is a tight crop of this object."""
    if detection.box is None or scene.size is None or not _is_whole(detection):
        return False
    start, extent, size = np.add(detection.box[:2], 0.5), detection.box[2:], np.array(scene.size)
    return bool((np.abs([start, start + extent - size]) <= _CROP_SLACK + _CROP_SHARE * size).all())


def _is_notch(frame: Array) -> bool:
    return bool(np.count_nonzero(border(frame)) >= _NOTCH_CONTACT * outline_length(frame))


def _reaches_across(region: Region, shape: tuple[int, ...]) -> bool:
    return bool(np.equal(region.mask.shape, shape).any())
