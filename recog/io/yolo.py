"""YOLO's text files: one for each picture, of the same stem, with a line for each object."""

import os
from collections.abc import Iterator, Mapping

import attrs
import numpy as np

from recog.arrays import Array
from recog.errors import InputError
from recog.io.camera_text import parsed
from recog.io.files import Blame, listed, read_once, read_text, stem_of, suffix_of
from recog.io.reading import Reading
from recog.io.rle import MOST_SHARE, segmentation_regions
from recog.pictures import check_regions
from recog.scene import Box, Region, Scene

_FORM = "YOLO labels"
_BOX, _TURNED_BOX = 4, 8  # numbers after the class; a confidence may follow. Other counts are a polygon's
_NAME_FILES = ("classes.txt", "../classes.txt", "../data.yaml", "../../data.yaml")


def is_yolo(detections: str) -> bool:
    """Whether `Reading.detections` names a folder of YOLO's files, or one of them."""
    return suffix_of(detections) == ".txt" or os.path.isdir(detections)


def label_file(detections: str, picture: str) -> str | None:
    """YOLO writes no file for a picture without objects."""
    with Blame(f"in {detections}"):
        return _by_stem(detections).get(stem_of(picture))


def names_file(labels: str) -> str | None:
    """The file that names the classes of a label file."""
    places = (os.path.normpath(os.path.join(os.path.dirname(labels), name)) for name in _NAME_FILES)
    return next(filter(os.path.isfile, places), None)


def yolo_categories(labels: str) -> tuple[str, ...]:
    """The name of each line's class."""
    with Blame(f"in {labels}", _FORM):
        return tuple(_class_name(labels, number) for number, _ in _lines(labels))


def yolo_scene(labels: str | None, size: tuple[int, int] | None, reading: Reading) -> Scene:
    """The boxes and polygons of a label file, in a picture of this size."""
    if labels is None:
        return Scene(size=size, masked=True)
    if size is None:
        raise InputError("YOLO's labels are shares of their picture's sides, and the picture is absent")
    regions: list[Region] = []
    boxes = []
    with Blame(f"in {labels}", _FORM):
        for instance, (number, shares) in enumerate(_lines(labels)):
            label, pixels = _class_name(labels, number) if reading.categories else None, shares * size
            if shares.size in (_BOX, _TURNED_BOX):
                centred = shares.size == _BOX
                corner, sides = (
                    (pixels[0] - pixels[1] / 2, pixels[1]) if centred else (pixels.min(0), np.ptp(pixels, 0))
                )
                boxes.append(Box(corner[0], corner[1], sides[0], sides[1], label, instance))
            else:
                drawn = segmentation_regions([pixels.ravel().tolist()], size, True, label)
                regions += (attrs.evolve(region, instance=instance, rough=True) for region in drawn)
                check_regions(len(regions), sum(region.mask.size for region in regions))
    return Scene(size=size, regions=tuple(regions), boxes=tuple(boxes), masked=True)


def _lines(labels: str) -> Iterator[tuple[int, Array]]:
    """Each object's class, and its pairs of shares (n, 2)."""
    for number, line in enumerate(read_text(labels).splitlines() if os.path.getsize(labels) else (), 1):
        if words := line.split():
            with Blame(f"line {number}", _FORM):
                category, *values = map(float, words)
                shares = np.array(values[: len(values) // 2 * 2]).reshape(-1, 2)
                if shares.size < _BOX or not (category.is_integer() and category >= 0):
                    raise InputError("needs a class number, then the box's centre, width and height")
                if not np.abs(shares).max() <= MOST_SHARE:
                    raise InputError("coordinates must be shares of the picture's sides, from 0 to 1")
            yield int(category), shares


def _class_name(labels: str, number: int) -> str:
    if (file := names_file(labels)) is None:
        raise InputError("--categories needs the classes' names, one a line, in a classes.txt beside the labels")
    with Blame(file, "class names"):
        if number not in (names := _class_names(file)):
            raise InputError(f"has no name for the class {number}")
    return names[number]


@read_once
def _class_names(file: str) -> Mapping[int, str]:
    text = read_text(file)
    names = parsed(text)["names"] if suffix_of(file) == ".yaml" else text.strip().splitlines()
    return {
        int(key): str(name).strip() for key, name in (names.items() if isinstance(names, dict) else enumerate(names))
    }


@read_once
def _by_stem(path: str) -> Mapping[str, str]:
    files = [os.path.join(path, name) for name in listed(path, {".txt"})] if os.path.isdir(path) else [path]
    return {stem_of(file): file for file in files}
