"""Resampling a photograph into a viewport, which undoes the lens."""

import cv2
import numpy as np

from recog.arrays import Array
from recog.geometry.viewport import Viewport

f32 = np.float32
_NODE_STEP = 8  # pixels between the places that are mapped exactly


def source_pixels(viewport: Viewport, low: Array, size: Array, resolution: float) -> Array:
    """The photograph's pixel (h, w, 2) for each of a picture of at least this `size`, whose first lies at `low`.

    The map is smooth, so it is interpolated.
    """
    nodes = np.ceil(size / _NODE_STEP).astype(int)
    steps = (np.indices((nodes[::-1] + 2).tolist())[::-1].reshape(2, -1).T - 0.5) * _NODE_STEP - 0.5
    coarse = viewport.pixels(low + steps / resolution).reshape(*nodes[::-1] + 2, 2).astype(f32)
    fine = cv2.resize(coarse, None, fx=_NODE_STEP, fy=_NODE_STEP)
    return np.ascontiguousarray(fine[_NODE_STEP:-_NODE_STEP, _NODE_STEP:-_NODE_STEP])


def resampled(photograph: Array, places: Array, shrink: float, interpolation: int = cv2.INTER_LINEAR) -> Array:
    """Only the part that is needed is averaged down, so that the cost does not follow the picture's size."""
    size, flat = np.array(photograph.shape[1::-1]), places[::_NODE_STEP, ::_NODE_STEP].reshape(-1, 2)
    factor = max(round(shrink), 1)
    start = (flat.min(0) - 2 * _NODE_STEP * factor).clip(0, size - 1).astype(int)
    end = (flat.max(0) + 2 * _NODE_STEP * factor).clip(start + 1, size).astype(int)
    part = photograph[start[1] : end[1], start[0] : end[0]]
    smaller = np.maximum((end - start) // factor, 1)
    part = cv2.resize(part, smaller.tolist(), interpolation=cv2.INTER_AREA)
    gains = smaller / (end - start)
    places = cv2.transform(places, np.c_[np.diag(gains), (0.5 - start) * gains - 0.5])
    return cv2.remap(part, places, None, interpolation, borderMode=cv2.BORDER_REPLICATE)
