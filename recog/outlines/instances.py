"""The outline of pixels that are known to be one object."""

import numpy as np

from recog.geometry.camera import Camera
from recog.outlines.outline import Outline
from recog.outlines.pieces import LEAST_AREA, Pieces
from recog.scene import Region

Placement = tuple[tuple[float, float], tuple[float, float]]  # a shrunk part's first corner, and its pixel's size

_MOSTLY = 0.9  # of an outline: with more on the picture's frame, it has no edge of its own


def instance_outline(
    region: Region, size: tuple[int, int] | None, camera: Camera | None, placement: Placement = ((0, 0), (1, 1))
) -> Outline | None:
    """Of all its pieces, without specks and small holes, and without edges on the frame of a picture of this `size`.

    None if that has no shape. With a `placement`, the region's coordinates are those of a part of the picture.
    """
    pieces = Pieces(region)
    if not pieces.by_size or pieces.areas[pieces.by_size[0]] < LEAST_AREA:
        return None
    points, starts = pieces.joined(pieces.without_flaws(pieces.with_holes(pieces.by_size), rough=True))
    points = (points + 0.5) * placement[1] + placement[0] - 0.5
    framed = np.asarray(((points < -0.49) | (points > np.subtract(size or np.inf, 0.51))).any(1))
    if framed.mean() > _MOSTLY:
        return None
    outline = Outline.of(points, starts, camera, framed if framed.any() else None)
    return outline if outline.is_shape else None
