"""The code of a whole outline, and the roll between two outlines from the phases of their moments."""

import numpy as np

from recog.arrays import Array
from recog.jit import kernel, subkernel
from recog.retrieve.zernike import edge_moments, zernike_orders

f32 = np.float32
ORDER = 12
_ORDERS, REPETITIONS = zernike_orders(ORDER)
# With these weights, the distance between two sets of moments is that between the shapes that they stand for.
_WEIGHTS = np.sqrt(np.pi / (_ORDERS + 1) * np.where(REPETITIONS > 0, 2, 1))
_STEPS = 250  # the outline is cut into at most about this many
_SQUEEZE = 1.6  # in radii of gyration: where the map of the plane into the unit disc starts to level off
BYTE_STEP = 1.5 / (1 + _ORDERS / 3) / 127  # moments are stored as bytes; those of high order are small
CODE_STEP = 1 / 190  # the largest magnitude, that of a disc, just fits a byte
_CODED = np.flatnonzero(_ORDERS != 1)

_TURNS = 64  # rolls tried; a parabola then finds the peak between them
_ANGLES = np.arange(1, ORDER + 1)[:, None] * np.arange(_TURNS) * (2 * np.pi / _TURNS)
_COS, _SIN = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)


@kernel
def outline_moments(points: Array, starts: Array, x: float, y: float, radius: float) -> Array:
    """Weighted moments of the area inside loops, about the centroid (x, y) and for a radius of gyration.

    A smooth squeeze of the whole plane into the unit disc stands for the bounding disc, which one stray pixel moves.
    """
    stride = len(points) // _STEPS + 1
    steps = np.empty((4, len(points) // stride + 3 * len(starts)))
    count = 0
    for loop in range(len(starts) - 1):
        length = starts[loop + 1] - starts[loop]
        corners = max(3, length // stride)
        last_u = last_v = 0.0
        for corner in range(corners + 1):
            k = starts[loop] + corner % corners * length // corners
            u, v = (points[k, 0] - x) / radius, (points[k, 1] - y) / radius
            gain = 1 / np.sqrt(np.sqrt((u * u + v * v) ** 2 + _SQUEEZE**4))
            u, v = u * gain, v * gain
            if corner:
                steps[0, count], steps[1, count] = (u + last_u) / 2, (v + last_v) / 2
                steps[2, count], steps[3, count] = u - last_u, v - last_v
                count += 1
            last_u, last_v = u, v
    moments = edge_moments(steps[:, :count].copy(), ORDER)
    for k in range(len(moments)):
        moments[k] *= _WEIGHTS[k]
    return moments


def magnitude_codes(moments: Array) -> Array:
    """What the index holds for moments (..., 49): their magnitudes, which do not depend on roll.

    Z(1, 1) is left out: it is near zero about the centroid, and faiss is quicker with 48 dimensions.
    """
    return np.asarray(np.abs(moments.take(_CODED, -1)) / CODE_STEP)


def moments_to_bytes(moments: Array) -> Array:
    """Complex (n, 49) as bytes (n, 2, 49)."""
    return np.asarray(np.rint(np.stack([moments.real, moments.imag], 1) / BYTE_STEP).clip(-127, 127), np.int8)


def moments_from_bytes(stored: Array) -> Array:
    return np.asarray((stored[:, 0] + 1j * stored[:, 1]) * BYTE_STEP)


def best_roll(scene: Array, views: Array) -> tuple[Array, Array]:
    """For each view's moments (n, 49): the clockwise turn, in radians, that brings it nearest the scene's moments,
    and the distance that remains.
    """
    parts = np.array([np.real(views).T, np.imag(views).T], np.float32, order="C")
    angles, squares = roll_peaks(np.array(scene, complex), parts)
    return angles[0], np.sqrt(np.maximum(squares[0], 0))


@kernel
def roll_peaks(scene: Array, views: Array) -> tuple[Array, Array]:
    """The two best rolls (2, n) for views (real and imaginary, 49, n), and the squared distances at them.

    Turning a view by t multiplies a moment by exp(-i m t), so the squared distance is a trigonometric polynomial in t.
    The inner loops run over the views, with vector instructions.
    """
    count = views.shape[2]
    terms, energy = np.zeros((2, ORDER + 1, count), f32), np.zeros(count, f32)
    for k in range(len(REPETITIONS)):
        a, b, repetition = f32(scene[k].real), f32(scene[k].imag), np.uint32(REPETITIONS[k])
        for view in range(count):
            c, d = views[0, k, view], views[1, k, view]
            energy[view] += a * a + b * b + c * c + d * d
            terms[0, repetition, view] += a * c + b * d
            terms[1, repetition, view] += a * d - b * c
    overlaps = np.empty((_TURNS, count), f32)
    for turn in range(_TURNS // 2):  # half a turn later, the terms of odd m have the other sign
        for view in range(count):
            even, odd = terms[0, 0, view], f32(0)
            for m in range(1, ORDER, 2):
                odd += terms[0, m, view] * _COS[m - 1, turn] + terms[1, m, view] * _SIN[m - 1, turn]
                even += terms[0, m + 1, view] * _COS[m, turn] + terms[1, m + 1, view] * _SIN[m, turn]
            overlaps[turn, view], overlaps[turn + _TURNS // 2, view] = even + odd, even - odd
    peaks = _highest_peaks(overlaps)
    angles, squares = np.empty((2, count)), np.empty((2, count))
    for rank in range(2):
        for view in range(count):
            angles[rank, view] = peaks[2 + rank, view] * 2 * np.pi / _TURNS
            squares[rank, view] = energy[view] - 2 * peaks[rank, view]
    return angles, squares


@subkernel
def _highest_peaks(values: Array) -> Array:
    """Of each cyclic column: the heights of its highest peak and the next, then their places between rows."""
    peaks = np.zeros((4, values.shape[1]), f32)
    for k in range(values.shape[1]):
        peaks[0, k] = peaks[1, k] = -np.inf
    for row in range(len(values)):
        above, here, below = values[row - 1], values[row], values[(row + 1) % len(values)]
        for k in range(values.shape[1]):
            before, middle, after = above[k], here[k], below[k]
            offset = (after - before) / max(f32(2) * (middle + middle - before - after), f32(1e-12))
            height = middle + (after - before) * offset / f32(4) if middle >= max(before, after) else f32(-np.inf)
            first, second, first_place, second_place = peaks[0, k], peaks[1, k], peaks[2, k], peaks[3, k]
            place = f32(row) + offset
            peaks[0, k], peaks[1, k] = max(first, height), max(second, min(first, height))
            peaks[2, k] = place if height > first else first_place
            peaks[3, k] = first_place if height > first else place if height > second else second_place
    return peaks


@subkernel
def unpack_moments(stored: Array, rows: Array) -> Array:
    """Rows of stored bytes as `roll_peaks` takes them."""
    views = np.empty((2, len(BYTE_STEP), len(rows)), f32)
    for k in range(len(rows)):
        for part in range(2):
            for moment in range(len(BYTE_STEP)):
                views[part, moment, k] = f32(stored[np.uint64(rows[k]), part, moment]) * f32(BYTE_STEP[moment])
    return views
