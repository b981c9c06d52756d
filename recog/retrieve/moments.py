"""The code of a whole outline, and the roll between two outlines from the phases of their moments."""

import numpy as np

from recog.arrays import Array
from recog.jit import kernel
from recog.retrieve.zernike import edge_moments, zernike_orders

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
    parts = np.stack([np.real(views), np.imag(views)], 1).astype(np.float32)
    angles, squares = roll_peaks(np.array(scene, complex), parts)
    return angles[:, 0], np.sqrt(np.maximum(squares[:, 0], 0))


@kernel
def roll_peaks(scene: Array, views: Array) -> tuple[Array, Array]:
    """The two best rolls (n, 2) for views (n, real and imaginary, 49), and the squared distances at them.

    Turning a view by t multiplies a moment by exp(-i m t), so the squared distance is a trigonometric polynomial in t.
    """
    angles, squares = np.zeros((len(views), 2)), np.empty((len(views), 2))
    terms, overlap = np.empty((2, ORDER + 1), np.float32), np.empty(_TURNS + 2, np.float32)
    for view in range(len(views)):
        energy = 0.0
        for m in range(ORDER + 1):
            terms[0, m] = terms[1, m] = 0
        for k in range(len(REPETITIONS)):
            a, b, c, d = scene[k].real, scene[k].imag, views[view, 0, k], views[view, 1, k]
            energy += a * a + b * b + c * c + d * d
            terms[0, REPETITIONS[k]] += a * c + b * d
            terms[1, REPETITIONS[k]] += a * d - b * c
        for turn in range(_TURNS):
            total = terms[0, 0]
            for m in range(ORDER):
                total += terms[0, m + 1] * _COS[m, turn] + terms[1, m + 1] * _SIN[m, turn]
            overlap[turn + 1] = total
        overlap[0], overlap[_TURNS + 1] = overlap[_TURNS], overlap[1]
        squares[view, 0] = squares[view, 1] = np.inf
        for turn in range(_TURNS):
            before, peak, after = overlap[turn], overlap[turn + 1], overlap[turn + 2]
            if (peak >= before) & (peak >= after):
                offset = (after - before) / max(2 * (2 * peak - before - after), 1e-12)
                square = energy - 2 * (peak + (after - before) * offset / 4)
                rank = int(square >= squares[view, 0])
                if rank == 0:
                    angles[view, 1], squares[view, 1] = angles[view, 0], squares[view, 0]
                if rank == 0 or square < squares[view, 1]:
                    angles[view, rank], squares[view, rank] = (turn + offset) * 2 * np.pi / _TURNS, square
    return angles, squares


@kernel
def unpack_moments(stored: Array, rows: Array) -> Array:
    """Rows of stored bytes as `roll_peaks` takes them."""
    views = np.empty((len(rows), 2, len(BYTE_STEP)), np.float32)
    for k in range(len(rows)):
        for part in range(2):
            for moment in range(len(BYTE_STEP)):
                views[k, part, moment] = stored[rows[k], part, moment] * BYTE_STEP[moment]
    return views
