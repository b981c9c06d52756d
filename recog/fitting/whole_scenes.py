"""Generated photographs for the search without masks: a few objects among clutter, or one seen from close by."""

from collections.abc import Iterator
from typing import NamedTuple

import attrs
import cv2
import numpy as np
import trimesh
from numpy.random import Generator

from recog.arrays import Array
from recog.fitting.photo_scenes import some_object, unknown_objects
from recog.geometry import silhouette
from recog.geometry.bounds import bounding_ball
from recog.geometry.camera import Camera
from recog.geometry.mesh import Mesh
from recog.geometry.pose import Pose
from recog.scene import Box
from recog.synth.colours import as_bytes
from recog.synth.conditions import Conditions
from recog.synth.objects import as_built
from recog.synth.photographs import photograph
from recog.synth.placing import random_rotation
from recog.synth.shadows import axes_about
from recog.synth.solids import ring, turned

_SIZE, _CLOSE_SIZE = (480, 360), (220, 220)
_CELLS = np.array([(110, 100), (240, 90), (370, 100), (160, 260), (320, 260)])  # an object lies about each
_RADII = (26, 100)  # of an object, in pixels
_CLOSE, _UNKNOWN, _ELONGATED, _HIDDEN, _GREY = 0.3, 0.3, 0.15, 0.35, 0.2  # chances
_FLATTENED, _EMPTY = 0.2, 0.12  # a plate edge on, and an empty table, show the search its chance fits
_LEAST_PIXELS = 100


class Shown(NamedTuple):
    """An object in a picture, the share of it that is `visible`, and the box of that. An unknown one has no name."""

    name: str
    pose: Pose
    visible: float
    box: Box


class Picture(NamedTuple):
    rgb: Array
    camera: Camera | None
    instances: Array
    objects: list[Shown]


def related_objects(count: int, rng: Generator) -> tuple[list[Mesh], list[Mesh]]:
    """Known objects, of which some are variants of others; and unknown ones, of which some are variants too."""
    known: list[Mesh] = []
    for k in range(count):
        mesh = _variant(known[-1], rng) if k % 2 and rng.random() < 0.3 else _any_object(rng)
        known.append(attrs.evolve(mesh, name=f"known{k}"))
    return known, [*unknown_objects(known, rng), *(attrs.evolve(_variant(mesh, rng), name="") for mesh in known[::3])]


def pictures(known: list[Mesh], unknown: list[Mesh], count: int, rng: Generator) -> Iterator[Picture]:
    for _ in range(count):
        if rng.random() < _EMPTY:
            yield _picture([], [], _SIZE, None, rng, background="textured" if rng.random() < 0.6 else "cluttered")
            continue
        is_close = rng.random() < _CLOSE
        among = [unknown if rng.random() < _UNKNOWN else known for _ in range(1 if is_close else len(_CELLS))]
        meshes = [each[rng.integers(len(each))] for each in among]
        yield close_up(meshes[0], rng) if is_close else _scattered(meshes, rng)


def close_up(mesh: Mesh, rng: Generator) -> Picture:
    """As a detector's crop or a sorting machine gives: the object all but fills it, and it may be blurred."""
    rotation, middle = random_rotation(Conditions(), rng), (np.array(_CLOSE_SIZE) - 1) / 2
    drawn = mesh.vertices @ rotation[:2].T
    scale = _CLOSE_SIZE[0] / np.ptp(drawn, axis=0).max() * (1.02 - 0.45 * rng.random() ** 2)
    origin = middle - scale * (drawn.min(0) + drawn.max(0)) / 2
    pose = Pose(rotation, scale=scale, origin=origin)
    picture = _picture([mesh], [pose], _CLOSE_SIZE, None, rng, background="plain" if rng.random() < 0.6 else None)
    return picture._replace(rgb=cv2.GaussianBlur(picture.rgb, (0, 0), rng.uniform(0.3, 2)))


def _scattered(meshes: list[Mesh], rng: Generator) -> Picture:
    focal = rng.uniform(450, 1400)
    camera = Camera(focal, focal, *(np.array(_SIZE) - 1) / 2)
    rays = np.c_[
        camera.normalise((_CELLS + rng.normal(0, 30, _CELLS.shape)).clip(10, np.array(_SIZE) - 10)),
        np.ones(len(_CELLS)),
    ]
    poses = [
        Pose(random_rotation(Conditions(), rng), ray * focal / np.exp(rng.uniform(*np.log(_RADII)))) for ray in rays
    ]
    hidden = np.where(rng.random(len(meshes)) < _HIDDEN, 0.65 * rng.random(len(meshes)) ** 1.2, 0)
    return _picture(meshes, poses, _SIZE, camera, rng, neighbours=int(rng.integers(6)), hidden=hidden.tolist())


def _picture(
    meshes: list[Mesh],
    poses: list[Pose],
    size: tuple[int, int],
    camera: Camera | None,
    rng: Generator,
    **options: object,
) -> Picture:
    """Machined parts are as their meshes say; moulded or scanned ones are up to twice `as_built`."""
    real = []
    for mesh in meshes:
        for _ in range(rng.choice(3, p=(0.5, 0.35, 0.15))):
            mesh = as_built(mesh, rng)
        real.append(mesh)
    rgb, instances = photograph(real, poses, size, camera, rng, **options)  # type: ignore[arg-type]
    rgb = as_bytes(rgb * np.exp(rng.normal(0, 0.25)).clip(0.5, 1.3))
    if rng.random() < _GREY:
        rgb = cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    objects = [
        Shown(
            mesh.name,
            pose,
            mask.sum() / (silhouette(mesh, pose, size, camera).sum() + 1),
            _box(mask),
        )
        for k, (mesh, pose) in enumerate(zip(meshes, poses, strict=True))
        if (mask := instances == k).sum() > _LEAST_PIXELS
    ]
    return Picture(rgb, camera, instances, objects)


def _box(mask: Array) -> Box:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return Box(x, y, width, height)


def _any_object(rng: Generator) -> Mesh:
    mesh, stretch = some_object("", rng), np.ones(3)
    shortest, _, longest = np.ptp(mesh.vertices, axis=0).argsort()
    if rng.random() < _ELONGATED:
        stretch[longest] = rng.uniform(1.5, 3)
    elif rng.random() < _FLATTENED:
        stretch[shortest] = rng.uniform(0.1, 0.4)
    return _in_unit_ball(attrs.evolve(mesh, vertices=mesh.vertices * stretch))


def _variant(mesh: Mesh, rng: Generator) -> Mesh:
    """With other proportions, or with a few studs more."""
    if rng.random() < 0.5:
        stretch = np.exp(rng.uniform(0.1, 0.3) * rng.permutation([-1, 0, 1]))
        return _in_unit_ball(attrs.evolve(mesh, vertices=mesh.vertices * stretch))
    surface, radius = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False), rng.uniform(0.09, 0.2)
    stud, faces = turned([(radius, -(height := rng.uniform(0.15, 0.35))), (radius, height)], ring(16))
    for point, face in zip(
        *trimesh.sample.sample_surface(surface, rng.integers(3, 7), seed=rng.integers(2**31)), strict=True
    ):
        placed = stud @ axes_about(surface.face_normals[face]) + point
        colours = None if mesh.colours is None else np.r_[mesh.colours, [mesh.colours[mesh.faces[face, 0]]] * len(stud)]
        mesh = Mesh(
            mesh.name, np.r_[mesh.vertices, placed], np.r_[mesh.faces, faces + len(mesh.vertices)], colours=colours
        )
    return _in_unit_ball(mesh)


def _in_unit_ball(mesh: Mesh) -> Mesh:
    centre, radius = bounding_ball(mesh.vertices)
    return attrs.evolve(mesh, vertices=(mesh.vertices - centre) / radius)
