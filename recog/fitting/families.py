"""Generated libraries, each with the unknown objects that it must turn down."""

from collections.abc import Callable, Iterator

import attrs
import numpy as np
from numpy.random import Generator

from recog.geometry.bounds import bounding_ball
from recog.geometry.camera import Camera
from recog.geometry.mesh import Mesh
from recog.geometry.pose import Pose, view_rotation
from recog.geometry.raster import silhouette
from recog.sources import PosedViews, Source
from recog.synth import shapes
from recog.synth.objects import random_object
from recog.synth.solids import Solid, assemble, block, both_sides, extruded, ring, tube

_SHAPES = shapes.airliner, shapes.fighter, shapes.bracket, shapes.chair, shapes.crank, shapes.teapot
_VIEW_SIDE = 256  # pixels, of a posed view


@attrs.frozen(eq=False)
class Family:
    """The meshes that a library knows, and its `sources`: those meshes, or posed views of them.

    `lookalike` makes an unknown object that resembles a known one, in the same coordinates.
    """

    meshes: list[Mesh]
    sources: list[Source]
    lookalike: Callable[[Mesh, Generator], Mesh]


def families(rng: Generator) -> Iterator[tuple[Family, float]]:
    """Libraries of one model to dozens, each with its share of the scenes."""
    for count, share in (1, 0.02), (1, 0.02), (3, 0.04), (8, 0.08), (24, 0.14), (48, 0.16):
        meshes = [random_object(f"object-{k}", rng) for k in range(count)]
        yield Family(meshes, [*meshes], altered), share
    yield _variants(_SHAPES[:2], 1, rng), 0.04
    yield _variants(_SHAPES[:2], 6, rng), 0.08
    yield _variants(_SHAPES[:2], 8, rng, pods=4), 0.18
    yield _variants(_SHAPES, 2, rng), 0.08
    yield _plates(8, rng), 0.1
    for shape in _SHAPES[0], _SHAPES[3], _SHAPES[5]:
        family = _variants((shape,), 1, rng)
        yield attrs.evolve(family, sources=[posed_views(family.meshes[0], rng)]), 0.016
    for _ in range(2):
        mesh = random_object("object", rng)
        yield Family([mesh], [posed_views(mesh, rng)], altered), 0.016


def altered(mesh: Mesh, rng: Generator) -> Mesh:
    """With other proportions, with one end longer or shorter, or with a lug added."""
    (centre, radius), vertices, choice = bounding_ball(mesh.vertices), np.array(mesh.vertices, float), rng.random()
    if choice < 0.2:
        place, half = rng.choice(vertices), radius * rng.uniform(0.05, 0.2, 3)
        return assemble("", (vertices, mesh.faces), block(tuple(place - half), tuple(place + half)))
    if choice < 0.6:
        return Mesh("", centre + (vertices - centre) * rng.uniform(0.75, 1.25, 3), mesh.faces)
    along = vertices[:, rng.integers(3)]
    beyond = (along - rng.uniform(along.min(), along.max())) * rng.choice([-1, 1])
    along += beyond.clip(0) * rng.uniform(0.15, 0.5) * rng.choice([-1, 1])
    return Mesh("", vertices, mesh.faces)


def posed_views(mesh: Mesh, rng: Generator) -> PosedViews:
    """Rings of silhouettes from all sides, with some perspective, and angles that are a little off."""
    (centre, radius), step, error = bounding_ball(mesh.vertices), rng.choice([15, 20, 30]), rng.uniform(0, 1)
    angles = np.array([(up, around + up, 0) for up in range(-60, 61, 30) for around in range(0, 360, step)])
    distance, masks = 1 / rng.uniform(0.01, 0.12), []  # in radii
    camera = Camera(0.45 * _VIEW_SIDE * distance, 0.45 * _VIEW_SIDE * distance, _VIEW_SIDE / 2, _VIEW_SIDE / 2)
    for rotation in view_rotation(*(angles + rng.normal(0, error, angles.shape)).T):
        pose = Pose(rotation, np.array([0, 0, distance * radius]) - rotation @ centre)
        masks.append(silhouette(mesh, pose, (_VIEW_SIDE, _VIEW_SIDE), camera))
    return PosedViews(mesh.name, tuple(masks), view_rotation(*angles.T))


def _variants(makers: tuple[Callable[..., Mesh], ...], count: int, rng: Generator, pods: int = 0) -> Family:
    """So many of each parametric shape, with up to so many pairs of pods. A look-alike is one more."""

    def variant(maker: Callable[..., Mesh], name: str, rng: Generator) -> Mesh:
        (mesh,) = shapes.variants(maker, 1, int(rng.integers(1 << 30)))
        added = [each for _ in range(rng.integers(pods + 1)) for each in both_sides(_pod(mesh, rng))]
        return assemble(name, (mesh.vertices, mesh.faces), *added)

    by_name = {f"{maker.__name__}-{k}": maker for maker in makers for k in range(count)}
    meshes = [variant(maker, name, rng) for name, maker in by_name.items()]
    return Family(meshes, [*meshes], lambda mesh, rng: variant(by_name[mesh.name], "", rng))


def _pod(mesh: Mesh, rng: Generator) -> Solid:
    """A small body along x, somewhere on the surface. Such details make even a clean outline rough when it is small."""
    corners, radius = mesh.vertices[mesh.faces], bounding_ball(mesh.vertices)[1]
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    place = rng.dirichlet([1, 1, 1]) @ corners[rng.choice(len(areas), p=areas / areas.sum())]
    girth, length = radius * rng.uniform(0.015, 0.045), radius * rng.uniform(0.15, 0.4)
    return tube([place + np.array([x * length, 0, -girth]) for x in (-0.3, 0.4, 0.7)], [girth, girth, girth / 2])


def _plates(count: int, rng: Generator) -> Family:
    """Plates that are drilled at some places of a grid. A look-alike has a hole more or fewer."""
    blanks = {}
    for k in range(count):
        corner = np.array([1, rng.uniform(0.5, 0.9)])
        places = np.array([(x, y) for x in (-0.7, -0.25, 0.25, 0.7) for y in (-0.55, 0.55)]) * corner
        holes = [place + rng.uniform(0.04, 0.15) * ring(16) for place in places]
        rim = ring(32, rng.choice([4, 8, 40])) * corner
        blanks[f"plate-{k}"] = rim, holes, rng.uniform(0.02, 0.1), rng.random(len(holes)) < 0.5

    def plate(name: str, changed: int = -1) -> Mesh:
        rim, holes, thickness, drilled = blanks[name]
        kept = [hole for k, hole in enumerate(holes) if drilled[k] != (k == changed)]
        return assemble(name, extruded([rim, *kept], 0, thickness))

    meshes = [plate(name) for name in blanks]
    return Family(meshes, [*meshes], lambda mesh, rng: plate(mesh.name, int(rng.integers(len(blanks[mesh.name][1])))))
