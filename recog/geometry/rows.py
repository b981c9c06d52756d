"""Poses as rows of numbers: rigid motions in a `Viewport`, by inverse depth, so that a view from afar is one too.

A row takes a point p of the unit ball to scene coordinates (scale * q[:2] + origin) / (1 + spread * scale * q[2]),
with q = rotation p. `spread` is the angle that one scene unit subtends, and 0 without a camera.
"""

import numpy as np

from recog.arrays import Array
from recog.jit import kernel, subkernel

# A row is the rotation's nine numbers, then these. DILATION is how far the mask's edge lies outside the true outline.
SCALE, ORIGIN_X, ORIGIN_Y, DILATION = 9, 10, 11, 12
WIDTH = 13
DIRECTION = slice(6, 9)  # the rotation's last row: the viewing direction, in the model's frame
_WILD = 100.0  # an estimator's scale or origin so many times the scene's size is no pose
SAME_POSE = 4.0  # degrees
MAX_NEARNESS = 0.8  # radius over distance: the camera stays outside the model's ball


@subkernel
def turn(pose: Array, x: float, y: float, z: float) -> None:
    """Follow a row's rotation by a turn about the vector (x, y, z), through 2 atan(length / 2)."""
    gain = 1 / (1 + (x * x + y * y + z * z) / 4)
    for column in range(3):
        a, b, c = pose[column], pose[3 + column], pose[6 + column]
        u, v, w = y * c - z * b, z * a - x * c, x * b - y * a
        pose[column] = a + gain * (u + (y * w - z * v) / 2)
        pose[3 + column] = b + gain * (v + (z * u - x * w) / 2)
        pose[6 + column] = c + gain * (w + (x * v - y * u) / 2)


@kernel
def from_projections(projections: Array, spread: float) -> Array:
    """The rows nearest to matrices (n, 2, 4) or (n, 3, 4). One that draws no picture gets the scale 0."""
    poses = np.zeros((len(projections), WIDTH))
    for k in range(len(poses)):
        pose, first, second = poses[k], projections[k, 0], projections[k, 1]
        depth = projections[k, 2, 3] if projections.shape[1] == 3 else 1.0
        aa = ab = bb = 0.0
        for j in range(3):
            aa, ab, bb = aa + first[j] ** 2, ab + first[j] * second[j], bb + second[j] ** 2
        root = np.sqrt(max(aa * bb - ab * ab, 0.0))
        trace = np.sqrt(aa + bb + 2 * root)
        sized = depth / _WILD < trace and max(trace, abs(first[3]), abs(second[3])) < _WILD * depth
        if not (sized and 1e-6 * trace**2 < root):
            pose[0] = pose[4] = pose[8] = 1.0
            continue
        for j in range(3):  # the orthonormal factor of the polar decomposition
            pose[j] = ((bb + root) * first[j] - ab * second[j]) / (root * trace)
            pose[3 + j] = ((aa + root) * second[j] - ab * first[j]) / (root * trace)
        for j in range(3):
            pose[6 + j] = pose[(j + 1) % 3] * pose[3 + (j + 2) % 3] - pose[(j + 2) % 3] * pose[3 + (j + 1) % 3]
        pose[SCALE] = min(trace / 2 / depth, MAX_NEARNESS / spread)
        pose[ORIGIN_X], pose[ORIGIN_Y] = first[3] / depth, second[3] / depth
        turn(pose, -spread * pose[ORIGIN_Y], spread * pose[ORIGIN_X], 0.0)  # a view is along the ray to the centre
    return poses


@kernel
def reflections(pose: Array, axes: Array) -> Array:
    """The seven poses (7, WIDTH) that would give the same distant outline if the model's principal planes were mirrors.

    `axes` (4, 3) are the principal axes and the centroid. Row k reflects in the planes whose bits are set in k + 1;
    each reflection also reverses depth.
    """
    poses = np.empty((7, WIDTH))
    for flips in range(1, 8):
        other = poses[flips - 1]
        for k in range(WIDTH):
            other[k] = pose[k]
        for axis in range(3):
            if flips >> axis & 1:
                for row in range(0, 9, 3):
                    along = other[row] * axes[axis, 0] + other[row + 1] * axes[axis, 1] + other[row + 2] * axes[axis, 2]
                    for j in range(3):
                        other[row + j] = (other[row + j] - 2 * along * axes[axis, j]) * (-1 if row == 6 else 1)
        for j in range(3):
            other[ORIGIN_X] += pose[SCALE] * (pose[j] - other[j]) * axes[3, j]
            other[ORIGIN_Y] += pose[SCALE] * (pose[3 + j] - other[3 + j]) * axes[3, j]
    return poses


@kernel
def degrees_between(first: Array, second: Array) -> float:
    trace = 0.0
    for j in range(9):
        trace += first[j] * second[j]
    return float(np.degrees(np.arccos(min(max((trace - 1) / 2, -1), 1))))


@kernel
def distinct(models: Array, poses: Array, order: Array, degrees: float, most: int) -> Array:
    """The first `most` rows in `order`, passing over any that is this close to an earlier pose of the same model."""
    least_trace, reach = 1 + 2 * np.cos(np.radians(degrees)), np.radians(degrees)
    kept, count = np.empty(most, np.int64), 0
    for row in order:
        if count == most:
            break
        is_new = poses[row, SCALE] > 0
        for earlier in kept[:count]:
            if models[earlier] == models[row]:
                trace = apart = 0.0
                for j in range(9):
                    trace += poses[row, j] * poses[earlier, j]
                for j in range(SCALE, DILATION if trace > least_trace else SCALE):
                    apart = max(apart, abs(poses[row, j] - poses[earlier, j]))
                if trace > least_trace and apart < 2 * reach * poses[row, SCALE]:
                    is_new = False
                    break
        kept[count] = row
        count += is_new
    return kept[:count]


@kernel
def moved(pose: Array, moves: Array) -> Array:
    """A row after each of some moves (n, 6): a rotation vector, the log of a scale, and a shift."""
    poses = np.empty((len(moves), WIDTH))
    for k in range(len(moves)):
        for j in range(WIDTH):
            poses[k, j] = pose[j]
        turn(poses[k], moves[k, 0], moves[k, 1], moves[k, 2])
        poses[k, SCALE] *= np.exp(moves[k, 3])
        poses[k, ORIGIN_X] += moves[k, 4]
        poses[k, ORIGIN_Y] += moves[k, 5]
    return poses


def projected(pose: Array, points: Array, spread: float) -> Array:
    """The scene coordinates (n, 2) of points (n, 3) in the unit ball."""
    turned = points @ (pose[SCALE] * pose[:9].reshape(3, 3).T)
    return np.asarray((turned[:, :2] + pose[ORIGIN_X:DILATION]) / (1 + spread * turned[:, 2:]))
