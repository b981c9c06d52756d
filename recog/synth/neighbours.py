"""Unknown objects that lie about the known ones, or in front of them."""

from collections.abc import Sequence
from functools import cache

import attrs
import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.geometry.bounds import bounding_ball
from recog.geometry.mesh import Mesh
from recog.render.shading import corner_normals
from recog.synth.bodies import Body, random_material
from recog.synth.colours import as_bytes, random_colour
from recog.synth.conditions import Conditions
from recog.synth.objects import random_object
from recog.synth.placing import random_rotation
from recog.synth.prints import random_sheet
from recog.synth.shadows import axes_about
from recog.synth.stage import Stage

_STOCK = 96  # shapes, made once each and then stretched and painted anew
_STOCK_SEED = 904_221_873
_WIDEST = 0.4  # a neighbour's largest radius, over its distance
_PLACES_TRIED = 6
_MOST_OCCLUDERS = 6  # for one object
_BISECTIONS = 7
_CLOSE_ENOUGH = 0.02  # of an object's area


def with_neighbours(known: Sequence[Body], stage: Stage, count: int, hidden: Array, rng: Generator) -> list[Body]:
    """The known bodies; then others that hide about the share `hidden` of each; then up to `count` that hide none."""
    bodies = list(known)
    depths = [stage.coarse_nearness(body.mesh.vertices, body.mesh.faces) for body in known]
    nothing = stage.coarse_nearness(np.zeros((0, 3)), np.zeros((0, 3), int))
    front, cover = np.max([nothing, *depths], 0), nothing
    discs = [bounding_ball(stage.camera.project(body.mesh.vertices)) for body in known]
    for depth, disc, share in zip(depths, discs, hidden, strict=True):
        area = np.isfinite(depth)
        for _ in range(_MOST_OCCLUDERS if share and area.any() else 0):
            covered = area & (cover > depth)
            wanted = share * area.sum() - covered.sum()
            if wanted < min(_CLOSE_ENOUGH, share / 2) * area.sum():
                break
            shape = _random_shape(known, stage.up, rng)
            points = _occluding(shape.mesh, stage, disc, area & ~covered, wanted, rng)
            points = stage.in_front(stage.grounded(points), shape.mesh.faces, np.maximum(depth, cover))
            cover = np.maximum(cover, stage.coarse_nearness(points, shape.mesh.faces))
            bodies.append(attrs.evolve(shape, mesh=attrs.evolve(shape.mesh, vertices=points)))
    for _ in range(count):
        shape = _random_shape(known, stage.up, rng)
        for attempt in range(_PLACES_TRIED):
            pixel, radius = _random_place(discs, stage.size, rng)
            points = stage.grounded(_drawn_at(shape.mesh, stage, pixel, radius * 0.85**attempt))
            depth = stage.coarse_nearness(points, shape.mesh.faces)
            own = np.isfinite(depth)
            is_buried = (np.maximum(front, cover) > -np.inf)[own].sum() >= 0.6 * own.sum()
            if not is_buried and not (np.isfinite(front) & (depth > front)).any():
                cover = np.maximum(cover, depth)
                bodies.append(attrs.evolve(shape, mesh=attrs.evolve(shape.mesh, vertices=points)))
                break
    return bodies


@cache
def _stock(number: int) -> tuple[Mesh, Array]:
    mesh = random_object("", np.random.default_rng([_STOCK_SEED, number]))
    centre, radius = bounding_ball(mesh.vertices)
    return attrs.evolve(mesh, vertices=(mesh.vertices - centre) / radius), corner_normals(mesh.vertices, mesh.faces)


def _random_shape(known: Sequence[Body], up: Array, rng: Generator) -> Body:
    """A body within the unit ball, mostly flat on the ground or upright, and sometimes coloured like a known one."""
    mesh, normals = _stock(int(rng.integers(_STOCK)))
    stretch, turn = rng.uniform(0.7, 1, 3), random_rotation(Conditions(), rng)
    if rng.random() < 0.65:
        level = random_rotation(Conditions(elevation=(-90, -90)), rng) @ axes_about(up)
        turn = np.roll(level, rng.choice([0, 0, 1, 2]), 0)
    like = known[int(rng.integers(len(known)))].colour if known else random_colour(rng)
    choice, vertices = rng.random(), mesh.vertices * stretch @ turn
    if choice < 0.2:
        uv = (mesh.vertices @ random_rotation(Conditions(), rng)[:2].T + 1) / 2
        mesh = Mesh("", vertices, mesh.faces, texture=random_sheet((160, 160), like, rng), uv=uv)
    else:
        colours = None if mesh.colours is None or choice < 0.4 else mesh.colours[:, rng.permutation(3)]
        mesh = Mesh("", vertices, mesh.faces, colours=colours)
    material = random_material(mesh, rng)
    if rng.random() < 0.25:
        material = attrs.evolve(material, colour=as_bytes(like * rng.uniform(0.85, 1.15, 3)))
    normals = normals.reshape(-1, 3) @ (turn * (stretch.mean() / stretch)[:, None]).astype(np.float32)
    return Body(mesh, normals.reshape(-1, 3, 3), material)


def _random_place(discs: Sequence[tuple[Array, float]], size: tuple[int, int], rng: Generator) -> tuple[Array, float]:
    """A pixel, often next to a known object, and a radius like that object's."""
    centre, radius = discs[int(rng.integers(len(discs)))] if discs else (np.divide(size, 2), min(size) / 6)
    own, angle = min(radius, min(size) / 4) * rng.uniform(0.6, 1.7), rng.uniform(0, 2 * np.pi)
    beside = centre + (radius + own) * rng.uniform(0.5, 1.1) * np.array([np.cos(angle), np.sin(angle)])
    return (beside if rng.random() < 0.5 else rng.uniform(0, size)), own


def _drawn_at(shape: Mesh, stage: Stage, pixel: Array, radius: float) -> Array:
    """The vertices of a shape, at some depth, whose picture has about this centre and radius."""
    inside = np.clip(pixel, 0, np.subtract(stage.size, 1))  # a lens may not be invertible beyond its picture
    focal = stage.zoom * stage.centre[2]
    ray = np.r_[stage.camera.normalise(inside[None])[0] + (pixel - inside) / focal, 1]
    return np.asarray(ray + shape.vertices * min(radius / focal, _WIDEST))


def _occluding(
    shape: Mesh, stage: Stage, disc: tuple[Array, float], area: Array, wanted: float, rng: Generator
) -> Array:
    """The vertices of a shape that comes in from one side until it covers `wanted` coarse pixels of `area`."""
    radius, angle = disc[1] * rng.uniform(0.6, 1.3) * (1 + wanted / area.sum()), rng.uniform(0, 2 * np.pi)
    middle = (np.argwhere(area).mean(0)[::-1] + 0.5) * max(stage.size) / max(area.shape)
    away = (1.5 * disc[1] + radius) * np.array([np.cos(angle), np.sin(angle)])
    near, far = 0.0, 1.0
    for _ in range(_BISECTIONS):
        points = _drawn_at(shape, stage, middle + (near + far) / 2 * away, radius)
        hides = np.isfinite(stage.coarse_nearness(points * stage.centre[2], shape.faces)[area]).sum()
        near, far = ((near + far) / 2, far) if hides > wanted else (near, (near + far) / 2)
    return _drawn_at(shape, stage, middle + far * away, radius)
