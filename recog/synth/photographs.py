"""Generated photographs of meshes."""

import math
from collections.abc import Sequence
from typing import get_args

import attrs
import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.geometry.mesh import Mesh
from recog.geometry.pose import Pose
from recog.render.shading import corner_normals, linear
from recog.synth.backgrounds import Background, random_background
from recog.synth.bodies import Body, random_material
from recog.synth.colours import random_colour
from recog.synth.lamps import random_lighting
from recog.synth.neighbours import with_neighbours
from recog.synth.rendering import render
from recog.synth.sensor import developed
from recog.synth.stage import staged

_BACKGROUNDS: tuple[Background, ...] = get_args(Background)
_BACKGROUND_CHANCES = (0.2, 0.35, 0.45)


def photograph(
    meshes: Sequence[Mesh],
    poses: Sequence[Pose],
    size: tuple[int, int],
    camera: Camera | None,
    rng: Generator,
    *,
    neighbours: int = 0,
    hidden: float | Sequence[float] = 0,
    background: Background | None = None,
    noise: float | None = None,
) -> tuple[Array, Array]:
    """RGB bytes (h, w, 3) of posed meshes under random light, and the instance (h, w) at each pixel's centre.

    An instance is -1 for the ground, a place in `meshes`, or a higher number for an unknown object. A mesh that is
    listed twice has the same material both times.

    Args:
        poses: With a `camera` each has a translation. Without, each has a scale, and later meshes lie on earlier ones.
        size: (width, height).
        neighbours: Unknown objects that lie about and hide none of the meshes. Those that find no room are left out.
        hidden: About what share of each mesh further unknown objects hide: one number, or one for each.
        background: The kind of ground; by default any.
        noise: The deviation of the sensor's noise in grey levels; by default up to 6.
    """
    shares = np.asarray(hidden, float)
    if len(poses) != len(meshes) or shares.shape not in ((), (len(meshes),)):
        raise InputError(f"each of the {len(meshes)} meshes needs one pose, and hidden one number or one for each")
    if not ((shares >= 0) & (shares < 1)).all():
        raise InputError(f"hidden must be a share from 0 to under 1, not {hidden}")
    if min(size) < 8 or neighbours < 0 or not 0 <= (noise or 0) < math.inf:
        raise InputError(f"size must be 8 or more, and neighbours and noise 0 or more, not {size, neighbours, noise}")
    if background not in (None, *_BACKGROUNDS):
        raise InputError(f"background must be one of {', '.join(_BACKGROUNDS)}, not {background!r}")

    stage, placed = staged(meshes, poses, size, camera, rng)
    materials = {mesh: random_material(mesh, rng) for mesh in meshes}
    known = [
        Body(attrs.evolve(mesh, vertices=points), corner_normals(points, mesh.faces), materials[mesh])
        for mesh, points in zip(meshes, placed, strict=True)
    ]
    like = known[rng.integers(len(known))].colour if known else random_colour(rng)
    kind = _BACKGROUNDS[rng.choice(len(_BACKGROUNDS), p=_BACKGROUND_CHANCES)]
    ground = random_background(background or kind, like, rng)
    lighting = random_lighting(stage.up, linear(ground[::8, ::8]).mean((0, 1)), rng)
    bodies = with_neighbours(known, stage, neighbours, np.broadcast_to(shares, len(meshes)), rng)
    radiance, instances = render(bodies, stage, ground, lighting, rng)
    usual_noise = 0.5 + 5.5 * rng.random() ** 2
    return developed(radiance, usual_noise if noise is None else noise, rng), instances
