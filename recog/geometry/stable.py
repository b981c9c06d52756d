"""Stable poses: the facets of a convex hull on which a part can lie, because its centre of mass is above them."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from recog.arrays import Array
from recog.jit import subkernel

_SAME = math.cos(math.radians(0.5))  # facets closer than this are one pose
_COPLANAR = math.cos(math.radians(2))  # and these make one support
_ROLLING = math.cos(math.radians(5))  # a part that rolls is sampled at this angle, or up to twice that
# The width of a support, over the height of the centre of mass. A round side passes the first, and a rounded edge not.
_NARROWEST, _FIRM = math.radians(1.9), math.radians(10)
_SOLID_DOUBT, _SHELL_DOUBT = 0.02, 0.08  # radii by which the real centre of mass may lie elsewhere
_LEAK = 0.02  # of the volume


class Rest(NamedTuple):
    """How one model can lie in one viewport. With no stable poses, it is free.

    Attributes:
        plane: The plane's upward normal n and its level d (4,), in the model's radii: its points X have n . X = d.
        stable: For each stable pose (k, 4), the model's direction that points up, and its centre's height in radii.
    """

    plane: Array
    stable: Array


FREE = Rest(np.zeros(4), np.empty((0, 4)))


def find_stable_poses(vertices: Array, faces: Array) -> Array:
    """Rows (k, 4) for a mesh in the unit ball: the direction that points up, and the height of the ball's centre.

    The pose with the lowest centre of mass comes first.
    """
    from scipy.spatial import ConvexHull

    vertices = vertices.astype(float)
    centre, doubt = _centre_of_mass(vertices[faces])
    points = np.vstack([vertices, centre]) - centre
    hull = ConvexHull(points, qhull_options="QJ")  # joggled, so that a flat mesh has a hull too
    triangles, downs, heights = points[hull.simplices], hull.equations[:, :3], -hull.equations[:, 3]
    under = np.flatnonzero(_overhangs(triangles, downs, heights) <= doubt)
    areas = np.linalg.norm(_area_vectors(triangles), axis=1)
    nearest, tried, kept = np.full(len(downs), -1.0), np.zeros(len(downs), bool), []
    for facet in under[np.lexsort([*downs[under].round(3).T, heights[under].round(5)])]:
        is_close = nearest[facet] > _ROLLING  # to a pose that is kept: it then needs a broad support of its own
        least = heights[facet] * (_FIRM if is_close else _NARROWEST)
        if tried[facet] or (is_close and areas[facet] < least**2 / 2):
            continue
        cosines = downs @ downs[facet]
        tried |= cosines > _SAME
        if _width(triangles[cosines > _COPLANAR].reshape(-1, 3), downs[facet]) >= least:
            nearest = np.maximum(nearest, cosines)
            kept.append(facet)
    kept = kept or [heights.argmin()]
    return np.asarray(np.c_[-downs[kept], heights[kept] + downs[kept] @ centre])


def _centre_of_mass(triangles: Array) -> tuple[Array, float]:
    """That of the solid, or of the surface where it is open or wound both ways; and how far off it may be."""
    middles, areas = triangles.mean(1), _area_vectors(triangles)
    cones = (areas * middles).sum(1) / 3
    volume = cones.sum()
    # By the divergence theorem, these vanish for a closed surface.
    leaks = np.vstack([middles.T @ areas - volume * np.eye(3), areas.sum(0)])
    if np.abs(leaks).max() < _LEAK * abs(volume):
        return 0.75 * cones @ middles / volume, _SOLID_DOUBT
    return np.average(middles, 0, np.linalg.norm(areas, axis=1) + 1e-30), _SHELL_DOUBT


def _area_vectors(triangles: Array) -> Array:
    return np.asarray(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2)


def _overhangs(triangles: Array, downs: Array, heights: Array) -> Array:
    """How far outside each triangle (n, 3, 3) the plumb line from the origin falls."""
    corners = triangles - (downs * heights[:, None])[:, None]
    sides = np.roll(corners, 1, 1) - corners
    turns = (np.cross(corners, sides) * downs[:, None]).sum(2)
    along = (-(corners * sides).sum(2) / (np.square(sides).sum(2) + 1e-30)).clip(0, 1)
    distances = np.linalg.norm(corners + along[..., None] * sides, axis=2).min(1)
    return np.where((turns > 1e-12).all(1) | (turns < -1e-12).all(1), 0.0, distances)


def _width(points: Array, normal: Array) -> float:
    """Of the smallest rectangle about points (n, 3), seen along a normal."""
    across = np.linalg.svd(normal[None])[2][1:]
    return float(min(cv2.minAreaRect((points @ across.T).astype(np.float32))[1]))


@subkernel
def resting_scale(plane: Array, height: float, x: float, y: float, spread: float) -> float:
    """Of a model whose centre is drawn at (x, y) and lies so high. It is negative above the horizon."""
    return float((plane[0] * x + plane[1] * y + plane[2] / spread) / (plane[3] + height))
