"""Generated photographs with a segmenter's masks, and how good a pose is in one."""

from collections.abc import Iterator
from functools import lru_cache

import attrs
import cv2
import numpy as np
import trimesh
from numpy.random import Generator
from scipy.spatial import KDTree

from recog.arrays import Array
from recog.geometry.camera import Camera
from recog.geometry.mesh import Mesh
from recog.geometry.pose import Pose
from recog.pictures import cropped
from recog.scene import Region, Scene
from recog.synth.colours import as_bytes, random_colour, smooth_noise
from recog.synth.conditions import Conditions
from recog.synth.objects import as_built, random_object
from recog.synth.photographs import photograph
from recog.synth.placing import random_rotation
from recog.synth.segmenter import rough_mask

_SIZE = (480, 360)
_CELLS = np.array([(130, 100), (350, 100), (130, 260), (350, 260)])  # an object lies about each
_RADII = (24, 105)  # of an object, in pixels
_STRETCH = (0.12, 0.3)  # how far a look-alike's proportions differ, as a log
_SAME_COLOUR = 0.3  # the share of unknown objects that are painted like a known one
_PAINTED = 0.4  # of objects without colours, the share that are given one
_EXPOSURE = 0.25  # the deviation of log brightness between a model's colours and the picture's, beyond the lamps'
_MOST_WAVER = 1.2  # pixels by which a poor segmenter's outline strays
_LEAST_PIXELS = 120
_SURFACE_POINTS, _TESTED_POINTS = 12_000, 120
_POSE_ERROR, _SHAPE_ERROR = 0.3, 0.035  # in radii: where a pose's quality has fallen to 1 / e


@attrs.frozen(eq=False)
class Objects:
    """The `known` objects of one library, and `unknown` ones: others in their colours, and look-alikes."""

    known: list[Mesh]
    unknown: list[Mesh]

    @classmethod
    def random(cls, count: int, rng: Generator) -> "Objects":
        known = [some_object(f"known{k}", rng) for k in range(count)]
        unknown = unknown_objects(known, rng)
        stretch = np.exp(rng.uniform(*_STRETCH) * rng.permutation([-1, 0, 1]))
        return cls(known, [*unknown, attrs.evolve(known[0], name="", vertices=known[0].vertices * stretch)])


@attrs.frozen(eq=False, slots=False)
class Truth:
    """What a mask is of, and the pixels that truly show it. An unknown object's mesh has no name."""

    mesh: Mesh
    pose: Pose
    shown: Region

    def qualities(self, poses: list[Pose], camera: Camera | None) -> Array:
        """From 1 for poses that draw the true picture, to 0. One that differs by a symmetry is as good as the truth."""
        tree, points = _surface_points(self.mesh)
        true = self.pose.project(points, camera)
        drawn = np.array([pose.project(points, camera) for pose in poses])
        radius = np.linalg.norm(true - true.mean(0), axis=1).max()
        direct = np.linalg.norm(drawn - true, axis=2).max(1) / radius
        centre = tree.data.mean(0)
        turns = np.array([pose.rotation.T @ self.pose.rotation for pose in poses])
        apart = np.quantile(
            tree.query((points - centre) @ turns + centre, distance_upper_bound=0.2)[0].clip(0, 1), 0.97, 1
        )
        boxes = np.abs(np.c_[drawn.min(1) - true.min(0), drawn.max(1) - true.max(0)]).max(1) / radius
        symmetric = np.exp(-((apart / _SHAPE_ERROR) ** 4) - (boxes / _POSE_ERROR) ** 2)
        return np.asarray(np.maximum(np.exp(-((direct / _POSE_ERROR) ** 2)), symmetric))


@lru_cache(16)
def _surface_points(mesh: Mesh) -> tuple[KDTree, Array]:
    points = trimesh.sample.sample_surface(trimesh.Trimesh(mesh.vertices, mesh.faces), _SURFACE_POINTS, seed=0)[0]
    return KDTree(points), points[:_TESTED_POINTS]


def masked_photographs(
    objects: Objects, count: int, strangers: float, rng: Generator
) -> Iterator[tuple[Scene, list[Truth]]]:
    """Scenes of a few objects each, of which the share `strangers` are unknown, with the truth for each region."""
    for _ in range(count):
        focal = rng.uniform(450, 1400)
        camera = Camera(focal, focal, *(np.array(_SIZE) - 1) / 2) if rng.random() < 0.8 else None
        among = [objects.unknown if rng.random() < strangers else objects.known for _ in _CELLS]
        meshes = [each[rng.integers(len(each))] for each in among]
        poses = [_pose(cell + rng.normal(0, 45, 2), camera, rng) for cell in _CELLS]
        hidden = np.where(rng.random(len(meshes)) < 0.5, 0, 0.75 * rng.random(len(meshes)) ** 1.3)
        real = [as_built(as_built(mesh, rng), rng) if rng.random() < 0.5 else as_built(mesh, rng) for mesh in meshes]
        picture, instances = photograph(
            real, poses, _SIZE, camera, rng, neighbours=int(rng.integers(5)), hidden=hidden.tolist()
        )
        picture = as_bytes(picture * np.exp(rng.normal(0, _EXPOSURE)).clip(0.5, 1.3))
        if rng.random() < 0.15:
            picture = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        regions: list[Region] = []
        truths, is_rough, waver = [], rng.random() < 0.88, rng.uniform(0, _MOST_WAVER)
        for k, (mesh, pose) in enumerate(zip(meshes, poses, strict=True)):
            if np.count_nonzero(instances == k) > _LEAST_PIXELS:
                mask = _wavering(rough_mask(instances, k, rng, picture), waver, rng) if is_rough else instances == k
                regions.append(attrs.evolve(cropped(mask, single=True)[0], instance=len(regions), rough=is_rough))
                truths.append(Truth(mesh, pose, cropped(instances == k)[0]))
        yield Scene("", _SIZE, tuple(regions), picture, camera=camera, masked=True), truths


def unknown_objects(known: list[Mesh], rng: Generator) -> list[Mesh]:
    """Other shapes, of which some have a known one's colour."""
    unknown = []
    for k in range(max(len(known), 4)):
        other, like = some_object("", rng), known[k % len(known)]
        if like.colours is not None and rng.random() < _SAME_COLOUR:
            other = _painted(other, np.median(like.colours, 0))
        unknown.append(other)
    return unknown


def some_object(name: str, rng: Generator) -> Mesh:
    mesh = random_object(name, rng)
    return _painted(mesh, random_colour(rng)) if mesh.colours is None and rng.random() < _PAINTED else mesh


def _painted(mesh: Mesh, colour: Array) -> Mesh:
    return attrs.evolve(mesh, colours=np.tile(as_bytes(colour), (len(mesh.vertices), 1)))


def _wavering(mask: Array, pixels: float, rng: Generator) -> Array:
    """With its outline moved in and out by about so much, over lengths of one to several dozen pixels."""
    inside, outside = (cv2.distanceTransform(each.astype(np.uint8), cv2.DIST_L2, 3) for each in (mask, ~mask))
    depth = cv2.GaussianBlur(np.where(mask, inside - 0.5, 0.5 - outside).clip(-4, 4), (0, 0), 0.3 + pixels)
    moved = depth + (pixels * smooth_noise(mask.shape, rng.uniform(8, 30), rng)).clip(-3, 3) > 0
    return np.asarray(moved if moved.any() else mask)


def _pose(pixel: Array, camera: Camera | None, rng: Generator) -> Pose:
    """For a mesh in the unit ball."""
    rotation, radius = random_rotation(Conditions(), rng), float(np.exp(rng.uniform(*np.log(_RADII))))
    pixel = pixel.clip(10, np.array(_SIZE) - 10)
    if camera is None:
        return Pose(rotation, scale=radius, origin=pixel)
    return Pose(rotation, np.r_[camera.normalise(pixel[None])[0], 1] * camera.fx / radius)
