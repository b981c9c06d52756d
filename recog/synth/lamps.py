"""Random lighting."""

import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.render.shading import Light, Lighting
from recog.synth.shadows import axes_about


def random_lighting(up: Array, ground: Array, rng: Generator) -> Lighting:
    """One or two lamps and a sky, of about unit strength together, above a ground of a linear colour."""
    ambient = 0.08 + 0.65 * rng.random() ** 1.5
    shares = rng.dirichlet([1.5] * rng.integers(1, 3)) * (1 - ambient) * 1.3
    lights = tuple(Light(_direction(up, rng), share * _tint(rng), 0.015 * 30 ** rng.random()) for share in shares)
    sky = ambient * _tint(rng)
    falling = sky + sum(light.colour * (light.direction @ up) for light in lights)
    surroundings = np.column_stack([rng.normal(0, 0.8, (3, 3)), rng.random(3)])
    return Lighting(lights, up, sky, 0.7 * ground * falling + 0.1 * sky, surroundings)


def _direction(up: Array, rng: Generator) -> Array:
    """From well above the ground, or now and then from beside the camera, as a flash or a ring light is."""
    if rng.random() < 0.2:
        direction = 0.15 * up + rng.normal((0, 0, -1), 0.12)
        return np.asarray(direction / np.linalg.norm(direction))
    height, turn = rng.uniform(0.4, 0.98), rng.uniform(0, 2 * np.pi)
    return np.asarray(np.r_[np.sqrt(1 - height**2) * np.array([np.cos(turn), np.sin(turn)]), height] @ axes_about(up))


def _tint(rng: Generator) -> Array:
    """Warm or cool."""
    return np.asarray(np.exp(rng.normal(0, 0.08) * np.array([1, 0, -1.3])))
