"""A fit judged pixel by pixel, which smoothed outlines are too coarse for when an object is small.

In an exact mask, the true model's contour passes between the right two pixels almost everywhere. Noise spoils that, but
it also breaks up the regular staircase of a straight edge. Misplaced pixels along an unbroken staircase therefore show
another shape.
"""

import numpy as np

from recog.arrays import Array
from recog.jit import inlined, kernel, subkernel
from recog.outlines.outline import Outline
from recog.refine.contour import DISTANCE, MODEL_NX, MODEL_NY, SHARE
from recog.refine.gauss_newton import U, V
from recog.scene import Region

_SLACK = 0.1  # pixels: how far a refined pose may leave the contour on the wrong side of a pixel's centre
_REACH = 2  # pixels: farther from the mask's edge, a point is hidden or plainly wrong, and other features count it
_SHORTEST, _LONGEST = 12, 24  # sides of pixels, in a straight stretch
_SAGITTA = 0.4  # pixels by which a straight stretch may bulge
# Each pair is where the evidence begins to count, and where it counts in full.
_MISPLACED = 0.05, 0.16  # the true pose seldom leaves more than the first
_RAGGEDNESS = 0.5, 0.25  # noise of half a pixel seldom leaves less than the first


def pixel_misfit(pairs: Array, outline: Outline, region: Region) -> float:
    """From 0 to 1, how plainly a clean edge is not the model's. `pairs` is the workspace that `icp` left."""
    contour = outline.viewport.pixels(pairs[U : V + 1, : -len(outline.sampled)].T.astype(float))
    misfit = ramp(_misplaced(contour, pairs, np.ascontiguousarray(region.mask), region.x, region.y), *_MISPLACED)
    if misfit:
        misfit *= ramp(_raggedness(pairs, outline.pixels, outline.sampled, _REACH * outline.noise_scale), *_RAGGEDNESS)
    return misfit


def ramp(value: float, none: float, full: float) -> float:
    """0 up to `none` and 1 from `full` on, which may be the smaller."""
    return min(max((value - none) / (full - none), 0.0), 1.0)


@kernel
def _misplaced(contour: Array, pairs: Array, mask: Array, left: int, top: int) -> float:
    """Of the contour's points (n, 2) near the mask's edge, the share that lie on the wrong side of a pixel.

    Each is slid along the contour to the nearest row of pixels or, where it is flat, the nearest column.
    """
    wrong = near = 0
    full_share = 0.99 * pairs[SHARE, : len(contour)].max()  # a sliver, which no pixel need show, has less
    for k in range(len(contour)):
        x, y, nx, ny = contour[k, 0] - left, contour[k, 1] - top, pairs[MODEL_NX, k], pairs[MODEL_NY, k]
        steep = abs(nx) > abs(ny)
        place, across, outward, sideways = (x, y, nx, ny) if steep else (y, x, ny, nx)
        line = np.rint(across)
        place -= (line - across) * sideways / outward
        pixel = np.rint(place)
        inside = _is_set(mask, steep, line, pixel)
        way = 1 if inside == (outward > 0) else -1
        for steps in range(1, _REACH + 1 if pairs[SHARE, k] > full_share else 0):
            if _is_set(mask, steep, line, pixel + way * steps) != inside:
                near += 1
                wrong += (abs(pixel + way * (steps - 0.5) - place) - 0.5) * abs(outward) > _SLACK
                break
    return (wrong + 1) / (near + 2)


@inlined
def _is_set(mask: Array, in_row: bool, line: float, pixel: float) -> bool:
    y, x = (line, pixel) if in_row else (pixel, line)
    return bool(0 <= y < mask.shape[0] and 0 <= x < mask.shape[1] and mask[int(y), int(x)])


@kernel
def _raggedness(pairs: Array, pixels: Array, sampled: Array, reach: float) -> float:
    """Where the model is straight, the mean log of how many times sooner the mask's edge ceases to be."""
    first, total, stretches = pairs.shape[1] - len(sampled), _RAGGEDNESS[1], 1
    for j in range(len(sampled)):
        length = _model_stretch(pairs, sampled, j) if abs(pairs[DISTANCE, first + j]) < reach else 0
        if length >= _SHORTEST:
            total += np.log(length / straight_length(pixels, sampled[j], length))
            stretches += 1
    return total / stretches


@subkernel
def _model_stretch(pairs: Array, sampled: Array, start: int) -> int:
    """For how many traced points after a sampled one the contour that is paired with them stays straight."""
    first, length, least, most = pairs.shape[1] - len(sampled), 0, 0.0, 0.0
    nx, ny = pairs[MODEL_NX, first + start], pairs[MODEL_NY, first + start]
    for j in range(start + 1, len(sampled)):
        mx, my, longer = pairs[MODEL_NX, first + j], pairs[MODEL_NY, first + j], sampled[j] - sampled[start]
        least, most = min(least, nx * my - ny * mx), max(most, nx * my - ny * mx)
        if nx * mx + ny * my < 0 or (most - least) * longer / 8 > _SAGITTA:
            break
        if longer >= _LONGEST:
            return _LONGEST
        length = longer
    return length


@kernel
def straight_length(pixels: Array, start: int, most: int) -> int:
    """How many traced points from `start` on, up to `most`, one straight edge could give.

    This is Debled-Rennesson and Reveilles's test for a digital straight segment. Each side like the first is a step
    (1, 0), and each of the other kind a step (1, 1). A line a x - b y must stay within [low, low + b) at all of them.
    """
    first, second, y = _direction(pixels, start), -1, 0
    a, b, low = 0, 1, 0
    first_upper, last_upper, first_lower, last_lower = (0, 0), (1, 0), (0, 0), (1, 0)
    for x in range(2, most + 1):
        direction = _direction(pixels, start + x - 1)
        if second < 0 and (direction - first) % 2:
            second = direction
        y += direction != first
        remainder = a * x - b * y - low
        if direction not in (first, second) or not -1 <= remainder <= b:
            return x - 1
        if remainder <= 0:
            last_upper = x, y
        if remainder >= b - 1:
            last_lower = x, y
        if remainder == -1:
            first_lower, a, b = last_lower, y - first_upper[1], x - first_upper[0]
            low = a * x - b * y
        elif remainder == b:
            first_upper, a, b = last_upper, y - first_lower[1], x - first_lower[0]
            low = a * x - b * y - b + 1
    return most


@inlined
def _direction(pixels: Array, k: int) -> int:
    """Along the side of a pixel whose middle is the traced point k: 0 to 3 for right, down, left and up."""
    axis = int(pixels[k, 0] != np.rint(pixels[k, 0]))
    return axis + 2 * int(pixels[k + 1, axis] < pixels[k, axis])
