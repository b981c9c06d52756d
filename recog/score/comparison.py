"""Measuring how views of models, each in a pose, agree with a photograph and its mask."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from recog.arrays import Array
from recog.geometry.rows import SCALE
from recog.jit import inlined, kernel
from recog.outlines.crop import LIKELY, OTHER, OUTSIDE, OWN, Crop
from recog.outlines.outline import Outline
from recog.outlines.tracing import loop_moments
from recog.pictures.sampling import Grid, edge_along, locate, sample
from recog.refine.contour import DISTANCE, MODEL_NX, MODEL_NY, SCENE_NX, SCENE_NY, Loss, match_contour, workspace
from recog.refine.gauss_newton import MAGNIFIED, TERM_ROWS, U, V, project
from recog.refine.shading import ROWS, fit_light, sample_interior
from recog.render.contours import NX, NY, WEIGHT
from recog.render.views import BLUR, View
from recog.score.interior import Interior, compare_interior

f32 = np.float32
_TIGHT, _NEAR, _LOOSE = 0.7, 1.5, 3.0  # pixels within which two outlines agree


class Areas(NamedTuple):
    """Of a model's silhouette, in scene units squared.

    Attributes:
        inside, outside: On the object's mask; beyond the picture.
        behind, alike: Of the rest, on other masks; or else in the object's own colours.
    """

    whole: Array
    inside: Array
    outside: Array
    behind: Array
    alike: Array


class Outlines(NamedTuple):
    """How the model's occluding contour and the mask's outline agree.

    Attributes:
        cost: The mean robust cost, in pixels.
        tight, near, parallel: The shares of the outline that the contour follows: closely, roughly, and in direction.
        convex: The share that it follows of the outline's convex parts, which an occluder seldom makes.
        followed, visible: The shares of the contour within the picture that the outline follows: closely, and loosely.
        covered: The share of it that runs through the mask.
        edges, hidden_edges: The photograph's edges along it, where it is visible and where it is not.
    """

    cost: Array
    tight: Array
    near: Array
    parallel: Array
    convex: Array
    followed: Array
    visible: Array
    covered: Array
    edges: Array
    hidden_edges: Array


class Comparison(NamedTuple):
    """Each array has a value for each pose.

    Attributes:
        inner_edges, inner_length: The photograph's edges along the model's inner ones, summed; and their length.
        mask_area, mask_length: In scene units. `mask_convex` is the share of its outline on its convex hull.
        pixel: In scene units.
        coloured: Whether the model has colours; `in_colour`, whether the photograph has too.
    """

    areas: Areas
    outlines: Outlines
    interior: Interior
    inner_edges: Array
    inner_length: Array
    mask_area: float
    mask_length: float
    mask_convex: float
    pixel: float
    coloured: Array
    in_colour: Array


def compare(views: Sequence[View], poses: Array, outline: Outline, crop: Crop, loss: Loss) -> Comparison:
    spread, scene, convex, table = outline.viewport.spread, outline.fine, _convex(outline, crop.pixel), []
    for view, pose in zip(views, poses, strict=True):
        placed, blur = (view.base, pose, spread, crop.grid, crop.cover), BLUR * view.pixel * pose[SCALE]
        areas, interior = _surface(view.samples, *placed, crop.interior(blur), blur, view.cell)
        outlines = _outlines(view.contour, *placed, crop.edges, scene, convex, loss, crop.pixel)
        table.append((areas, outlines, interior, _inner_edges(view.edges, *placed, crop.inner_edges)))
    columns = [np.array(rows).T for rows in zip(*table, strict=True)]
    area = float(loop_moments(outline.points, outline.starts)[:, 0].sum())
    coloured = np.array([view.is_coloured for view in views])
    parts = Areas(*columns[0]), Outlines(*columns[1]), Interior(*columns[2]), columns[3][0], columns[3][1]
    return Comparison(
        *parts, area, outline.length, float(convex.mean()), crop.pixel, coloured, coloured & (not crop.is_grey)
    )


def _convex(outline: Outline, pixel: float) -> Array:
    """From 1 for each of an outline's fine points that lies on its convex hull, to 0."""
    hull = cv2.convexHull(np.ascontiguousarray(outline.fine[:2].T))[:, 0]
    sides = np.roll(hull, -1, 0) - hull
    normals = sides[:, ::-1] * (1, -1) / (np.linalg.norm(sides, axis=1, keepdims=True) + 1e-9)
    depths = abs(normals @ outline.fine[:2] - (normals * hull).sum(1, keepdims=True)).min(0)
    return np.asarray(np.exp(-0.5 * (depths / (_NEAR * pixel)) ** 2), f32)


@kernel
def _surface(
    samples: Array,
    base: Array,
    pose: Array,
    spread: float,
    grid: Grid,
    cover: Array,
    interior: Array,
    blur: float,
    cell: float,
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The fields of `Areas` and of `Interior`."""
    work = np.empty((ROWS, samples.shape[1]), f32)
    turn = sample_interior(samples, base, pose, interior, grid, spread, work)
    light = fit_light(samples, turn, pose, blur, work)
    whole = inside = outside = behind = alike = 0.0
    for k in range(samples.shape[1]):
        place = locate(cover, grid, work[U, k], work[V, k])
        size = cell * (pose[SCALE] * work[MAGNIFIED, k]) ** 2
        shown = size * (1 - sample(cover, place, OUTSIDE))
        own, other = sample(cover, place, OWN), sample(cover, place, OTHER)
        whole, inside, outside = whole + size, inside + shown * own, outside + size - shown
        behind += shown * (1 - own) * other
        alike += shown * (1 - own) * (1 - other) * sample(cover, place, LIKELY)
    return (whole, inside, outside, behind, alike), compare_interior(samples, work, light, turn, blur / pose[SCALE])


@kernel
def _outlines(
    contour: Array,
    base: Array,
    pose: Array,
    spread: float,
    grid: Grid,
    cover: Array,
    tensors: Array,
    scene: Array,
    convex: Array,
    loss: Loss,
    pixel: float,
) -> tuple[float, ...]:
    """The fields of `Outlines`."""
    count, points = contour.shape[1], scene.shape[1]
    if not count:
        return loss.extra / pixel, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    work = workspace(count + points)
    cost = match_contour(contour, base, scene, pose, spread, loss, work, np.empty(count + points, np.int32))
    tight = near = parallel = on_hull = 0.0
    for k in range(count, count + points):
        distance = work[DISTANCE, k] / pixel
        facing = max(work[MODEL_NX, k] * work[SCENE_NX, k] + work[MODEL_NY, k] * work[SCENE_NY, k], 0) ** 2
        tight += facing / (1 + (distance / _TIGHT) ** 2) / points
        near += facing * _within(distance, _NEAR) / points
        parallel += facing**4 * _within(distance, _NEAR) / points
        on_hull += facing * _within(distance, _NEAR) * convex[k - count]
    total, followed, visible, covered, edges, hidden_edges = 1e-6, 0.0, 0.0, 0.0, 0.0, 0.0
    for k in range(count):
        place = locate(cover, grid, work[U, k], work[V, k])
        weight, distance = contour[WEIGHT, k] * (1 - sample(cover, place, OUTSIDE)), work[DISTANCE, k] / pixel
        seen, own, other = _within(distance, _LOOSE), sample(cover, place, OWN), sample(cover, place, OTHER)
        edge = edge_along(tensors, place, work[MODEL_NX, k], work[MODEL_NY, k])
        total, followed = total + weight, followed + weight / (1 + (distance / _TIGHT) ** 2)
        visible, covered = visible + weight * seen, covered + weight * (1 - seen) * own
        edges, hidden_edges = edges + weight * seen * edge, hidden_edges + weight * (1 - seen) * (1 - other) * edge
    of_outline = cost / pixel, tight, near, parallel, on_hull / (convex.sum() + 1e-6)
    return of_outline + (followed / total, visible / total, covered / total, edges / total, hidden_edges / total)  # noqa: RUF005


@kernel
def _inner_edges(
    points: Array, base: Array, pose: Array, spread: float, grid: Grid, cover: Array, tensors: Array
) -> tuple[float, float]:
    work = np.empty((TERM_ROWS, points.shape[1]), f32)
    a, b, d, e = project(points, points.shape[1], base, pose, spread, work)
    found = length = 0.0
    for k in range(points.shape[1]):
        place = locate(cover, grid, work[U, k], work[V, k])
        weight, nx, ny = points[WEIGHT, k] * sample(cover, place, OWN), points[NX, k], points[NY, k]
        found += weight * edge_along(tensors, place, a * nx + b * ny, d * nx + e * ny)
        length += weight
    return found, length


@inlined
def _within(distance: float, reach: float) -> float:
    """A soft test: 1 well within reach, and 0 well beyond."""
    return 1 / (1 + (distance / reach) ** 4)
