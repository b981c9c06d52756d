"""Varied random objects, and the real things that such models only approximate."""

import attrs
import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.geometry.bounds import bounding_ball
from recog.geometry.mesh import Mesh
from recog.synth.colours import as_bytes, random_colour, smooth_field
from recog.synth.household import household_thing
from recog.synth.machine_parts import machine_part
from recog.synth.solids import Solid, assemble
from recog.synth.toys import toy

_FAMILIES = (machine_part, household_thing, toy)
_FAMILY_CHANCES = (0.45, 0.3, 0.25)
_PAINTED_CHANCES = (0.25, 0.7, 0.7)
_MOST_DEFORMATION = 0.015  # of the diameter


def random_object(name: str, rng: Generator) -> Mesh:
    """A machine part, a household thing or a toy, within the unit ball. About half have vertex colours."""
    family = rng.choice(len(_FAMILIES), p=_FAMILY_CHANCES)
    solids = _FAMILIES[family](rng)
    mesh = assemble(name, *solids)
    centre, radius = bounding_ball(mesh.vertices)
    is_painted = rng.random() < _PAINTED_CHANCES[family]
    colours = _painted(solids, _FAMILIES[family] is not machine_part, rng) if is_painted else None
    return attrs.evolve(mesh, vertices=(mesh.vertices - centre) / radius, colours=colours)


def as_built(mesh: Mesh, rng: Generator) -> Mesh:
    """The mesh smoothly deformed by up to 1.5 % of its diameter, with its colours or texture somewhat off."""
    vertices = np.asarray(mesh.vertices, float)
    centre, radius = bounding_ball(vertices)
    shifts = smooth_field((vertices - centre) / radius, rng.uniform(1.2, 4), rng, 3)
    shifts -= shifts.mean(0)  # which keeps the pose true
    shifts *= rng.uniform(0.1, 1) * _MOST_DEFORMATION * 2 * radius / np.linalg.norm(shifts, axis=1).max()
    gain = np.exp(rng.normal(0, 0.12) + rng.normal(0, 0.04, 3))
    saturation, gamma = rng.uniform(0.75, 1.2), rng.uniform(0.85, 1.2)

    def faded(colours: Array | None) -> Array | None:
        if colours is None:
            return None
        levels = (255 * (np.arange(256) / 255) ** gamma).astype(np.float32)[colours]
        grey = levels.mean(-1, keepdims=True)
        return as_bytes(gain * (grey + saturation * (levels - grey)))

    return attrs.evolve(mesh, vertices=vertices + shifts, colours=faded(mesh.colours), texture=faded(mesh.texture))


def _painted(solids: list[Solid], is_dense: bool, rng: Generator) -> Array:
    """One colour or one a part; marks on the first solid if it has vertices enough; and often a scan's shading."""
    main, others = random_colour(rng, 0.25), rng.choice([0, 0.7])
    colours = [main, *(random_colour(rng) if rng.random() < others else main for _ in solids[1:])]
    parts = [np.tile(colour, (len(vertices), 1)) for colour, (vertices, _) in zip(colours, solids, strict=True)]
    if is_dense:
        for mark in _label, _spots, _patches:
            if rng.random() < 0.35:
                mark(parts[0], solids[0][0], rng)
    painted, mesh = np.concatenate(parts), assemble("", *solids)
    if rng.random() < 0.7:
        first, second, third = mesh.vertices[mesh.faces.T]
        normals = np.zeros_like(mesh.vertices)
        np.add.at(normals, mesh.faces, np.cross(second - first, third - first)[:, None])
        facing = normals @ rng.normal((0, 0, 0.8), 0.4) / (np.linalg.norm(normals, axis=1) + 1e-12)
        painted *= 0.93 + rng.uniform(0, 0.12) * facing[:, None] + 0.035 * smooth_field(mesh.vertices, 0.8, rng)
    return as_bytes(painted)


def _label(colours: Array, vertices: Array, rng: Generator) -> None:
    """A band about z, all round or on one side, with lines like writing."""
    height = (vertices[:, 2] - vertices[:, 2].min()) / np.ptp(vertices[:, 2])
    label = (np.abs(height - rng.uniform(0.3, 0.55)) < rng.uniform(0.1, 0.28)) & (vertices[:, 1] > rng.choice([-9, 0]))
    colours[label] = random_colour(rng)
    lines = np.sin(height * rng.uniform(25, 60)) > 0.2
    colours[label & lines & (smooth_field(vertices, 0.25, rng)[:, 0] > -0.2)] = random_colour(rng)


def _spots(colours: Array, vertices: Array, rng: Generator) -> None:
    """Pairs of dots, such as eyes."""
    colour, folded = random_colour(rng), np.column_stack([vertices[:, 0], np.abs(vertices[:, 1]), vertices[:, 2]])
    for centre in rng.choice(folded, rng.integers(1, 6)):
        colours[np.linalg.norm(folded - centre, axis=1) < rng.uniform(0.07, 0.22)] = colour


def _patches(colours: Array, vertices: Array, rng: Generator) -> None:
    colours[smooth_field(vertices, rng.uniform(1, 3), rng)[:, 0] > rng.uniform(0.2, 1)] = random_colour(rng)
