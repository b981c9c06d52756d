"""Damped Gauss-Newton on rows of `geometry.rows`, for any sum of terms.

The unknowns of a step are a small rotation vector, the log of the scale, the shift, and the dilation of a mask. A term
pairs model points with what the scene shows, weighs each residual by its robust loss, and hands those to `accumulate`.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from recog.arrays import Array
from recog.geometry.rows import DILATION, MAX_NEARNESS, ORIGIN_X, ORIGIN_Y, SCALE, turn
from recog.jit import inlined, kernel, subkernel

f32 = np.float32
_LOG_SCALE, _SHIFT_X, _SHIFT_Y, _DILATION, UNKNOWNS = range(3, 8)  # the first three are the rotation vector
_DAMPING = 2e-4  # keeps a turn that nothing shows, as about a cylinder's axis, from running away
_MAX_TURN = 0.25  # radians a step

# The first rows of a term's workspace, with a column for each residual. The first eight become the Jacobian and the
# residuals. A term writes, each times the root of its weight: the unit vector along which the residual is measured,
# its derivative by the dilation, and the residual. `project` writes the others: the point's scene coordinates, its
# place relative to the model's centre, and how much perspective magnifies it.
ALONG_X, ALONG_Y, BY_DILATION, RESIDUAL = _SHIFT_X, _SHIFT_Y, _DILATION, UNKNOWNS
U, V, ARM_X, ARM_Y, ARM_Z, MAGNIFIED, TERM_ROWS = range(UNKNOWNS + 1, UNKNOWNS + 8)


class Stiffness(NamedTuple):
    """How firmly the dilation is held at zero, and the scale where it is, relative to the weight of all residuals."""

    dilation: float = 1.0
    scale: float = 0.0


class Term(Protocol):
    """One kind of evidence about each of a batch of poses."""

    def add_to(self, poses: Array, systems: Array) -> Array:
        """Add each pose's Hessian and gradient to its system (n, 8, 8), as `accumulate` does; return the costs (n,)."""


def minimise(poses: Array, terms: Sequence[Term], spread: float, stiffness: Stiffness, steps: int) -> Array:
    """Move `poses` (n, 13) by so many steps, each with new correspondences. Returns the costs that the last expects."""
    costs = np.zeros(len(poses))
    for _ in range(steps):
        systems = np.zeros((len(poses), UNKNOWNS + 1, UNKNOWNS + 1))
        costs = np.sum([term.add_to(poses, systems) for term in terms], 0)
        _step_all(systems, poses, spread, stiffness, costs)
    return costs


@subkernel
def project(points: Array, count: int, base: Array, pose: Array, spread: float, work: Array) -> tuple[float, ...]:
    """Fill in `work` for the first columns of `points`: rows x, y, z in the frame of the rotation `base` (9,).

    Returns the upper left 2 x 2 of the rotation from that frame to the pose's, for turning normals.
    """

    def entry(row: int, column: int) -> np.float32:
        r, c = 3 * row, 3 * column
        return f32(pose[r] * base[c] + pose[r + 1] * base[c + 1] + pose[r + 2] * base[c + 2])

    a, b, c, d, e, f = entry(0, 0), entry(0, 1), entry(0, 2), entry(1, 0), entry(1, 1), entry(1, 2)
    g, h, i = entry(2, 0), entry(2, 1), entry(2, 2)
    scale, x0, y0 = f32(pose[SCALE]), f32(pose[ORIGIN_X]), f32(pose[ORIGIN_Y])
    for k in range(count):
        x, y, z = points[0, k] * scale, points[1, k] * scale, points[2, k] * scale
        work[ARM_X, k], work[ARM_Y, k] = a * x + b * y + c * z, d * x + e * y + f * z
        work[ARM_Z, k] = g * x + h * y + i * z
    for k in range(count):
        near = f32(1) / (f32(1) + f32(spread) * work[ARM_Z, k])
        work[U, k], work[V, k], work[MAGNIFIED, k] = (work[ARM_X, k] + x0) * near, (work[ARM_Y, k] + y0) * near, near
    return a, b, d, e  # type: ignore[return-value]


@subkernel
def accumulate(work: Array, count: int, spread: float, system: Array) -> None:
    """Add the first residuals of a workspace to the upper triangle of `system`, whose last column is the gradient."""
    for k in range(count):
        work[ALONG_X, k] *= work[MAGNIFIED, k]
        work[ALONG_Y, k] *= work[MAGNIFIED, k]
    for k in range(count):
        ex, ey, x, y, z = work[ALONG_X, k], work[ALONG_Y, k], work[ARM_X, k], work[ARM_Y, k], work[ARM_Z, k]
        ez = -f32(spread) * (ex * work[U, k] + ey * work[V, k])
        work[0, k], work[1, k] = y * ez - z * ey, z * ex - x * ez
        work[2, k], work[_LOG_SCALE, k] = x * ey - y * ex, x * ex + y * ey + z * ez
    _add_products(work, count, system)


@inlined
def _add_products(work: Array, count: int, system: Array) -> None:
    for row in range(UNKNOWNS):
        for column in range(row, UNKNOWNS + 1):
            total = f32(0)
            for k in range(count):
                total += work[row, k] * work[column, k]
            system[row, column] += total


@kernel
def hessian_of(work: Array) -> Array:
    """The upper triangle (8, 8) for a workspace whose every column has been through `accumulate`."""
    system = np.zeros((UNKNOWNS + 1, UNKNOWNS + 1))
    _add_products(work, work.shape[1], system)
    return system


@subkernel
def step(system: Array, pose: Array, spread: float, stiffness: Stiffness) -> float:
    """Solve the normal equations in place, move the pose, and return by how much the cost should fall."""
    weight = system[_SHIFT_X, _SHIFT_X] + system[_SHIFT_Y, _SHIFT_Y] + 1e-12
    for row in range(UNKNOWNS):
        system[row, row] += weight * (_DAMPING * (pose[SCALE] ** 2 if row <= _LOG_SCALE else 1.0))
    system[_LOG_SCALE, _LOG_SCALE] += weight * stiffness.scale
    system[_DILATION, _DILATION] += weight * stiffness.dilation
    system[_DILATION, RESIDUAL] += weight * stiffness.dilation * pose[DILATION]
    gain = 0.0
    for row in range(UNKNOWNS):  # elimination on the upper triangle
        gain += system[row, RESIDUAL] ** 2 / system[row, row] / 2
        for below in range(row + 1, UNKNOWNS):
            factor = system[row, below] / system[row, row]
            for column in range(below, UNKNOWNS + 1):
                system[below, column] -= factor * system[row, column]
    move = system[UNKNOWNS]
    for row in range(UNKNOWNS - 1, -1, -1):
        rest = -system[row, RESIDUAL]
        for column in range(row + 1, UNKNOWNS):
            rest -= system[row, column] * move[column]
        move[row] = rest / system[row, row]
    size = np.sqrt(move[0] ** 2 + move[1] ** 2 + move[2] ** 2 + move[_LOG_SCALE] ** 2)
    if not np.isfinite(size):
        return 0.0
    share = min(1.0, _MAX_TURN / size)
    turn(pose, share * move[0], share * move[1], share * move[2])
    pose[SCALE] = min(pose[SCALE] * (1 + share * move[_LOG_SCALE]), MAX_NEARNESS / spread)
    pose[ORIGIN_X] += share * move[_SHIFT_X]
    pose[ORIGIN_Y] += share * move[_SHIFT_Y]
    pose[DILATION] += share * move[_DILATION]
    return gain * share


@kernel
def _step_all(systems: Array, poses: Array, spread: float, stiffness: Stiffness, costs: Array) -> None:
    for k in range(len(poses)):
        costs[k] -= step(systems[k], poses[k], spread, stiffness)
