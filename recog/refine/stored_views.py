"""Contours to align: stored ones for many poses at once, and the exact one for a single pose."""

from typing import TypeAlias

import numpy as np

from recog.arrays import Array
from recog.geometry.rows import ORIGIN_X, ORIGIN_Y, SCALE
from recog.jit import kernel, subkernel
from recog.refine.contour import MAX_POINTS, Loss, icp, workspace
from recog.refine.gauss_newton import Stiffness
from recog.render.contours import STORED_POINTS, STORED_SCALE, WEIGHT, scan_contour, view_vertices

StoredViews: TypeAlias = tuple[Array, Array, Array, Array]  # the columns of contours, rotations and directions; starts

# A view's direction and nearness are stored as four bytes. A difference of 0.2 in nearness is about as bad as one of
# 5 degrees.
_DIRECTION_SCALE, _NEARNESS_SCALE = 127, 56
_NEAR_ENOUGH = int((_DIRECTION_SCALE * np.radians(5.5)) ** 2)  # a stored view this close to a pose is kept
_COVERED = int((_DIRECTION_SCALE * np.radians(18)) ** 2)  # with none this close, a pose is outside a model's pictures
_VIEW_BITS = 14  # the low bits of a distance carry its view, so that one minimum finds both
_LINE_SPACING = 1.25  # in gaps; along a slanted edge, points then lie just under two gaps apart
_LARGEST_DRAWING = 1000  # radius, in pixels


def direction_bytes(rotations: Array, nearness: Array) -> Array:
    return np.asarray(np.rint(np.c_[rotations[:, 2] * _DIRECTION_SCALE, nearness * _NEARNESS_SCALE]), np.int8)


@kernel
def refine_stored(
    stored: StoredViews,
    models: Array,
    views: Array,
    poses: Array,
    rows: Array,
    scene: Array,
    spread: float,
    loss: Loss,
    stiffness: Stiffness,
    steps: int,
) -> Array:
    """Align these rows of `poses`, each by its nearest stored view, and return the costs of all, infinite for others.

    `views` is kept up to date.
    """
    contours, rotations, view_directions, starts = stored
    costs, base = np.full(len(poses), np.inf), np.empty(9)
    contour, work = np.empty((WEIGHT + 1, STORED_POINTS), np.float32), workspace(STORED_POINTS + scene.shape[1])
    for k in rows:
        first, end = starts[models[k]], starts[models[k] + 1]
        view = _nearest_view(view_directions[first:end].reshape(-1), poses[k], spread, views[k])
        if view < 0:
            continue
        views[k] = view
        for j in range(9):
            base[j] = rotations[first + view, j // 3, j % 3]
        for row in range(WEIGHT):
            for j in range(STORED_POINTS):
                contour[row, j] = np.float32(contours[first + view, row, j]) * np.float32(1 / STORED_SCALE)
        for j in range(STORED_POINTS):
            contour[WEIGHT, j] = 1
        costs[k] = icp(contour, base, scene, poses[k], spread, loss, stiffness, steps, work)
    return costs


@subkernel
def _nearest_view(flat_directions: Array, pose: Array, spread: float, current: int) -> int:
    """The view taken most nearly along the pose's viewing direction and from its distance, or -1."""
    x, y = spread * pose[ORIGIN_X], spread * pose[ORIGIN_Y]
    unit = _DIRECTION_SCALE / np.sqrt(1 + x * x + y * y)
    a, b = (
        np.int32((x * pose[0] + y * pose[3] + pose[6]) * unit),
        np.int32((x * pose[1] + y * pose[4] + pose[7]) * unit),
    )
    c, near = np.int32((x * pose[2] + y * pose[5] + pose[8]) * unit), np.int32(spread * pose[SCALE] * _NEARNESS_SCALE)

    def apart(view: int) -> int:
        da, db, dc = flat_directions[4 * view] - a, flat_directions[4 * view + 1] - b, flat_directions[4 * view + 2] - c
        return da * da + db * db + dc * dc + (flat_directions[4 * view + 3] - near) ** 2  # type: ignore[no-any-return]

    if apart(current) < _NEAR_ENOUGH:
        return current
    best = np.int32(0x7FFFFFFF)
    for view in range(len(flat_directions) // 4):
        best = min(best, np.int32(apart(view) << _VIEW_BITS | view))
    return int(best % (1 << _VIEW_BITS)) if (best >> _VIEW_BITS) - near * near < _COVERED else -1


def exact_contour(
    vertices: Array, adjacency: Array, pose: Array, spread: float, gap: float, noise_scale: float
) -> Array:
    """The mesh's contour at `pose`, in the frame of its rotation, with points about as far apart as the scene's."""
    scale, x, y = pose[SCALE : ORIGIN_Y + 1].tolist()
    noise_scale = max(noise_scale, scale / _LARGEST_DRAWING)
    eye = x / scale, y / scale, spread * scale
    turned, pixels, _ = view_vertices(vertices, pose[:9].reshape(3, 3), eye, scale / noise_scale)
    contour = scan_contour(turned, pixels, adjacency, max(_LINE_SPACING * gap / noise_scale, 1.0))
    return contour if contour.shape[1] <= MAX_POINTS else contour[:, :: contour.shape[1] // MAX_POINTS + 1].copy()
