"""Instance masks from arrays and files, and joining them to their photograph."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from recog.arrays import Array
from recog.errors import InputError
from recog.io.boxes import with_clipped_boxes
from recog.io.contents import picture_scene
from recog.io.files import Blame, PathLike, listed, read_once, stem_of
from recog.io.images import IMAGE_SUFFIXES, Picture, from_array, from_pillow, open_picture
from recog.io.reading import AUTOMATIC, Reading
from recog.io.values import numeric
from recog.pictures import check_regions
from recog.scene import Region, Scene

MasksLike: TypeAlias = PathLike | Image.Image | ArrayLike | Iterable[PathLike | Image.Image | ArrayLike]

_NARROW = 4  # a last axis this many times shorter than both others is no width


def masks_scene(masks: Any, size: tuple[int, int] | None, reading: Reading) -> Scene:
    """The scene of a mask, a label image, or a stack or list of masks, for a photograph of this size."""
    if isinstance(masks, list | tuple) and (
        not masks or isinstance(masks[0], str | os.PathLike) or np.ndim(masks[0]) > 1
    ):
        return stacked(list(enumerate(masks)), reading)
    if not isinstance(masks, str | os.PathLike | Image.Image):
        masks = numeric(masks, "masks")
        if (planes := planes_of(masks, size)) is not None:
            return stacked(list(enumerate(planes)), reading)
    return _one_mask(masks, reading)


def stacked(masks: list[tuple[int, Any]], reading: Reading = AUTOMATIC) -> Scene:
    """A scene with one instance for each numbered mask."""
    check_regions(len(masks))
    regions: list[Region] = []
    size = None
    for number, value in masks:
        mask = _one_mask(value, reading)
        if size not in (None, mask.size):
            raise InputError(f"the size of mask {number} differs from that of the image's other masks")
        size = mask.size
        regions += (attrs.evolve(region, single=True, instance=number) for region in mask.regions)
        check_regions(len(regions), sum(region.mask.size for region in regions))
    return Scene(size=size, regions=tuple(regions), masked=True)


def planes_of(array: Array, size: tuple[int, int] | None = None) -> Array | None:
    """The masks (n, h, w) of a stack (n, h, w), (n, 1, h, w) or (h, w, n); None for one picture."""
    if array.ndim == 4 and array.shape[1] == 1:  # as segmenters return their masks
        array = array[:, 0]
    if array.ndim != 3:
        return None
    if size is not None and array.shape[1:] == size[::-1]:
        return array
    if has_planes_last(array) or (size is not None and array.shape[:2] == size[::-1] and not 0 < array.shape[2] <= 4):
        return np.moveaxis(array, 2, 0)
    return array if array.shape[2] > 4 else None


def has_planes_last(array: Array) -> bool:
    """Whether three axes are (h, w, n) of masks: neither colour channels nor a stack (n, h, w)."""
    count, shorter = array.shape[2], min(array.shape[:2])
    if not 1 < count < shorter:
        return False
    if count <= 4:  # equal channels are one grey picture
        return bool(
            array.dtype.kind != "f" and 0 <= array.min() <= array.max() <= 1 and (array != array[..., :1]).any()
        )
    # Neighbouring pixels agree more often than neighbouring masks do.
    return bool(
        _NARROW * count <= shorter or np.mean(array[..., 1:] != array[..., :-1]) > np.mean(array[1:] != array[:-1])
    )


def mask_file(folder: str, picture: str) -> str:
    """The file in a folder of masks that has the picture's stem."""
    stem = stem_of(picture)
    with Blame(folder):
        names = _by_stem(folder).get(stem, [])
    paths = [os.path.join(folder, name) for name in names]
    paths = [path for path in paths if os.path.realpath(path) != os.path.realpath(picture)]
    if len(paths) != 1:
        raise InputError(f"{folder} holds {len(paths) or 'no'} masks named {stem}, where one is wanted")
    return paths[0]


def photograph_scene(picture: Picture, reading: Reading) -> Scene:
    """The scene of a picture that has masks. Unless it is said to be a photograph, it may itself be a mask."""
    return picture_scene(picture, reading if reading.kind == "photograph" else AUTOMATIC)


def annotated_picture(source: str | Picture, reading: Reading) -> Scene:
    """The scene of a data set's picture; an empty one if that is absent, or said to be a mask."""
    if reading.kind in ("mask", "labels") or (isinstance(source, str) and not os.path.lexists(source)):
        return Scene()
    return photograph_scene(open_picture(source) if isinstance(source, str) else source, reading)


def with_masks(pictured: Scene, masks: Scene) -> Scene:
    """The picture's scene with these masks and boxes in place of its own."""
    check_sizes(pictured.size, masks.size)
    joined = attrs.evolve(
        masks,
        size=pictured.size or masks.size,
        photograph=pictured.photograph,
        camera=pictured.camera,
        exif_camera=pictured.exif_camera,
        masked=True,
    )
    return with_clipped_boxes(joined)


def check_sizes(picture: tuple[int, int] | None, masks: tuple[int, int] | None) -> None:
    if picture and masks and picture != tuple(masks):
        turned = " (pictures are turned upright by their EXIF orientation)" * (picture[::-1] == tuple(masks))
        raise InputError("the picture is {} x {}, but its masks are {} x {}".format(*picture, *masks) + turned)


def _one_mask(value: Any, reading: Reading) -> Scene:
    """A mask or label image. Where it is an array of booleans, True is the object."""
    is_file = isinstance(value, str | os.PathLike)
    with Blame(f"mask {os.path.basename(value)}" if is_file else ""):
        if is_file:
            picture = open_picture(value)
        elif isinstance(value, Image.Image):
            picture = from_pillow(value)
        else:
            array = numeric(value, "a mask")
            picture = from_array(array[0] if array.ndim == 3 and len(array) == 1 else array)
            if array.dtype == bool and reading.foreground == "auto":
                reading = attrs.evolve(reading, foreground="light")
        scene = picture_scene(picture, attrs.evolve(reading, kind="auto") if reading.kind == "photograph" else reading)
        if not scene.masked:
            advice = "--kind mask cuts it halfway" if is_file else "for a photograph, put channels last"
            raise InputError(f"a picture of many shades is no mask or label image; {advice}")
        return scene


@read_once
def _by_stem(folder: str) -> Mapping[str, list[str]]:
    names = defaultdict(list)
    for name in listed(folder, IMAGE_SUFFIXES):
        names[stem_of(name)].append(name)
    return dict(names)
