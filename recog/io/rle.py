"""COCO's segmentations: polygons, and run lengths down the columns as a list or a string."""

import re
import warnings
from typing import Any

import numpy as np
from pycocotools import mask as coco

from recog.arrays import Array
from recog.errors import InputError
from recog.io import limits
from recog.pictures import cropped
from recog.scene import Region

_STRING = re.compile(r"[0-o]*[0-O]")  # pycocotools reads past the end of any other
MOST_SHARE = 1.05  # coordinates that are shares of the picture's sides overshoot a little

warnings.filterwarnings("ignore", "__array__ implementation", DeprecationWarning, "pycocotools")


def segmentation_regions(
    segmentation: Any, size: tuple[int, int], single: bool, label: str | None
) -> tuple[Region, ...]:
    """The region of one annotation in a picture of (width, height), or none if it covers no pixel."""
    width, height = size
    encoded = segmentation if isinstance(segmentation, dict) else _drawn(segmentation, size)
    if list(map(int, encoded["size"])) != [height, width]:
        raise InputError(f"an RLE has the size {list(encoded['size'])}, but the picture's is [{height}, {width}]")
    limits.RUNS.check(len(counts := encoded["counts"]))
    if not isinstance(counts, str | bytes):
        if min(counts, default=0) < 0 or sum(counts) != width * height:
            raise _miscounted(size)
        counts = coco.frPyObjects({"size": [height, width], "counts": counts}, height, width)["counts"]
    elif isinstance(counts, str) and not _STRING.fullmatch(counts):
        raise InputError("an RLE's string is damaged")
    # pycocotools refuses counts that are too many, but leaves the rest of its array unset for too few.
    if (pixels := _decoded(counts, height, width)) is None or _decoded(counts, height * width - 1, 1) is not None:
        raise _miscounted(size)
    columns = cropped(pixels.T)  # cropping before transposing saves a copy of the frame
    return tuple(Region(np.ascontiguousarray(each.mask.T), each.y, each.x, single, label) for each in columns)


def in_pixels(points: Array, size: tuple[int, int] | None) -> Array:
    """Points (n, 2) as they are, or scaled up if all are shares of the picture's sides."""
    are_shares = points.size and np.abs(points).max() <= MOST_SHARE and (points % 1).any()
    return points * size if size and are_shares else points


def _decoded(counts: str | bytes, height: int, width: int) -> Array | None:
    try:
        return np.asarray(coco.decode({"size": [height, width], "counts": counts}))
    except ValueError:
        return None


def _miscounted(size: tuple[int, int]) -> InputError:
    return InputError(f"an RLE's counts do not add up to the picture's {size[0]} x {size[1]} pixels")


def _drawn(polygons: list[Any], size: tuple[int, int]) -> Any:
    """The RLE of polygons, with the very pixels that COCO's own tools give them."""
    width, height = size
    rings = [np.array(ring, float).reshape(-1, 2) for ring in (polygons if np.ndim(polygons[0]) else [polygons])]
    if not (rings := [ring for ring in rings if len(ring) > 2]):
        return {"size": [height, width], "counts": [width * height]}
    if not np.isfinite(corners := np.concatenate(rings)).all():
        raise InputError("a polygon has a corner that is not a finite number")
    rings = np.split(in_pixels(corners, size), np.cumsum([len(ring) for ring in rings[:-1]], dtype=int))
    limits.POLYGON_OUTLINE.check(sum(np.abs(np.diff(ring, axis=0, prepend=0)).sum() for ring in rings))
    return coco.merge(coco.frPyObjects([ring.ravel().tolist() for ring in rings], height, width))
