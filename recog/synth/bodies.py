"""Meshes as they stand in a photograph, each of some material."""

import attrs
import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.geometry.mesh import Mesh
from recog.synth.colours import as_bytes, random_colour

_METALS = np.array(
    [(200, 203, 208), (225, 225, 225), (175, 195, 208), (130, 130, 135), (220, 190, 120), (215, 150, 120)]
)


@attrs.frozen(eq=False)
class Material:
    """A finish, and the RGB bytes of a mesh that has no colours.

    Attributes:
        roughness, metalness: From 0 to 1.
        wear: The deviation of stains and dents, as a share of the colour and in radians.
    """

    colour: Array
    roughness: float
    metalness: float = 0
    wear: float = 0


@attrs.frozen(eq=False)
class Body:
    """A mesh in the camera's frame, with its `corner_normals`."""

    mesh: Mesh
    normals: Array
    material: Material

    @property
    def colour(self) -> Array:
        """Its usual RGB bytes."""
        own = self.mesh.colours if self.mesh.texture is None else self.mesh.texture[::8, ::8]
        return self.material.colour if own is None else as_bytes(np.median(own.reshape(-1, 3), 0))


def random_material(mesh: Mesh, rng: Generator) -> Material:
    """Matt, glossy or metal. A mesh with colours of its own is seldom metal, and then only partly."""
    painted = mesh.colours is not None or mesh.texture is not None
    wear = 0.07 * rng.random() ** 2
    if rng.random() < (0.08 if painted else 0.25):
        colour = _METALS[rng.choice(len(_METALS), p=(0.3, 0.2, 0.2, 0.15, 0.1, 0.05))] * rng.uniform(0.8, 1.05)
        return Material(as_bytes(colour), rng.uniform(0.2, 0.6), 0.5 if painted else rng.uniform(0.8, 1), wear)
    return Material(as_bytes(random_colour(rng)), rng.uniform(0.15, 0.9), 0, wear)
