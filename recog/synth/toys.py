"""Random smooth toys, about two units across: a body, a head and limbs, blended into one surface."""

import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.synth.solids import Solid

_CELLS = 40  # along the longest side
_MOST_FACES = 6000


def toy(rng: Generator) -> list[Solid]:
    """An animal-like figure, nearly alike on its left and right."""
    length, girth, size = rng.uniform(0.1, 0.55), rng.uniform(0.25, 0.5), rng.uniform(0.2, 0.38)
    head = np.array([length + rng.uniform(-0.1, 0.35), rng.normal(0, 0.08), girth + rng.uniform(-0.1, 0.4)])
    # Each limb is two ends and their radii.
    limbs = [
        np.r_[-length, 0, 0, length, 0, rng.uniform(0, 0.2), girth, girth * rng.uniform(0.7, 1)],
        np.r_[length, 0, 0, head, 0.5 * size, 0.6 * size],
        np.r_[head, head + 0.02, size, size],
        np.r_[head, head + rng.normal((size + 0.08, 0, -0.05), 0.08), 0.6 * size, rng.uniform(0.07, 0.15)],
        np.r_[-length, 0, 0, rng.normal((-length - girth - 0.15, 0, 0.3), 0.15), 0.15, 0.07],
    ]
    pairs = [(head, (0, 0.6 * size, size + 0.1))] if rng.random() < 0.7 else []
    pairs += [(np.array([x, 0.5 * girth, 0]), (0, 0.15, -girth - 0.25)) for x in (length, -length)[: rng.integers(3)]]
    pairs += [(np.array([0, 0.6 * girth, 0.1]), (0, 0.45, 0))] if rng.random() < 0.4 else []
    for root, direction in pairs:
        limb = np.r_[root, root + rng.normal(direction, 0.1), rng.uniform(0.1, 0.19), rng.uniform(0.07, 0.14)]
        limbs += [limb, limb * (1, -1, 1, 1, -1, 1, 1, 1) + np.r_[0, 0, 0, rng.normal(0, 0.05, 3), 0, 0]]
    blend, cells = rng.uniform(0.025, 0.07), _CELLS
    while len((solid := _blended(np.array(limbs), blend, cells))[1]) > _MOST_FACES:
        cells -= 4
    return [solid]


def _blended(limbs: Array, blend: float, cells: int) -> Solid:
    ends, radii = limbs[:, :6].reshape(-1, 3), limbs[:, 6:].reshape(-1, 1) + 3 * blend + 0.07
    low, high = (ends - radii).min(0), (ends + radii).max(0)
    step = float((high - low).max() / cells)
    x, y, z = np.ix_(*(np.arange(a, b + step, step, dtype=np.float32) for a, b in zip(low, high, strict=True)))
    density = np.zeros((x.size, y.size, z.size), np.float32)
    for ax, ay, az, bx, by, bz, first, last in limbs.tolist():
        dx, dy, dz = bx - ax, by - ay, bz - az
        along = np.clip(((x - ax) * dx + (y - ay) * dy + (z - az) * dz) / (dx * dx + dy * dy + dz * dz), 0, 1)
        distance = np.sqrt((x - ax - along * dx) ** 2 + (y - ay - along * dy) ** 2 + (z - az - along * dz) ** 2)
        density += np.exp(np.maximum((first + along * (last - first) - distance) / blend, -30))
    vertices, faces = _surface_net(np.log(density))
    return low + step * vertices, faces


def _surface_net(field: Array) -> Solid:
    """The closed surface where a grid of values, negative at its border, is zero; wound outward."""
    quads, crossings = [], []
    for axis in range(3):
        along, first, second = np.roll(np.eye(3, dtype=int), -axis, 0)
        starts = np.argwhere(np.diff(field > 0, axis=axis))
        here, there = field[tuple(starts.T)], field[tuple((starts + along).T)]
        around = starts[:, None] - np.array([first + second, second, 0 * first, first])
        cells = np.ravel_multi_index(tuple(np.moveaxis(around, -1, 0)), field.shape)
        quads.append(np.where(here[:, None] > 0, cells, cells[:, ::-1]))
        crossings.append(starts + (here / (here - there))[:, None] * along)
    corners = np.unique(np.concatenate(quads).ravel(), return_inverse=True)[1]
    places = np.repeat(np.concatenate(crossings), 4, 0)
    vertices = np.column_stack([np.bincount(corners, each) for each in places.T]) / np.bincount(corners)[:, None]
    return vertices, corners.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
