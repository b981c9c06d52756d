"""What is searched: one picture, its instance masks, or a list of points."""

from collections.abc import Mapping

import attrs

from recog.arrays import Array
from recog.geometry.camera import Camera
from recog.results import Detection


@attrs.frozen(eq=False)
class Region:
    """Object pixels: a boolean `mask` whose top-left pixel lies at (`x`, `y`) of the picture.

    `single` says that the pixels are one instance however many pieces they form, as in a label image; otherwise
    verification decides. `label` names the model that the user says it is. `instance` says which of the scene's masks,
    labels or annotations it is, counting from 0. `rough` says that a segmenter made it, so it may be wrong in places.
    """

    mask: Array
    x: int = 0
    y: int = 0
    single: bool = False
    label: str | None = None
    instance: int | None = None
    rough: bool = False


@attrs.frozen
class Box:
    """What a detector draws about the visible part of one object. Its first pixel is (`x`, `y`), as a region's is.

    `label` and `instance` are as a region's.
    """

    x: float
    y: float
    width: float
    height: float
    label: str | None = None
    instance: int | None = None


@attrs.frozen(eq=False)
class Scene:
    """One picture or point list, with what is known about it.

    Attributes:
        name: The path as given, or "" for arrays.
        size: (width, height) of the picture.
        regions: The object pixels of a mask, a label image or a detection file.
        photograph: Grey (h, w) or RGB (h, w, 3) bytes. With `regions`, it is the picture that they were drawn on.
        masked: Whether masks or boxes came with the picture, so that without any there is no object.
        boxes: Where the photograph shows objects that have no mask.
        targets: How many of each model the picture is known to show. Just so many are reported, whatever their score.
        points: Interest points (n, 2), in pixels.
        point_names: The model point that each of `points` is, where that is known.
        initial: Detections to start from. If given, only these are refined, and nothing is searched for.
        label: The model that every object is known to be, in a photograph without masks or boxes.
        exif_camera: What the photograph's EXIF focal length makes of its camera. `Recognizer` decides if it serves.
    """

    name: str = ""
    size: tuple[int, int] | None = None
    regions: tuple[Region, ...] = ()
    photograph: Array | None = None
    points: Array | None = None
    point_names: tuple[str, ...] | None = None
    camera: Camera | None = None
    image_id: int | None = None
    scene_id: int | None = None
    masked: bool = False
    initial: tuple[Detection, ...] | None = None
    boxes: tuple[Box, ...] = ()
    targets: Mapping[str, int] | None = None
    label: str | None = None
    exif_camera: Camera | None = None
