"""Random household things, about two units across. The first solid of each has vertices enough for a label."""

import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.synth.solids import Solid, block, moved, ring, tube, turned

_SIDES, _RINGS = 48, 40


def household_thing(rng: Generator) -> list[Solid]:
    """A bottle, vessel, box or tool."""
    return (_bottle, _vessel, _box, _tool)[rng.integers(4)](rng)


def _bottle(rng: Generator) -> list[Solid]:
    """Round or flat, with a neck, a cap and perhaps a nozzle."""
    radius, neck, shoulder = rng.uniform(0.3, 0.55), rng.uniform(0.1, 0.2), rng.uniform(0, 0.5)
    levels = np.linspace(-1, 0.8, _RINGS)
    girth = radius * (1 + rng.uniform(0, 0.12) * np.sin(rng.uniform(2, 6) * levels + rng.uniform(0, 6)))
    narrowing = (1 - np.cos(np.pi * np.clip((levels - shoulder) / (0.75 - shoulder), 0, 1))) / 2
    section = ring(_SIDES, rng.choice([2, 2, 4])) * (1, rng.choice([1, 0.55]))
    solids = [turned(np.column_stack([girth + (neck - girth) * narrowing, levels]), section)]
    solids.append(
        turned([(1.2 * neck, 0.75), (1.2 * neck, 0.95), (rng.uniform(0.3, 1.1) * neck, rng.uniform(0.96, 1.2))])
    )
    if rng.random() < 0.4:
        solids.append(tube([(-0.1, 0, 0.95), (0.2, 0, 1), (rng.uniform(0.3, 0.5), 0, 0.92)], [0.1, 0.08, 0.04]))
    return solids


def _vessel(rng: Generator) -> list[Solid]:
    """A mug, bowl or can, open or closed, with perhaps a handle and a spout."""
    radius, height = rng.uniform(0.45, 0.8), rng.uniform(0.35, 0.8)
    levels = np.linspace(-1, 1, _RINGS - 10)
    girth = radius * (1 + rng.uniform(-0.1, 0.3) * levels - rng.uniform(0, 0.25) * levels**2)
    profile = np.column_stack([girth, levels * height])
    inner = (
        profile[:1:-3] - (0.05, 0)
        if rng.random() < 0.65
        else [(girth[-1] - 0.04, height), (girth[-1] - 0.06, height - 0.05)]
    )
    solids = [turned(np.vstack([profile, inner]), ring(_SIDES))]
    arc, thickness = np.linspace(0, np.pi, 12), rng.uniform(0.04, 0.09)
    if rng.random() < 0.55:
        out = np.interp(0.65 * np.cos(arc), levels, girth) - 0.03 + rng.uniform(0.3, 0.5) * np.sin(arc)
        solids.append(tube(np.column_stack([out, 0 * arc, 0.65 * height * np.cos(arc)]), thickness))
    elif rng.random() < 0.6:
        over = height - 0.05 + rng.uniform(0.4, 0.7) * np.sin(arc)
        solids.append(tube(np.column_stack([(girth[-1] - 0.03) * np.cos(arc), 0 * arc, over]), thickness))
    if rng.random() < 0.4:
        path = [(0.15 - radius, 0, -0.3 * height), (-radius - 0.25, 0, 0.2 * height), (-radius - 0.55, 0, height)]
        solids.append(tube(path, [0.14, 0.09, rng.uniform(0.05, 0.14)]))
    return solids


def _box(rng: Generator) -> list[Solid]:
    """A carton or a case, with perhaps a lid and knobs."""
    (x, y), z = rng.uniform(0.2, 0.8, 2), rng.uniform(0.4, 1)
    section = _square() if rng.random() < 0.5 else ring(_SIDES, rng.uniform(4, 10))
    solids = [turned([(1, level) for level in np.linspace(-z, z, _RINGS)], section * (x, y))]
    if rng.random() < 0.5:
        solids.append(turned([(1.06, z * rng.uniform(0.6, 0.9)), (1.06, z + 0.02)], section * (x, y)))
    for place in rng.uniform(-0.6, 0.6, (rng.integers(3), 2)) * (x, y):
        solids.append(moved(turned([(0.12, z), (0.1, z + rng.uniform(0.08, 0.25))]), (*place, 0)))
    return solids


def _tool(rng: Generator) -> list[Solid]:
    """A grip with a blade, a hammer's head, or a power tool's barrel and battery."""
    levels, radius = np.linspace(-1, 1, _RINGS), rng.uniform(0.12, 0.24)
    girth = radius * (1.05 - levels**8) ** 0.5 * (1 + 0.1 * np.sin(rng.uniform(2, 9) * levels))
    solids = [turned(np.column_stack([girth, 0.55 * levels - 0.4]), ring(32, 2.6) * (1, rng.uniform(0.7, 1)))]
    kind, reach = rng.integers(3), rng.uniform(0.35, 0.8)
    if kind == 2:
        barrel = [(0.12, -0.5), (0.26, -0.42), (0.28, 0.2), (0.2, reach), (0.13, reach), (0.1, reach + 0.3)]
        battery = turned([(0.9, -1.15), (1, -1.1), (1, -0.9), (0.6, -0.8)], ring(32, 6) * (rng.uniform(0.3, 0.5), 0.26))
        return [*solids, moved(turned(barrel), (0, 0, 0.25), axis=0), moved(battery, (0.1, 0, 0))]
    solids.append(turned([(0.05, 0), (0.05, 0.9)]))
    if kind == 1:
        return [
            *solids,
            tube([(-reach, 0, 0.7), (-0.1, 0, 0.9), (0.1, 0, 0.9), (0.4, 0, 0.9)], [0.03, 0.15, 0.12, 0.16]),
        ]
    return [*solids, block((-reach / 3, -0.02, rng.uniform(0.2, 0.8)), (0.07, 0.02, 1.2))]


def _square() -> Array:
    circle = ring(_SIDES)
    return np.asarray(circle / np.abs(circle).max(1, keepdims=True))
