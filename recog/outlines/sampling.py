"""From traced loops to evenly spaced, smoothed points with normals."""

import numpy as np

from recog.arrays import Array
from recog.jit import kernel, subkernel

COARSE_POINTS = 64  # the fine points are a multiple of this, which suits vector instructions
_MOST_POINTS = 256
_FINEST_SPACING = 1.5  # in noise scales
_SHARPEST_RADIUS = 75  # radius of gyration, in pixels, past which an outline is judged at a coarser noise scale


@kernel
def sample(points: Array, starts: Array, ignored: Array) -> tuple[Array, Array, Array, float, float, float, float]:
    """For loops in scene coordinates: `coarse`, `fine`, `sampled`, length, noise scale, pixel size and roughness."""
    pixel = _pixel(points, starts)
    noise_scale = max(pixel, 1 / _SHARPEST_RADIUS)
    reach = int(noise_scale / pixel + 0.5)
    smooth = _blur(points, starts, reach)
    normals, lengths = _normals(smooth, starts, 2 * reach, ignored)

    course, stray = _blur(_blur(smooth, starts, 3 * reach), starts, 3 * reach), 0.0
    for k in range(len(points)):
        off = (smooth[k, 0] - course[k, 0]) * normals[k, 0] + (smooth[k, 1] - course[k, 1]) * normals[k, 1]
        stray += np.sqrt(min(abs(off) / noise_scale, 1.0))  # a mean of roots, in which corners count for little

    length = lengths[-1]
    blocks = min(max(int(length / (_FINEST_SPACING * noise_scale * COARSE_POINTS)), 1), _MOST_POINTS // COARSE_POINTS)
    fine, coarse = np.empty((4, blocks * COARSE_POINTS), np.float32), np.empty((4, COARSE_POINTS), np.float32)
    sampled, k = np.empty(fine.shape[1], np.int64), 0
    for slot in range(fine.shape[1]):
        while lengths[k] < (slot + 0.5) * length / fine.shape[1]:
            k += 1
        sampled[slot] = k
        for axis in range(2):
            fine[axis, slot], fine[2 + axis, slot] = smooth[k, axis], normals[k, axis]
    for row in range(4):
        for slot in range(COARSE_POINTS):
            coarse[row, slot] = fine[row, slot * blocks]
    return coarse, fine, sampled, length, noise_scale, pixel, (stray / len(points)) ** 2


@subkernel
def _pixel(points: Array, starts: Array) -> float:
    """The size of a pixel: traced neighbours lie one apart in the 1-norm."""
    total = 0.0
    for loop in range(len(starts) - 1):
        for k in range(starts[loop], starts[loop + 1] - 1):
            total += abs(points[k + 1, 0] - points[k, 0]) + abs(points[k + 1, 1] - points[k, 1])
    return total / (len(points) - len(starts) + 1)


@subkernel
def _normals(points: Array, starts: Array, reach: int, ignored: Array) -> tuple[Array, Array]:
    """Outward normals from chords `reach` points to each side, and the length so far, without ignored points."""
    normals, lengths, length = np.empty((len(points), 2)), np.empty(len(points)), 0.0
    for loop in range(len(starts) - 1):
        first, count = starts[loop], starts[loop + 1] - starts[loop]
        span = min(reach, (count - 1) // 2)
        for k in range(first, first + count):
            ahead = k + span - (count if k + span >= first + count else 0)
            behind = k - span + (count if k - span < first else 0)
            dx, dy = points[ahead, 0] - points[behind, 0], points[ahead, 1] - points[behind, 1]
            chord = np.sqrt(dx * dx + dy * dy) + 1e-12
            length += 0.0 if ignored[k] else chord / (2 * span)
            normals[k, 0], normals[k, 1], lengths[k] = dy / chord, -dx / chord, length
    return normals, lengths


@subkernel
def _blur(points: Array, starts: Array, reach: int) -> Array:
    """Each point as the mean of itself and `reach` neighbours to each side along its loop."""
    result = np.empty((len(points), 2))
    for loop in range(len(starts) - 1):
        first, end = starts[loop], starts[loop + 1]
        span = min(reach, (end - first) // 4)
        x = y = 0.0
        for k in range(-span, span + 1):
            row = first + k if k >= 0 else end + k
            x, y = x + points[row, 0], y + points[row, 1]
        for k in range(first, end):
            result[k, 0], result[k, 1] = x / (2 * span + 1), y / (2 * span + 1)
            enters = k + span + 1 - (end - first if k + span + 1 >= end else 0)
            leaves = k - span + (end - first if k - span < first else 0)
            x, y = x + points[enters, 0] - points[leaves, 0], y + points[enters, 1] - points[leaves, 1]
    return result
