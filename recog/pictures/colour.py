"""Colours in a form that light changes simply."""

import cv2
import numpy as np

from recog.arrays import Array

_DARK = 20.0  # grey levels added to brightness, so that noise in the dark is not taken for detail or colour
_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3, _DARK], [1 / 2, -1 / 2, 0, 0], [-1 / 4, -1 / 4, 1 / 2, 0]])


def colour_channels(rgb: Array) -> Array:
    """Log brightness, redness and blueness (h, w, 3) of RGB bytes. Shading adds to the first, and keeps the others."""
    channels: Array = cv2.transform(rgb.astype(np.float32), _OPPONENTS)
    channels[..., 1:] /= channels[..., :1]
    channels[..., 0] = np.log(channels[..., 0] / 128)
    return channels
