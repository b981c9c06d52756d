"""The term of a mask: ICP between a model's occluding contour and the scene's outline, matched both ways.

Nearest points are found by comparing every pair, in position and normal. With vector instructions that is quicker than
making a distance field, and it keeps the two sides of a thin part apart.
"""

from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np

from recog.arrays import Array
from recog.geometry.rows import DILATION
from recog.jit import kernel, subkernel
from recog.refine.gauss_newton import (
    ALONG_X,
    ALONG_Y,
    BY_DILATION,
    RESIDUAL,
    TERM_ROWS,
    UNKNOWNS,
    Stiffness,
    U,
    V,
    accumulate,
    project,
    step,
)
from recog.render.contours import NX, NY, WEIGHT
from recog.render.views import View

f32 = np.float32
_INDEX_BITS = 0xFFF  # a distance's lowest bits carry the index of its point, so that one minimum finds both
MAX_POINTS = _INDEX_BITS + 1
_CONVERGED = 2e-3  # a step that gains less than this share of the cost is the last

# Further rows of a workspace. Its columns are the contour's points, each paired with a scene point, and then the
# scene's points. SHARE is a pair's weight in the mean; DISTANCE is positive where the model lies outside the scene's.
MODEL_NX, MODEL_NY, SHARE, _DX, _DY, SCENE_NX, SCENE_NY, DISTANCE, _ROWS = range(TERM_ROWS, TERM_ROWS + 9)


class Truncation(NamedTuple):
    """The most that one point can cost, for each way of being wrong.

    A contour point is `hidden` outside the scene's silhouette and `covered` inside it. A scene point has area
    `missing` inside the model's silhouette and `extra` outside it.
    """

    hidden: float
    covered: float
    missing: float
    extra: float


class Loss(NamedTuple):
    """The robust cost of a distance between outlines, in scene units.

    It grows as a square up to `scale`, then in proportion, and levels off towards its `Truncation`. A point stands for
    `gap` of outline to each side. In pairing points, a unit difference of normals counts as `normal_weight`.
    """

    scale: float
    hidden: float
    covered: float
    missing: float
    extra: float
    gap: float
    normal_weight: float


@kernel
def workspace(points: int) -> Array:
    return np.empty((_ROWS, points), np.float32)


@kernel
def icp(
    contour: Array,
    base: Array,
    scene: Array,
    pose: Array,
    spread: float,
    loss: Loss,
    stiffness: Stiffness,
    steps: int,
    work: Array,
) -> float:
    """Gauss-Newton on this term alone, in one kernel, which is why masks are fast.

    Moves `pose` by up to `steps` steps, and returns the mean cost that the last expects or, with none, the present one.
    """
    keys, system = np.empty(contour.shape[1] + scene.shape[1], np.int32), np.empty((UNKNOWNS + 1, UNKNOWNS + 1))
    cost = np.inf
    for _ in range(max(steps, 1) if contour.shape[1] else 0):
        cost = match_contour(contour, base, scene, pose, spread, loss, work, keys)
        if steps == 0:
            break
        system.fill(0.0)
        accumulate(work, len(keys), spread, system)
        gain = step(system, pose, spread, stiffness)
        cost -= gain
        if gain < _CONVERGED * cost:
            break
    return max(cost, 0.0)


@subkernel
def match_contour(
    contour: Array, base: Array, scene: Array, pose: Array, spread: float, loss: Loss, work: Array, keys: Array
) -> float:
    """Pair a contour (6, n), in the frame of the rotation `base`, with `scene` (4, m), and return the mean cost.

    `work` gets the n + m weighted residuals. `keys` (n + m,) is working room.
    """
    count = len(keys) - scene.shape[1]
    a, b, d, e = project(contour, count, base, pose, spread, work)
    total, dilation = f32(1e-9), f32(pose[DILATION])
    for k in range(count):
        total += contour[WEIGHT, k]
    for k in range(count):
        nx, ny = contour[NX, k], contour[NY, k]
        work[MODEL_NX, k], work[MODEL_NY, k] = a * nx + b * ny, d * nx + e * ny
        work[SHARE, k] = contour[WEIGHT, k] * (f32(0.5) / total)
    for k in range(count):
        work[U, k] += dilation * work[MODEL_NX, k]
        work[V, k] += dilation * work[MODEL_NY, k]
    _nearest(work, scene, loss.normal_weight, keys)
    _pair(work, scene, keys)
    return _weigh(work, count, len(keys), loss)


@subkernel
def _nearest(work: Array, scene: Array, normal_weight: float, keys: Array) -> None:
    """Each contour point's nearest scene point, then each scene point's nearest contour point, in the low bits."""
    count = len(keys) - scene.shape[1]
    back, weight = keys[count:], f32(normal_weight * normal_weight)
    for j in range(len(back)):
        back[j] = 0x7FFFFFFF
    for i in range(count):
        u, v, nx, ny = work[U, i], work[V, i], work[MODEL_NX, i], work[MODEL_NY, i]
        best = np.int32(0x7FFFFFFF)
        for j in range(len(back)):
            dx, dy, dnx, dny = scene[0, j] - u, scene[1, j] - v, scene[2, j] - nx, scene[3, j] - ny
            key = f32(dx * dx + dy * dy + weight * (dnx * dnx + dny * dny)).view(np.int32) & ~_INDEX_BITS
            best = min(best, np.int32(key | j))
            back[j] = min(back[j], np.int32(key | i))
        keys[i] = best


@subkernel
def _pair(work: Array, scene: Array, keys: Array) -> None:
    count = len(keys) - scene.shape[1]
    for k in range(len(keys)):
        i, j = (k, keys[k] & _INDEX_BITS) if k < count else (keys[k] & _INDEX_BITS, k - count)
        if k >= count:
            for row in range(U, SHARE):
                work[row, k] = work[row, i]
            work[SHARE, k] = f32(0.5) / f32(scene.shape[1])
        work[_DX, k], work[_DY, k] = work[U, i] - scene[0, j], work[V, i] - scene[1, j]
        work[SCENE_NX, k], work[SCENE_NY, k] = scene[2, j], scene[3, j]


@subkernel
def _weigh(work: Array, contour_points: int, count: int, loss: Loss) -> float:
    """Fill in distances and weighted residuals. Returns the mean cost."""
    scale, gap = f32(loss.scale), f32(loss.gap)
    hidden, covered, missing, extra = f32(loss.hidden), f32(loss.covered), f32(loss.missing), f32(loss.extra)
    total = f32(0)
    for k in range(count):
        own = f32(0.6) if k < contour_points else f32(1.6)  # the normal of the point that was found counts for more
        nx, ny = own * work[MODEL_NX, k] + work[SCENE_NX, k], own * work[MODEL_NY, k] + work[SCENE_NY, k]
        unit = f32(1) / np.sqrt(nx * nx + ny * ny + f32(1e-6))
        nx, ny = nx * unit, ny * unit
        across, along = nx * work[_DX, k] + ny * work[_DY, k], nx * work[_DY, k] - ny * work[_DX, k]
        along -= min(max(along, -gap), gap)
        size = np.sqrt(across * across + along * along) + f32(1e-9)
        signed = size if across >= 0 else -size
        straight = along == 0
        work[ALONG_X, k] = nx if straight else (across * nx - along * ny) / signed
        work[ALONG_Y, k] = ny if straight else (across * ny + along * nx) / signed
        work[DISTANCE, k] = signed
    for k in range(count):
        signed = work[DISTANCE, k]
        most = (hidden if signed > 0 else covered) if k < contour_points else (missing if signed > 0 else extra)
        root = np.sqrt(scale * scale + signed * signed)
        level = most / (root - scale + most)
        total += work[SHARE, k] * (root - scale) * level
        work[RESIDUAL, k] = level * np.sqrt(work[SHARE, k] / root)
    for k in range(count):
        ex, ey = work[ALONG_X, k] * work[RESIDUAL, k], work[ALONG_Y, k] * work[RESIDUAL, k]
        work[ALONG_X, k], work[ALONG_Y, k] = ex, ey
        work[BY_DILATION, k] = ex * work[MODEL_NX, k] + ey * work[MODEL_NY, k]
        work[RESIDUAL, k] *= work[DISTANCE, k]
    return float(total)


@attrs.frozen(eq=False)
class ContourTerm:
    """Implements `Term`, with a view for each pose. `scene` (4, m) is the outline's points and normals."""

    scene: Array
    views: Sequence[View]
    spread: float
    loss: Loss

    def add_to(self, poses: Array, systems: Array) -> Array:
        rest = zip(self.views, poses, systems, strict=True)
        return np.array([_add(v.contour, v.base, self.scene, p, self.spread, self.loss, s) for v, p, s in rest])


@kernel
def _add(contour: Array, base: Array, scene: Array, pose: Array, spread: float, loss: Loss, system: Array) -> float:
    if not contour.shape[1]:
        return np.inf
    count = contour.shape[1] + scene.shape[1]
    work = workspace(count)
    cost = match_contour(contour, base, scene, pose, spread, loss, work, np.empty(count, np.int32))
    accumulate(work, count, spread, system)
    return cost
