"""One random view of each kind of model, with its truth."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import attrs
import cv2
import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.mesh import Mesh, edge_adjacency, welded
from recog.geometry.pose import Pose
from recog.geometry.raster import fill, silhouette
from recog.results import Detection
from recog.sources import Aspect, PointCloud, PosedViews, ReferenceViews, Source
from recog.synth.backgrounds import Background
from recog.synth.conditions import Conditions
from recog.synth.damage import damaged_mask, damaged_photograph, damaged_points
from recog.synth.placing import random_pose, random_similarity

View: TypeAlias = tuple[Array, Detection]
Viewer: TypeAlias = Callable[[Conditions, Generator], View]

_BEYOND = 0.25  # how far past two reference views a new one may lie, as a share of the way between them
_MOST_TILT = math.radians(50)  # of a planar model
_PLAIN = 0.35  # the share of photographs without clutter whose ground has no texture


def viewer(source: Source) -> Viewer:
    """A function that takes views of a model."""
    if isinstance(source, Mesh):
        mesh = welded(source)
        return partial(_mesh_view, mesh, edge_adjacency(mesh.faces))
    if isinstance(source, PosedViews):
        return partial(_posed_view, source)
    if isinstance(source, PointCloud):
        return partial(_cloud_view, source)
    return partial(_aspect_view, source)


def photographed(mesh: Mesh, conditions: Conditions, rng: Generator) -> tuple[Array, Array, Detection]:
    """A photograph of a mesh, the mask of what it shows of that, and the truth."""
    from recog.synth.photographs import photograph

    pose, size, camera = random_pose(mesh.vertices, conditions, rng), conditions.frame, conditions.camera
    tidy: Background = "plain" if rng.random() < _PLAIN else "textured"
    picture, instances = photograph(
        [mesh],
        [pose],
        size,
        camera,
        rng,
        neighbours=conditions.clutter,
        hidden=conditions.occlusion,
        background=None if conditions.clutter else tidy,
        noise=conditions.noise,
    )
    whole, mask = silhouette(mesh, pose, size, camera), instances == 0
    left, top, width, height = cv2.boundingRect(whole.view(np.uint8))
    visible = float(1 - (whole & (instances > 0)).sum() / max(whole.sum(), 1))
    return picture, mask, Detection(mesh.name, 1.0, pose=pose, box=(left, top, width, height), visible=visible)


def _mesh_view(mesh: Mesh, wings: Array, conditions: Conditions, rng: Generator) -> View:
    pose = random_pose(mesh.vertices, conditions, rng)
    pixels = np.ascontiguousarray(pose.project(mesh.vertices, conditions.camera))
    return _mask_view(mesh.name, fill(pixels, wings, *conditions.frame), pose, conditions, rng)


def _posed_view(views: PosedViews, conditions: Conditions, rng: Generator) -> View:
    """With no mesh to draw, one of the model's own views is turned, scaled and moved."""
    elevations = np.degrees(np.arcsin(np.clip(-views.rotations[:, 2, 2], -1, 1))).round(6)
    within = (elevations >= conditions.elevation[0]) & (elevations <= conditions.elevation[1])
    usable = np.flatnonzero(within & [mask.any() for mask in views.masks])
    if not len(usable):
        raise InputError(f"{views.name} has no view within the elevations {conditions.elevation}")
    chosen = rng.choice(usable)
    grey = views.masks[chosen].astype(np.uint8) * np.uint8(255)
    warp = random_similarity(cv2.findNonZero(grey).reshape(-1, 2), conditions, rng)
    roll = np.eye(3)
    roll[:2, :2] = warp[:, :2] / math.hypot(*warp[0, :2])
    mask = cv2.warpAffine(grey, warp, conditions.frame) > 127
    return _mask_view(views.name, mask, Pose(roll @ views.rotations[chosen]), conditions, rng)


def _mask_view(name: str, mask: Array, pose: Pose, conditions: Conditions, rng: Generator) -> View:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    truth = Detection(name, 1.0, pose=pose, box=(left, top, width, height), visible=1 - conditions.occlusion)
    return damaged_mask(mask, conditions, rng), truth


def _cloud_view(cloud: PointCloud, conditions: Conditions, rng: Generator) -> View:
    pose = random_pose(cloud.points, conditions, rng)
    pixels = pose.project(cloud.points, conditions.camera)
    scene, truth = _point_view(cloud.name, cloud.point_names, pixels, conditions, rng)
    return scene, attrs.evolve(truth, pose=pose)


def _aspect_view(model: ReferenceViews, conditions: Conditions, rng: Generator) -> View:
    aspect = model.aspects[rng.integers(len(model.aspects))]
    if not aspect.points.shape[1]:
        return _photograph_view(model.name, aspect, conditions, rng)
    pair = aspect.points[rng.permutation(len(aspect.points))[:2]]
    shared = np.flatnonzero(np.isfinite(pair).all((0, 2)))
    if len(shared) < 3:
        raise InputError(f"{model.name} has two views of one aspect that share under 3 points")
    view = _between(pair[:, shared], rng)
    warp = random_similarity(view, conditions, rng)
    names = [aspect.point_names[point] for point in shared]
    scene, truth = _point_view(model.name, names, view @ warp[:, :2].T + warp[:, 2], conditions, rng)
    return scene, attrs.evolve(truth, aspect=aspect.name or None)


def _between(views: Array, rng: Generator) -> Array:
    """A blend of two views (2, n, 2), once they are turned and scaled alike; or the only view, tilted."""
    first, *others = (views - views.mean(1, keepdims=True)) @ (1, 1j)
    if others:
        fit = np.vdot(others[0], first)
        second = others[0] * np.exp(1j * np.angle(fit)) * np.linalg.norm(first) / np.linalg.norm(others[0])
        blend = first + rng.uniform(-_BEYOND, 1 + _BEYOND) * (second - first)
        return np.column_stack([blend.real, blend.imag])
    turned = first * np.exp(1j * rng.uniform(0, np.pi))
    return np.column_stack([turned.real, turned.imag * math.cos(rng.uniform(0, _MOST_TILT))])


def _photograph_view(name: str, aspect: Aspect, conditions: Conditions, rng: Generator) -> View:
    photographs = [each for each in aspect.photographs if each is not None]
    photograph = photographs[rng.integers(len(photographs))]
    warp = random_similarity(np.array([(0, 0), photograph.shape[1::-1]]), conditions, rng)
    shown = cv2.warpAffine(np.ones(photograph.shape[:2], np.uint8), warp, conditions.frame).view(bool)
    picture = cv2.warpAffine(photograph, warp, conditions.frame)
    return damaged_photograph(picture, shown, conditions, rng), Detection(name, 1.0, aspect=aspect.name or None)


def _point_view(name: str, names: Sequence[str], pixels: Array, conditions: Conditions, rng: Generator) -> View:
    scene, rows = damaged_points(pixels, conditions, rng)
    (left, top), (width, height) = pixels.min(0).tolist(), np.ptp(pixels, axis=0).tolist()
    return scene, Detection(
        name,
        1.0,
        box=(left, top, width, height),
        visible=float((rows >= 0).mean()),
        points={point: (x, y) for point, (x, y) in zip(names, pixels.tolist(), strict=False)},
        matches={point: row for point, row in zip(names, rows.tolist(), strict=False) if row >= 0},
    )
