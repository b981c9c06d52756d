"""From pixels that are known to be one object to their outline, and back."""

import cv2
import numpy as np

from recog.geometry.camera import Camera
from recog.outlines.outline import Outline
from recog.outlines.pieces import LEAST_AREA, Pieces
from recog.outlines.touching import split
from recog.scene import Region

_MOSTLY = 0.9  # of an outline: with more on the picture's frame, it has no edge of its own


def instance_outline(region: Region, size: tuple[int, int] | None, camera: Camera | None) -> Outline | None:
    """Of all its pieces, without specks and small holes, and without edges on the frame of a picture of this `size`.

    None if that has no shape.
    """
    pieces = Pieces(region)
    if not pieces.by_size or pieces.areas[pieces.by_size[0]] < LEAST_AREA:
        return None
    points, starts = pieces.joined(pieces.without_flaws(pieces.with_holes(pieces.by_size), rough=True))
    framed = np.asarray(((points < -0.49) | (points > np.subtract(size or np.inf, 0.51))).any(1))
    if framed.mean() > _MOSTLY:
        return None
    outline = Outline.of(points, starts, camera, framed if framed.any() else None)
    return outline if outline.is_shape else None


def pixels_inside(outline: Outline, size: tuple[int, int]) -> Region:
    """Within a picture of this size."""
    points = np.rint(outline.viewport.pixels(outline.points).clip(0, size)).astype(np.int32)
    x, y, width, height = cv2.boundingRect(points)
    loops = np.split(points, outline.starts[1:-1])
    return Region(cv2.fillPoly(np.zeros((height, width), np.uint8), loops, 1, offset=(-x, -y)).view(bool), x, y)


def overlap(first: Region, second: Region) -> float:
    """Intersection over union."""
    shared = np.count_nonzero(split(first, second)[0].mask)
    return float(shared / (np.count_nonzero(first.mask) + np.count_nonzero(second.mask) - shared + 1e-9))
