"""Telling a picture of silhouettes, as on a backlight, from one that shows its objects' surfaces."""

from collections.abc import Sequence

import cv2
import numpy as np

from recog.arrays import Array
from recog.pictures.margins import inset_picture
from recog.pictures.regions import full_frame, square
from recog.scene import Region

_EDGE = 3  # pixels beside an outline that its blur reaches
_FLAT = 0.012  # of their contrast: what is left in a silhouette, and in its background, once noise is averaged away
_PATCH, _SURROUNDINGS = 5, 21  # pixels over which noise is averaged, and over which light may change smoothly
_WORKING_SIDE = 640


def is_backlit(photograph: Array, regions: Sequence[Region]) -> bool:
    """Whether what stands out is flat and so is all else, so that only its outline tells anything."""
    if not regions:
        return False
    mask = full_frame(regions, photograph.shape[1::-1])
    if (inset := inset_picture(photograph)) and not inset.two_values:
        photograph, mask = inset.box.of(photograph), inset.box.of(mask)
    step = max(mask.shape) // _WORKING_SIDE + 1
    grey, mask = np.atleast_3d(photograph[::step, ::step]).mean(2, np.float32), mask[::step, ::step] > 0
    if mask.all() or not mask.any():
        return False
    contrast = abs(np.median(grey[mask]) - np.median(grey[~mask]))
    return _is_flat(grey, mask, _FLAT * contrast) and _is_flat(grey, ~mask, _FLAT * contrast)


def _is_flat(grey: Array, mask: Array, tolerance: float) -> bool:
    """What is too thin to have an inside is."""
    inside = cv2.erode(mask.view(np.uint8), square(_EDGE), borderValue=0).astype(np.float32)
    deep = cv2.erode(mask.view(np.uint8), square(_EDGE + _PATCH // 2), borderValue=0) > 0
    if not deep.any():
        return True
    fine, wide = (
        cv2.blur(grey * inside, (side, side))[deep] / cv2.blur(inside, (side, side))[deep]
        for side in (_PATCH, _SURROUNDINGS)
    )
    noise = np.median(abs(grey[deep] - fine)) / 0.67 / _PATCH
    return bool(np.mean((fine - wide) ** 2) < (1.3 * noise) ** 2 + tolerance**2)
