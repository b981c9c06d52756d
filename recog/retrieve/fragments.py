"""Parts of an outline, from one corner of its convex hull to another, and their codes.

An occluder changes the outline only where it lies, and makes no corners vanish elsewhere. A model view keeps a few
fragments between its strongest corners; a scene offers every pair of many corners, so that those are among them.
"""

import numpy as np

from recog.arrays import Array
from recog.jit import kernel, subkernel
from recog.outlines.tracing import loop_moments

DIMENSIONS = 20
_SAMPLES = 32
_BEARINGS = 64
_ANGLES = np.arange(_BEARINGS) * (2 * np.pi / _BEARINGS)
_COS, _SIN = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)
# A fragment's points are summed up by their first cosine waves, which vary little with small details.
_WAVES = np.cos(np.pi * np.arange(DIMENSIONS // 2 + 1)[:, None] * (np.arange(_SAMPLES) + 0.5) / _SAMPLES)
_WAVES *= np.sqrt(2) / _SAMPLES
_EMPHASIS = 110 * np.sqrt(np.arange(DIMENSIONS // 2 + 1))  # of each wave in the code, which must fit a byte
_VIEW_CORNERS = 5
_VIEW_SHARES = 0.25, 0.7  # of the length: a shorter fragment says little, and a longer one seldom survives occlusion
_LONGEST_IN_SCENE = 0.85  # an occluder shortens the rest of the outline
_SMOOTH = 160  # lengths are measured over about this many chords of the loop, so that ragged edges do not add


def view_fragments(points: Array, starts: Array) -> tuple[Array, Array]:
    """Codes and frames for a model view's loops: from each corner, the first fragment that is long enough."""
    loop = _largest(points, starts)
    return _fragments(loop, _hull_corners(loop, _VIEW_CORNERS), *_VIEW_SHARES, 1)


def scene_fragments(points: Array, starts: Array, corners: int, shortest: float) -> tuple[Array, Array]:
    """Codes and frames for a scene's loops: all fragments between so many corners, down to a share of the length."""
    loop = _largest(points, starts)
    return _fragments(loop, _hull_corners(loop, corners), shortest, _LONGEST_IN_SCENE, corners)


def _largest(points: Array, starts: Array) -> Array:
    loop = loop_moments(points, starts)[:, 0].argmax() if len(starts) > 2 else 0
    return points[starts[loop] : starts[loop + 1]]


@kernel
def _hull_corners(loop: Array, most: int) -> Array:
    """Up to `most` rows of a loop (n, 2), in order: the corners that keep most of its convex hull's area."""
    reach, farthest = np.empty(_BEARINGS, np.float32), np.zeros(_BEARINGS, np.int32)
    for bearing in range(_BEARINGS):
        reach[bearing] = -np.inf
    for k in range(len(loop)):
        x, y = np.float32(loop[k, 0]), np.float32(loop[k, 1])
        for bearing in range(_BEARINGS):
            along = x * _COS[bearing] + y * _SIN[bearing]
            farthest[bearing] = k if along > reach[bearing] else farthest[bearing]
            reach[bearing] = max(along, reach[bearing])
    count = 0
    for bearing in range(_BEARINGS):
        if count == 0 or (farthest[bearing] != farthest[count - 1] and farthest[bearing] != farthest[0]):
            farthest[count] = farthest[bearing]
            count += 1
    while count > most:
        weakest, least = 0, np.inf
        for k in range(count):
            a, b, c = farthest[k - 1 if k else count - 1], farthest[k], farthest[k + 1 if k + 1 < count else 0]
            area = (loop[b, 0] - loop[a, 0]) * (loop[c, 1] - loop[a, 1])
            area -= (loop[b, 1] - loop[a, 1]) * (loop[c, 0] - loop[a, 0])
            if area < least:
                weakest, least = k, area
        count -= 1
        for k in range(weakest, count):
            farthest[k] = farthest[k + 1]
    return farthest[:count]


@kernel
def _fragments(loop: Array, corners: Array, shortest: float, longest: float, each: int) -> tuple[Array, Array]:
    """Codes (n, DIMENSIONS) of fragments that take between `shortest` and `longest` of the loop's length, at most
    `each` from a corner, and their frames (n, 2): a complex centre, and a complex size that points along the fragment.
    """
    stride = max(1, len(loop) // _SMOOTH)
    knots = len(loop) // stride
    path, length = np.empty(2 * knots + 1, np.complex128), np.zeros(2 * knots + 1)  # twice round
    for k in range(2 * knots + 1):
        row = k % knots * len(loop) // knots
        path[k] = complex(loop[row, 0], loop[row, 1])
        length[k] = length[k - 1] + np.sqrt(_square(path[k] - path[k - 1])) + 1e-12 if k else 0.0
    codes = np.empty((len(corners) * each, DIMENSIONS), np.float32)
    frames, count = np.empty((len(corners) * each, 2), np.complex128), 0
    for first in range(len(corners)):
        start, limit = int(corners[first] * knots / len(loop) + 0.5) % knots, count + each
        for step in range(1, len(corners)):
            end = int(corners[(first + step) % len(corners)] * knots / len(loop) + 0.5) % knots
            end += knots if end < start else 0
            if count < limit and shortest <= (length[end] - length[start]) / length[knots] <= longest:
                frames[count, 0], frames[count, 1] = _encode(path, length, start, end, codes[count])
                count += 1
    return codes[:count], frames[:count]


@subkernel
def _encode(path: Array, length: Array, start: int, end: int, code: Array) -> tuple[complex, complex]:
    """Write the code of path[start:end + 1], which no similarity changes, and return its frame."""
    waves = np.zeros(len(_WAVES), np.complex128)
    k = start
    for sample in range(_SAMPLES):
        place = length[start] + (sample + 0.5) / _SAMPLES * (length[end] - length[start])
        while length[k + 1] < place:
            k += 1
        point = path[k] + (path[k + 1] - path[k]) * ((place - length[k]) / (length[k + 1] - length[k]))
        for wave in range(len(_WAVES)):
            waves[wave] += point * _WAVES[wave, sample]
    energy = 1e-24
    for wave in range(1, len(_WAVES)):
        energy += _square(waves[wave])
    size = waves[1] * np.sqrt(energy / (_square(waves[1]) + 1e-24))
    for wave in range(1, len(_WAVES)):
        value = waves[wave] * size.conjugate() * (_EMPHASIS[wave] / energy)
        code[2 * wave - 2], code[2 * wave - 1] = min(max(value.real, -127), 127), min(max(value.imag, -127), 127)
    return waves[0] * np.sqrt(0.5), size


@subkernel
def _square(number: complex) -> float:
    return number.real * number.real + number.imag * number.imag
