"""What is left between two outlines after alignment."""

import math
from typing import NamedTuple

import numpy as np

from recog.arrays import Array
from recog.jit import kernel
from recog.outlines.outline import Outline
from recog.refine.contour import DISTANCE, MODEL_NX, MODEL_NY, SCENE_NX, SCENE_NY, SHARE

_SEEN = 2.5  # noise scales: a contour point this near the scene's outline is seen
_LAG = 7.0  # noise scales along the outline: errors of a ragged edge are independent this far apart
_GROSS = 3.0  # noise scales: larger errors count as this in the persistence
_BINS, _WIDEST = 512, 8.0  # of the histogram from which the median error is read


class Residuals(NamedTuple):
    """The defaults stand for no fit at all.

    Attributes:
        cost: The cost that alignment lowers, in noise scales.
        error: The median distance from the scene's outline to the model's, in noise scales.
        persistence: About 1 where errors are short and independent; more where they run on with one sign.
        visible, covered: The shares of the contour on the scene's outline, and inside it, as a filled hole's is.
        unlikeness: The mean difference between the normals of paired points.
    """

    cost: float = math.inf
    error: float = math.inf
    persistence: float = math.inf
    visible: float = 0.0
    covered: float = 0.0
    unlikeness: float = math.inf


def residuals(cost: float, pairs: Array, outline: Outline) -> Residuals:
    """From what `icp` returned and left in its workspace."""
    return Residuals(
        cost / outline.noise_scale, *_measure(pairs, outline.fine.shape[1], outline.noise_scale, outline.length)
    )


@kernel
def _measure(
    pairs: Array, scene_points: int, noise_scale: float, length: float
) -> tuple[float, float, float, float, float]:
    contour_points = pairs.shape[1] - scene_points
    visible = covered = unlikeness = 0.0
    for k in range(contour_points):
        visible += 2 * pairs[SHARE, k] * (abs(pairs[DISTANCE, k]) < _SEEN * noise_scale)
        covered += 2 * pairs[SHARE, k] * (pairs[DISTANCE, k] <= -_SEEN * noise_scale)
    for k in range(pairs.shape[1]):
        dx, dy = pairs[MODEL_NX, k] - pairs[SCENE_NX, k], pairs[MODEL_NY, k] - pairs[SCENE_NY, k]
        unlikeness += pairs[SHARE, k] * np.sqrt(dx * dx + dy * dy)

    errors, counts = pairs[DISTANCE, contour_points:], np.zeros(_BINS + 1, np.int32)
    lag = min(max(1, int(_LAG * noise_scale * scene_points / length + 0.5)), scene_points // 2)
    power = change = 1e-12
    for k in range(scene_points):
        here = min(max(errors[k] / noise_scale, -_GROSS), _GROSS)
        before = min(max(errors[k - lag] / noise_scale, -_GROSS), _GROSS)
        power, change = power + here * here, change + (here - before) ** 2 / 2
        share = abs(errors[k]) / noise_scale / _WIDEST
        counts[int(share * _BINS) if share < 1 else _BINS] += 1
    middle = below = 0
    while 2 * (below + counts[middle]) < scene_points:
        below, middle = below + counts[middle], middle + 1
    return (middle + 0.5) * _WIDEST / _BINS, power / change, min(visible, 1.0), covered, unlikeness
