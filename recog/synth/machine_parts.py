"""Random machine parts, about two units across. Many are nearly symmetric."""

import cv2
import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.synth.solids import Solid, block, extruded, moved, ring, slab, turned

_HOLE = ring(16)


def machine_part(rng: Generator) -> list[Solid]:
    """A plate, bracket, housing, profile, wheel or shaft."""
    return (_plate, _bracket, _housing, _profile, _wheel, _shaft)[rng.integers(6)](rng)


def _plate(rng: Generator) -> list[Solid]:
    """A drilled plate with bosses and ribs."""
    width, thickness = rng.uniform(0.3, 0.9), rng.uniform(0.05, 0.35)
    outline = _outline(1, width, rng)
    holes = _holes(outline, rng)
    solids = [extruded([outline, *(centre + radius * _HOLE for centre, radius in holes)], 0, thickness)]
    for centre, radius in holes[: rng.integers(4)]:
        solids.append(moved(_bush(radius, radius + 0.06, thickness, thickness + rng.uniform(0.05, 0.5)), (*centre, 0)))
    for y in rng.uniform(-0.4, 0.4, rng.integers(3)) * width:
        solids.append(
            block((-0.5, y - 0.03, thickness / 2), (rng.uniform(0, 0.5), y + 0.03, thickness + rng.uniform(0.08, 0.3)))
        )
    return solids


def _bracket(rng: Generator) -> list[Solid]:
    """A base with one or two drilled uprights, and gussets."""
    width, thickness = rng.uniform(0.3, 0.8), rng.uniform(0.06, 0.22)
    solids = [_drilled(_outline(1, width, rng, plain=True), 0, thickness, rng)]
    for side in (-1, 1)[: rng.integers(1, 3)]:
        height, x = rng.uniform(0.25, 0.7), side * rng.uniform(0.6, 1 - thickness / 2)
        upright = _drilled(_outline(width * rng.uniform(0.7, 1), height, rng), -thickness / 2, thickness / 2, rng)
        solids.append(moved(upright, (x, 0, height), axis=0))
        if rng.random() < 0.5:
            solids.append(slab([(x, 0, thickness), (x - side * 0.5, 0, thickness), (x, 0, height)], (0, thickness, 0)))
    return solids


def _housing(rng: Generator) -> list[Solid]:
    """An open box or a block, with studs and a side port."""
    width, height, wall = rng.uniform(0.4, 1), rng.uniform(0.3, 1.1), rng.uniform(0.06, 0.2)
    outline = _outline(1, width, rng, plain=True)
    solids = [extruded([outline, outline * (1 - wall, 1 - wall / width)], 0, height), extruded([outline], -wall, 0)]
    if rng.random() < 0.35:
        solids = [_drilled(outline, -wall, height, rng)]
    if rng.random() < 0.5:
        columns, rows = rng.integers(2, 5), rng.integers(1, 3)
        stud = turned(
            [(0.5 * min(1 / columns, width / rows), z) for z in (-wall - rng.uniform(0.06, 0.2), -wall)], _HOLE
        )
        places = [((2 * i + 1) / columns - 1, ((2 * j + 1) / rows - 1) * width) for i, j in np.ndindex(columns, rows)]
        solids += [moved(stud, (0.85 * x, 0.85 * y, 0)) for x, y in places]
    if rng.random() < 0.6:
        port = _bush(0.2 * height, 0.33 * height, width - wall / 2, width + rng.uniform(0.1, 0.5))
        solids.append(moved(port, (rng.uniform(-0.4, 0.4), 0, height / 2), axis=1))
    return solids


def _profile(rng: Generator) -> list[Solid]:
    """Stepped sections side by side, as in a clamp or a printed part."""
    solids, start = [], 0.0
    for _ in range(rng.integers(1, 4)):
        steps = int(rng.integers(2, 6))
        xs = np.r_[0, np.cumsum(rng.uniform(0.5, 1.5, steps))] * 2 / steps - 1
        tops = np.repeat(rng.uniform(0.15, 1, steps), 2) + rng.choice([0, 0, 0, 0.2], 2 * steps)
        outline = np.vstack([(xs[-1], 0), (xs[0], 0), np.column_stack([np.repeat(xs, 2)[1:-1], tops])])
        end = start + rng.uniform(0.15, 0.5)
        solids.append(_drilled(outline, start, end, rng))
        start = end
    return solids


def _wheel(rng: Generator) -> list[Solid]:
    """A flange or a gear with a hub, and often one small feature that breaks its symmetry."""
    outline, bore, thickness = ring(48), rng.uniform(0.1, 0.35), rng.uniform(0.08, 0.4)
    if rng.random() < 0.5:
        teeth, root = int(rng.integers(6, 28)), rng.uniform(0.82, 0.92)
        outline = ring(4 * teeth) * np.tile([1, 1, root, root], teeth)[:, None]
    elif rng.random() < 0.5:
        outline[:, 0] = np.minimum(outline[:, 0], rng.uniform(0.8, 0.95))
    bolts = [centre + 0.09 * _HOLE for centre in 0.66 * ring(int(rng.integers(3, 9)))][rng.choice([0, 0, 1, 9]) :]
    hub = _bush(bore, bore + rng.uniform(0.08, 0.18), thickness, thickness + rng.uniform(0.05, 0.9))
    return [extruded([outline, bore * ring(24), *bolts], 0, thickness), hub]


def _shaft(rng: Generator) -> list[Solid]:
    """A stepped shaft or sleeve, with perhaps a hexagon and a pin or lever across it."""
    steps, girth = int(rng.integers(2, 6)), rng.uniform(0.15, 0.8)
    levels, radii = np.r_[0, np.cumsum(rng.dirichlet([3] * steps))] * 2 - 1, girth * rng.uniform(0.45, 1, steps)
    profile = []
    for radius, low, high in zip(radii, levels, levels[1:], strict=False):
        profile += [(radius, low), (radius, high - 0.02), (radius - 0.02, high)]
    bore = 0.7 * radii.min() if rng.random() < 0.5 else 0
    solids = [turned([*profile, (bore, 1), (bore, -1)] if bore else profile, ring(32), hollow=bore > 0)]
    if rng.random() < 0.5:
        solids.append(
            extruded([1.25 * girth * ring(6), *([bore * ring(32)] if bore else [])], -1.02, rng.uniform(-0.85, -0.5))
        )
    if rng.random() < 0.6:
        thickness = rng.uniform(0.05, 0.13)
        pin = turned([(thickness, bore), (thickness, girth + rng.uniform(0.15, 1.6))], _HOLE)
        solids.append(moved(pin, (0, 0, rng.uniform(-0.7, 0.7)), axis=0))
    return solids


def _outline(x: float, y: float, rng: Generator, plain: bool = False) -> Array:
    """A polygon of half sides `x` and `y`: a sharp or rounded rectangle; unless `plain`, maybe tapered or cut."""
    choice = rng.integers(2 if plain else 4)
    unit = np.array([(1.0, -1), (1, 1), (-1, 1), (-1, -1)])
    if choice in (1, 2):
        radius = rng.uniform(0.15, 0.5 if plain else 0.95) * min(x, y)
        arcs = np.roll(ring(24), 6, 0).reshape(4, 6, 2) * radius
        unit = (unit[:, None] * (x - radius, y - radius) + arcs).reshape(-1, 2) / (x, y)
    if choice == 2:
        unit[:, 1] *= 1 - rng.uniform(0, 0.35) * (unit[:, 0] + 1)
    if choice == 3:
        a, b = rng.uniform(0, 0.7, 2)
        unit = np.array([(1, -1), (1, b), (a, b), (a, 1), (-1, 1), (-1, -1)])
    return np.asarray(unit * (x, y))


def _holes(outline: Array, rng: Generator) -> list[tuple[Array, float]]:
    """Centres and radii of holes that keep clear of an outline and of each other, mostly in pairs."""
    holes: list[tuple[Array, float]] = []
    low, high = outline.min(0), outline.max(0)
    for _ in range(rng.integers(2, 9)):
        first, radius = rng.uniform(low, high), 0.05 + 0.25 * rng.random() ** 3
        for centre in (first, np.array([low[0] + high[0] - first[0], first[1]]))[: rng.choice([1, 2, 2])]:
            inside = cv2.pointPolygonTest(outline.astype(np.float32), centre.tolist(), True) > radius + 0.06
            if inside and all(np.linalg.norm(centre - other) > radius + size + 0.08 for other, size in holes):
                holes.append((centre, radius))
    return holes


def _drilled(outline: Array, bottom: float, top: float, rng: Generator) -> Solid:
    return extruded([outline, *(centre + radius * _HOLE for centre, radius in _holes(outline, rng))], bottom, top)


def _bush(bore: float, radius: float, bottom: float, top: float) -> Solid:
    return turned([(radius, bottom), (radius, top), (bore, top), (bore, bottom)], hollow=True)
