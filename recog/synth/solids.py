"""Closed pieces from which the generated objects are put together. Pieces may overlap."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from recog.arrays import Array
from recog.geometry.mesh import Mesh

Solid: TypeAlias = tuple[Array, Array]  # vertices and triangles

_SIDES = 24  # a multiple of 8, so that a ring has a point toward each corner of a square
_TURN = np.arange(_SIDES) * 2 * np.pi / _SIDES
_CIRCLE = np.stack([np.cos(_TURN), np.sin(_TURN)], -1)
_SQUARE = _CIRCLE / np.abs(_CIRCLE).max(1, keepdims=True)


def loft(rings: Array, hollow: bool = False) -> Solid:
    """A skin over rings (count, sides, 3), with its ends capped, or joined to each other if `hollow`."""
    count, sides, _ = rings.shape
    grid = np.arange(count * sides).reshape(count, sides)
    vertices = rings.reshape(-1, 3)
    if hollow:
        grid = np.vstack([grid, grid[:1]])
    else:
        grid = np.vstack([np.full(sides, grid.size), grid, np.full(sides, grid.size + 1)])
        vertices = np.vstack([vertices, rings[0].mean(0), rings[-1].mean(0)])
    beside = np.roll(grid, -1, 1)
    halves = [grid[:-1], beside[:-1], beside[1:]], [grid[:-1], beside[1:], grid[1:]]
    faces = np.concatenate([np.stack(half, -1).reshape(-1, 3) for half in halves])
    return vertices, faces[(faces != np.roll(faces, 1, 1)).all(1)]


def tube(path: ArrayLike, radii: ArrayLike) -> Solid:
    """A round body along a path (n, 3) that keeps one y."""
    centres = np.asarray(path, float)
    along = np.gradient(centres, axis=0)
    across = np.cross(along / np.linalg.norm(along, axis=1, keepdims=True), (0, 1, 0))
    rims = _CIRCLE[:, :1] * np.array([0, 1, 0]) + _CIRCLE[:, 1:] * across[:, None]
    return loft(centres[:, None] + np.reshape(radii, (-1, 1, 1)) * rims)


def slab(corners: ArrayLike, thickness: ArrayLike) -> Solid:
    """A convex polygon (n, 3), thickened along a vector, half to each side."""
    face, half = np.asarray(corners, float), np.divide(thickness, 2)
    outward = np.cross(face[1] - face[0], face[2] - face[1]) @ half > 0
    return loft(np.stack([face - half, face + half] if outward else [face + half, face - half]))


def block(low: tuple[float, float, float], high: tuple[float, float, float]) -> Solid:
    """A box between two corners."""
    (left, near, bottom), (right, far, top) = low, high
    middle = (bottom + top) / 2
    corners = [(left, near, middle), (right, near, middle), (right, far, middle), (left, far, middle)]
    return slab(corners, (0, 0, top - bottom))


def drilled(centre: ArrayLike, size: ArrayLike, bore: float, axis: int = 2, round_rim: bool = False) -> Solid:
    """A box, or a disc, of `size` (x, y, z), with a hole of diameter `bore` along an axis."""
    *extent, depth = np.roll(np.divide(size, 2), 2 - axis)
    rim, hole = (_CIRCLE if round_rim else _SQUARE) * extent, _CIRCLE * bore / 2
    levels = (rim, -depth), (rim, depth), (hole, depth), (hole, -depth)
    rings = np.stack([np.column_stack([ring, np.full(_SIDES, level)]) for ring, level in levels])
    return loft(np.roll(rings, axis - 2, -1) + centre, hollow=True)


def both_sides(*solids: Solid) -> list[Solid]:
    """The solids and their mirror images in the plane y = 0."""
    return [*solids, *((vertices * (1, -1, 1), faces[:, ::-1]) for vertices, faces in solids)]


def assemble(name: str, *solids: Solid) -> Mesh:
    """One mesh of all the solids."""
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in solids[:-1])])
    faces = np.concatenate([faces + start for (_, faces), start in zip(solids, starts, strict=True)])
    return Mesh(name, np.concatenate([vertices for vertices, _ in solids]), faces.astype(np.int32))


def ring(sides: int, squareness: float = 2) -> Array:
    """Points (sides, 2) of the unit circle, or with a higher `squareness` of a square with round corners."""
    turn = np.arange(sides) * 2 * np.pi / sides
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    return np.asarray(circle / (np.abs(circle) ** squareness).sum(1, keepdims=True) ** (1 / squareness))


def turned(profile: ArrayLike, section: Array = _CIRCLE, hollow: bool = False) -> Solid:
    """A `section` (sides, 2) swept along z through a profile of rows (radius, z)."""
    rows = np.asarray(profile, float)
    return loft(np.stack([np.column_stack([radius * section, np.full(len(section), z)]) for radius, z in rows]), hollow)


def extruded(outlines: list[Array], bottom: float, top: float) -> Solid:
    """A polygon (n, 2), with any further ones as its holes, between two heights."""
    from mapbox_earcut import triangulate_float64

    flat, ends = np.concatenate(outlines), np.cumsum([len(each) for each in outlines])
    cap = triangulate_float64(flat, ends.astype(np.uint32)).reshape(-1, 3).astype(int)
    here, count = np.arange(len(flat)), len(flat)
    after = np.concatenate([np.roll(each, -1) for each in np.split(here, ends[:-1])])
    walls = np.column_stack([here, after, after + count, here, after + count, here + count]).reshape(-1, 3)
    vertices = np.concatenate([np.column_stack([flat, np.full(count, z)]) for z in (bottom, top)])
    return vertices, np.concatenate([cap[:, ::-1], cap + count, walls])


def moved(solid: Solid, shift: ArrayLike = (0, 0, 0), axis: int = 2) -> Solid:
    """A solid with its z turned to an `axis`, and then shifted."""
    return np.roll(solid[0], axis - 2, 1) + shift, solid[1]
