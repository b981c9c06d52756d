"""Where a photograph is taken: the camera, and the ground behind the objects. Points are in the camera's frame."""

import math
from collections.abc import Sequence
from itertools import combinations

import attrs
import cv2
import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.geometry.mesh import Mesh
from recog.geometry.pose import Pose
from recog.render.depth import z_buffer

_AFAR = 1e8  # pixels: a view from afar is one through a lens as long as this
_CELL = 8  # pixels between the rays that are traced to the ground
_MOST_TILT = math.radians(58)  # of the ground, from facing the camera
_GRAZING = 0.3  # the least cosine at which a ray meets the ground
_RESTING = 0.7  # how often the ground is square to an axis of the first mesh, z if it can be, as if that stood on it
_COARSE = 200  # pixels along the longer side of the pictures in which things are arranged


@attrs.frozen(eq=False)
class Stage:
    """A camera whose every ray meets the ground: the points X with `up` . X = `level`, which is negative.

    Attributes:
        centre: A point amid the objects.
        zoom: Pixels to a unit of length at the `centre`.
        rays: Points (rows, columns, 3) with z = 1, on a grid a little larger than the picture.
    """

    camera: Camera
    size: tuple[int, int]
    centre: Array
    zoom: float
    rays: Array
    up: Array
    level: float

    def project(self, points: Array, factor: float = 1) -> Array:
        """What `z_buffer` takes, for a picture enlarged by `factor`. The nearness is the centre's z over z, less 1."""
        pixels = (self.camera.project(points) + 0.5) * factor - 0.5
        return np.column_stack([pixels, self.centre[2] / points[:, 2] - 1])

    def local(self, points: Array) -> Array:
        """Points about the centre, with about a pixel as their unit, which float32 can hold."""
        return np.asarray((points - self.centre) * self.zoom, np.float32)

    def ground(self) -> Array:
        """The `local` point (h, w, 3) of the ground at each pixel."""
        points = self.local(self.rays * (self.level / (self.rays @ self.up))[..., None])
        enlarged = cv2.resize(points, None, fx=_CELL, fy=_CELL, interpolation=cv2.INTER_LINEAR)
        return np.ascontiguousarray(enlarged[_CELL : _CELL + self.size[1], _CELL : _CELL + self.size[0]])

    def grounded(self, points: Array) -> Array:
        """Points scaled about the camera, which keeps their picture, until they touch the ground."""
        return np.asarray(points * self.level / _lowest(points, self.up))

    def coarse_nearness(self, points: Array, faces: Array, back: bool = False) -> Array:
        """A small z-buffer of a surface's front, or of its `back`; -inf where it is not."""
        factor = _COARSE / max(self.size)
        width, height = (math.ceil(side * factor) for side in self.size)
        shown, nearness = z_buffer(self.project(points, factor) * (1, 1, -1 if back else 1), faces, (width, height))
        return np.where(shown >= 0, -nearness, nearness) if back else nearness

    def in_front(self, points: Array, faces: Array, others: Array) -> Array:
        """Points scaled about the camera until they clear what a `coarse_nearness` shows."""
        back = self.coarse_nearness(points, faces, back=True)
        shared = np.isfinite(back) & np.isfinite(others)
        ratios = (1 + back[shared].astype(float)) / (1 + others[shared].astype(float))
        return np.asarray(points * ratios.min(initial=1))


def staged(
    meshes: Sequence[Mesh], poses: Sequence[Pose], size: tuple[int, int], camera: Camera | None, rng: Generator
) -> tuple[Stage, list[Array]]:
    """A stage with a randomly tilted ground, and the meshes' vertices on it, drawn where their poses say.

    Meshes that overlap in the picture keep their depths relative to each other. A pose from afar has no depth, so
    each such mesh is dropped on those before it.
    """
    lens = camera or Camera(_AFAR, _AFAR, size[0] / 2, size[1] / 2)
    placed = [_placed(mesh, pose, camera, size) for mesh, pose in zip(meshes, poses, strict=True)]
    columns, rows = ((np.arange(-(-side // _CELL) + 2) - 0.5) * _CELL - 0.5 for side in size)
    grid = np.stack(np.meshgrid(columns, rows), -1)
    rays = np.dstack([lens.normalise(grid.reshape(-1, 2)).reshape(grid.shape), np.ones(grid.shape[:2])])
    row, column = len(rows) // 2, len(columns) // 2
    focal = _CELL / np.linalg.norm(rays[row, column] - rays[row, column - 1])
    centre = np.mean([each.mean(0) for each in placed], 0) if placed else rays[row, column] * focal
    corners = rays[[0, 0, -1, -1], [0, -1, 0, -1]]
    corners /= np.linalg.norm(corners, axis=1, keepdims=True)
    up = _random_up(corners, rng)
    if poses and rng.random() < _RESTING:
        axes = np.vstack([poses[0].rotation.T, -poses[0].rotation.T])[[2, 1, 0, 3, 4, 5]]
        up = next((axis for axis in axes if (corners @ axis).max() < -_GRAZING), up)
    level = _lowest(np.vstack([centre, *placed]), up)
    stage = Stage(lens, size, centre, float(focal / centre[2]), rays, up, level)
    return stage, _lowered(stage, placed) if camera else _heaped(stage, placed, [mesh.faces for mesh in meshes])


def _lowered(stage: Stage, placed: list[Array]) -> list[Array]:
    """Each group of meshes whose pictures' boxes meet, `grounded` as one."""
    boxes = [(pixels.min(0), pixels.max(0)) for pixels in map(stage.camera.project, placed)]
    groups = np.arange(len(placed))
    for (first, (low, high)), (second, (other_low, other_high)) in combinations(enumerate(boxes), 2):
        if (low <= other_high).all() and (other_low <= high).all():
            groups[groups == groups[second]] = groups[first]
    lowest = np.array([_lowest(points, stage.up) for points in placed])
    return [points * stage.level / lowest[groups == group].min() for points, group in zip(placed, groups, strict=True)]


def _heaped(stage: Stage, placed: list[Array], faces: list[Array]) -> list[Array]:
    heaped, heap = [], stage.coarse_nearness(np.zeros((0, 3)), np.zeros((0, 3), int))
    for points, triangles in zip(placed, faces, strict=True):
        heaped.append(stage.in_front(stage.grounded(points), triangles, heap))
        heap = np.maximum(heap, stage.coarse_nearness(heaped[-1], triangles))
    return heaped


def _lowest(points: Array, up: Array) -> float:
    """The least height over the camera; kept negative even for points outside the picture, above the horizon."""
    return float(min((points @ up).min(), -_GRAZING / 2 * points[:, 2].mean()))


def _placed(mesh: Mesh, pose: Pose, camera: Camera | None, size: tuple[int, int]) -> Array:
    turned = np.asarray(mesh.vertices, float) @ pose.rotation.T
    if camera is None:
        if pose.scale is None or pose.origin is None:
            raise InputError(f"without a camera, the pose of {mesh.name} needs a scale and an origin")
        turned *= pose.scale
        return np.asarray(turned + np.r_[pose.origin - np.divide(size, 2), _AFAR - turned[:, 2].mean()])
    if pose.translation is None:
        raise InputError(f"with a camera, the pose of {mesh.name} needs a translation")
    if turned[:, 2].min() + pose.translation[2] <= 0:
        raise InputError(f"{mesh.name} reaches behind the camera")
    return np.asarray(turned + pose.translation)


def _random_up(corners: Array, rng: Generator) -> Array:
    """Mostly toward the top of the picture, and never so tilted that a corner's unit ray (4, 3) grazes it."""
    tilt, turn = _MOST_TILT * rng.random(), rng.normal(0, 0.7)
    for angle in np.linspace(tilt, 0, 8):
        up = np.array([math.sin(angle) * math.sin(turn), -math.sin(angle) * math.cos(turn), -math.cos(angle)])
        if (corners @ up).max() < -_GRAZING:
            break
    return up
