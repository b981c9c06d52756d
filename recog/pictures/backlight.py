"""Telling a picture of silhouettes, as on a backlight, from one that shows its objects' surfaces."""

from collections.abc import Sequence

import cv2
import numpy as np

from recog.arrays import Array
from recog.pictures.regions import square
from recog.scene import Region

_EDGE = 3  # pixels inside an outline that its blur reaches
_FLAT = 0.012  # of the contrast with the background: what is left inside a silhouette once noise is averaged away
_PATCH, _SURROUNDINGS = 5, 21  # pixels over which noise is averaged, and over which light may change smoothly
_WORKING_SIDE = 640


def is_backlit(photograph: Array, regions: Sequence[Region]) -> bool:
    """Whether the pixels that stand out from a plain background are flat, so that only their outline tells anything."""
    if not regions:
        return False
    (region,) = regions
    height, width = region.mask.shape
    part = photograph[region.y : region.y + height, region.x : region.x + width]
    step = max(height, width) // _WORKING_SIDE + 1
    grey, mask = np.atleast_3d(part[::step, ::step]).mean(2, np.float32), region.mask[::step, ::step].astype(np.uint8)
    inside = cv2.erode(mask, square(_EDGE), borderValue=0).astype(np.float32)
    deep = cv2.erode(mask, square(_EDGE + _PATCH // 2), borderValue=0) > 0
    if not deep.any():
        return True
    fine, wide = (
        cv2.blur(grey * inside, (side, side))[deep] / cv2.blur(inside, (side, side))[deep]
        for side in (_PATCH, _SURROUNDINGS)
    )
    noise = np.median(abs(grey[deep] - fine)) / 0.67 / _PATCH
    contrast = abs(np.median(np.concatenate([photograph[0], photograph[-1]])) - np.median(fine))
    return bool(np.mean((fine - wide) ** 2) < (1.3 * noise) ** 2 + (_FLAT * contrast) ** 2)
