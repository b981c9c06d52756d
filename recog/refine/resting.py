"""The term that holds a model in one of its stable poses on a plane, which leaves it a heading and a place."""

import numpy as np

from recog.arrays import Array
from recog.geometry.rows import ORIGIN_X, ORIGIN_Y, SCALE, turn
from recog.geometry.stable import Rest, resting_scale
from recog.jit import kernel, subkernel
from recog.refine.gauss_newton import ALONG_X, ALONG_Y

_TILT, _HEIGHT = 1e3, 10.0  # stiffnesses, relative to the weight of all residuals; distance multiplies the second


@subkernel
def nearest_rest(rest: Rest, pose: Array) -> tuple[int, float]:
    """The stable pose that a row is nearest to, and the cosine of its tilt from that."""
    n, best, cosine = rest.plane, 0, -2.0
    x, y = n[0] * pose[0] + n[1] * pose[3] + n[2] * pose[6], n[0] * pose[1] + n[1] * pose[4] + n[2] * pose[7]
    z = n[0] * pose[2] + n[1] * pose[5] + n[2] * pose[8]
    for k in range(len(rest.stable)):
        along = x * rest.stable[k, 0] + y * rest.stable[k, 1] + z * rest.stable[k, 2]
        if along > cosine:
            best, cosine = k, along
    return best, cosine


@subkernel
def lay(rest: Rest, pose: Array, spread: float) -> None:
    """Tip a row into its nearest stable pose, and slide it along its ray onto the plane."""
    (k, cosine), n = nearest_rest(rest, pose), rest.plane
    up = rest.stable[k]
    x, y = pose[0] * up[0] + pose[1] * up[1] + pose[2] * up[2], pose[3] * up[0] + pose[4] * up[1] + pose[5] * up[2]
    z, gain = pose[6] * up[0] + pose[7] * up[1] + pose[8] * up[2], 2 / (1 + cosine + 1e-9)
    turn(pose, gain * (y * n[2] - z * n[1]), gain * (z * n[0] - x * n[2]), gain * (x * n[1] - y * n[0]))
    pose[SCALE] = max(resting_scale(n, up[3], pose[ORIGIN_X], pose[ORIGIN_Y], spread), 0.0)


@subkernel
def hold(rest: Rest, pose: Array, system: Array) -> None:
    """After all other terms, for a row that `lay` has placed: resist any step that tilts it or leaves the plane."""
    n, weight = rest.plane, system[ALONG_X, ALONG_X] + system[ALONG_Y, ALONG_Y]
    slopes = -(n[3] + rest.stable[nearest_rest(rest, pose)[0], 3]) * pose[SCALE], n[0], n[1]
    for row in range(3):
        for column in range(row, 3):
            system[row, column] += weight * _TILT * pose[SCALE] ** 2 * ((row == column) - n[row] * n[column])
            system[ALONG_X - 1 + row, ALONG_X - 1 + column] += weight * _HEIGHT * slopes[row] * slopes[column]


@kernel
def laid(rest: Rest, poses: Array, spread: float) -> tuple[Array, Array]:
    """Moves rows as `lay` does. Returns by how many degrees each was tipped, and the log of how much it was scaled."""
    tilts, growths = np.empty(len(poses)), np.empty(len(poses))
    for k in range(len(poses)):
        tilts[k], scale = np.degrees(np.arccos(min(nearest_rest(rest, poses[k])[1], 1.0))), poses[k, SCALE]
        lay(rest, poses[k], spread)
        growths[k] = np.log(poses[k, SCALE] / scale)
    return tilts, growths
