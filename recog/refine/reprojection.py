"""The term of point correspondences: how many pixels each model point is drawn from the scene point paired with it."""

import attrs
import numpy as np

from recog.arrays import Array
from recog.geometry.viewport import Viewport
from recog.jit import kernel, subkernel
from recog.refine.gauss_newton import ALONG_X, ALONG_Y, BY_DILATION, RESIDUAL, TERM_ROWS, U, V, accumulate, project

f32 = np.float32
_LOSS_SCALE = 3.0  # standard deviations: the cost grows as a square up to here, and as a logarithm beyond
_NOISE_STEPS = 6  # of estimating the noise and the weights by turns
_LEAST_NOISE = 1e-6  # in scene units: the rounding of the workspace
_NUDGE = 1e-3  # in scene units, for the slope of pixels


@attrs.frozen(eq=False)
class Reprojection:
    """Implements `Term`. The cost is a negative log likelihood, under the noise that each pose's own residuals show.

    Attributes:
        points: In the model's ball (3, 2n), each twice: for its residual in x, and then for that in y.
        targets: Their scene points (2, 2n).
        axes: The slope (2, 2n) of that pixel coordinate by the scene coordinates, over the mean of all slopes.
    """

    points: Array
    targets: Array
    axes: Array
    spread: float

    @classmethod
    def of(cls, points: Array, pixels: Array, viewport: Viewport, ball: Array) -> "Reprojection":
        """For model points (n, 3) in their own coordinates, each paired with a pixel (n, 2)."""
        targets = viewport.points(pixels)
        nudged = viewport.pixels(np.concatenate([targets + step for step in ((0, 0), (_NUDGE, 0), (0, _NUDGE))]))
        here, *moved = nudged.reshape(3, -1, 2)
        axes = (np.array(moved) - here).swapaxes(1, 2).reshape(2, -1)
        axes /= np.linalg.norm(axes, axis=0).mean()
        twice = [np.concatenate([each, each]).T for each in ((points - ball[:3]) / ball[3], targets)]
        in_ball, in_scene, slopes = (np.ascontiguousarray(each, f32) for each in (*twice, axes))
        return cls(in_ball, in_scene, slopes, viewport.spread)

    def add_to(self, poses: Array, systems: Array) -> Array:
        return _add(self.points, self.targets, self.axes, self.spread, poses, systems)


@kernel
def _add(points: Array, targets: Array, axes: Array, spread: float, poses: Array, systems: Array) -> Array:
    count = points.shape[1]
    work, costs, upright = np.empty((TERM_ROWS, count), f32), np.empty(len(poses)), np.zeros(9)
    upright[0] = upright[4] = upright[8] = 1.0
    for number in range(len(poses)):
        project(points, count, upright, poses[number], spread, work)
        for k in range(count):
            work[RESIDUAL, k] = axes[0, k] * (work[U, k] - targets[0, k]) + axes[1, k] * (work[V, k] - targets[1, k])
        costs[number] = _weigh(work, axes)
        accumulate(work, count, spread, systems[number])
    return costs


@subkernel
def _weigh(work: Array, axes: Array) -> float:
    """Weigh the two residuals of each point alike, and return the cost."""
    pairs, variance = axes.shape[1] // 2, np.inf
    for _ in range(_NOISE_STEPS):
        total = 0.0
        for k in range(pairs):
            total += min(work[RESIDUAL, k] ** 2 + work[RESIDUAL, pairs + k] ** 2, _LOSS_SCALE**2 * variance)
        variance = max(total / max(2 * pairs - 6, 1), _LEAST_NOISE**2)  # a pose uses up six residuals
    cost = pairs * np.log(2 * np.pi * variance)
    for k in range(pairs):
        size = (work[RESIDUAL, k] ** 2 + work[RESIDUAL, pairs + k] ** 2) / (_LOSS_SCALE**2 * variance)
        cost += _LOSS_SCALE**2 / 2 * (size if size < 1 else 1 + np.log(size))
        root = f32(1 / np.sqrt(variance * max(size, 1.0)))
        for j in (k, pairs + k):
            work[ALONG_X, j], work[ALONG_Y, j], work[BY_DILATION, j] = root * axes[0, j], root * axes[1, j], 0
            work[RESIDUAL, j] *= root
    return float(cost)
