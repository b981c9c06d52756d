"""Regions as sets of pixels, to take apart objects that touch."""

import attrs
import numpy as np

from recog.arrays import Array
from recog.scene import Region

_TOUCH = 1.75  # pixels: segmenters leave a thin gap between neighbours
_AROUND = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])


def filled(points: Array) -> Region:
    """The pixels inside loops that `trace` gave."""
    columns, rows = np.ceil(points[points[:, 0] % 1 != 0]).astype(int).T  # each upright side starts or ends a run
    changes = np.zeros((np.ptp(rows) + 1, np.ptp(columns) + 1), bool)
    changes[rows - rows.min(), columns - columns.min()] = True
    return Region(np.logical_xor.accumulate(changes, 1), int(columns.min()), int(rows.min()))


def covers(region: Region, points: Array) -> Array:
    """Which of the points (n, 2) lie on a region's pixels."""
    places = np.floor(points - (region.x - 0.5, region.y - 0.5)).astype(int)
    inside = np.asarray(((places >= 0) & (places < region.mask.shape[::-1])).all(1))
    inside[inside] = region.mask[places[inside, 1], places[inside, 0]]
    return inside


def is_inside(region: Region, points: Array) -> Array:
    """Which traced points have the region's pixels on both sides: they were made by a cut, and are no real edge."""
    return covers(region, points + 0.25) & covers(region, points - 0.25)


def is_beside(other: Region, points: Array, own: Region) -> Array | bool:
    """Which points of a region's outline lie within a pixel or two of another region."""
    (height, width), (own_height, own_width) = other.mask.shape, own.mask.shape
    x, y = other.x - own.x, other.y - own.y
    if max(x - own_width, y - own_height, -x - width, -y - height) > _TOUCH:
        return False
    return np.asarray(np.any([covers(other, points + step) for step in _TOUCH * _AROUND], 0))


def split(region: Region, other: Region) -> tuple[Region, Region]:
    """The pixels of a region that lie on another, and the rest."""
    (height, width), x, y = region.mask.shape, region.x - other.x, region.y - other.y
    shared = np.zeros_like(region.mask)
    overlap = other.mask[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
    shared[max(-y, 0) :, max(-x, 0) :][: overlap.shape[0], : overlap.shape[1]] = overlap
    return attrs.evolve(region, mask=region.mask & shared), attrs.evolve(region, mask=region.mask & ~shared)
