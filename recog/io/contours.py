"""OpenCV's contours as scenes."""

from typing import Any

import cv2
import numpy as np

from recog.io import limits
from recog.io.values import finite_points
from recog.pictures import cropped
from recog.scene import Scene

_MOST_POINTS = 10_000  # that a point model searches without names


def contours_in(value: Any) -> list[Any]:
    """One contour or a list of them, as `cv2.findContours` gives; none for any other value."""
    given = value if isinstance(value, list | tuple) else [value]
    return list(given) if all(map(_is_contour, given)) else []


def contour_scene(contours: list[Any]) -> Scene:
    """What the contours enclose, less their holes. One contour is a list of points as well, for point models."""
    left, top, width, height = cv2.boundingRect(np.concatenate(contours))
    limits.PIXELS.check(width * height)
    filled = cv2.drawContours(np.zeros((height, width), np.uint8), contours, -1, 1, cv2.FILLED, offset=(-left, -top))
    as_points = len(contours) == 1 and len(contours[0]) <= _MOST_POINTS
    return Scene(regions=cropped(filled, left, top), points=finite_points(contours[0], 2) if as_points else None)


def _is_contour(value: Any) -> bool:
    """OpenCV's interest points have the same shape, but are floats."""
    return isinstance(value, np.ndarray) and value.dtype == np.int32 and value.shape[1:] == (1, 2) and len(value) > 0
