"""Following corners from one reference photograph into another."""

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from recog.arrays import Array
from recog.errors import InputError
from recog.retrieve.corner_features import sample
from recog.retrieve.point_groups import spread_out

WINDOW = 17  # pixels across the patch that is tracked
SLIP = 2.0  # pixels: the scale of a track's error, off its epipolar line or when it is tracked back
_WARP_GRID, _WARP_SEEDS = 8, 300  # pixels between the nodes of a warp, and the most pairs that define it


def interpolate(places: Array, values: Array, wanted: Array) -> Array:
    """A continuous map, affine far from the `places`, that takes them to their values."""
    chosen = spread_out(places, _WARP_SEEDS)
    try:
        return np.asarray(
            RBFInterpolator(places[chosen], values[chosen], kernel="linear", smoothing=1, degree=1)(wanted)
        )
    except np.linalg.LinAlgError:
        raise InputError("the landmarks are collinear in one of the photographs") from None


def track(first: Array, second: Array, here: Array, there: Array, starts: Array) -> Array:
    """Where `starts` (n, 2) of one picture lie in another, or NaN. The pairs `here` and `there` first warp the second
    picture onto the first, so that Lucas and Kanade's tracker has little left to do."""
    columns, rows = (-(-side // _WARP_GRID) for side in first.shape[::-1])
    grid = (np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5) * _WARP_GRID - 0.5
    coarse = interpolate(here, there, grid).reshape(rows, columns, 2).astype(np.float32)
    warp = cv2.resize(coarse, None, fx=_WARP_GRID, fy=_WARP_GRID)[: first.shape[0], : first.shape[1]]
    warped = sample(second, warp.view(np.complex64)[..., 0])
    first, warped, begin = _contrast(first), _contrast(warped), starts.astype(np.float32)
    window = (WINDOW, WINDOW)
    end, went, _ = cv2.calcOpticalFlowPyrLK(first, warped, begin, begin.copy(), winSize=window, maxLevel=1)
    back, came, _ = cv2.calcOpticalFlowPyrLK(warped, first, end, end.copy(), winSize=window, maxLevel=1)
    ends = sample(warp, end.view(np.complex64))[:, 0]
    found = np.logical_and(went, came).ravel() & (np.linalg.norm(back - begin, axis=1) < SLIP / 4)
    return np.where(found[:, None], ends, np.nan)


def _contrast(grey: Array) -> Array:
    """Local contrast, so that a change of exposure or light does not mislead the tracker."""
    detail = grey - cv2.GaussianBlur(grey.astype(np.float32), (0, 0), WINDOW / 3)
    spread = np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), WINDOW / 3) + 4)
    return np.asarray(np.clip(128 + 40 * detail / spread, 0, 255), np.uint8)
