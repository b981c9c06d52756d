"""Random colours and smooth random patterns. Colours are RGB from 0 to 255, as in a picture."""

import colorsys

import cv2
import numpy as np
from numpy.random import Generator

from recog.arrays import Array


def random_colour(rng: Generator, neutral: float = 0.4) -> Array:
    """Nearly black, grey or white with the chance `neutral`; otherwise of any hue, but most often warm or blue."""
    if rng.random() < neutral:
        saturation, value = rng.uniform(0, 0.14), rng.uniform(0.13, 0.97)
    else:
        saturation, value = rng.uniform(0.1, 0.92) ** 0.7, rng.uniform(0.06, 0.92) ** 0.55
    hue = rng.choice([rng.random(), rng.normal(0.06, 0.06) % 1, rng.normal(0.6, 0.04)], p=(0.5, 0.32, 0.18))
    return np.array([255 * each for each in colorsys.hsv_to_rgb(hue, saturation, value)])


def as_bytes(colours: Array) -> Array:
    return np.asarray(np.clip(colours + 0.5, 0, 255), np.uint8)


def smooth_noise(shape: tuple[int, ...], grain: float | tuple[float, float], rng: Generator) -> Array:
    """A float32 picture of about unit deviation, alike over `grain` pixels, or over (rows, columns)."""
    rows, columns = (np.divide(shape[:2], np.maximum(grain, 1)) + 2).astype(int)
    coarse = rng.standard_normal((rows, columns, *shape[2:]), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def smooth_field(points: Array, wavelength: float, rng: Generator, channels: int = 1) -> Array:
    """Values (n, channels) of about unit deviation that vary smoothly over points (n, 3)."""
    waves = rng.normal(0, 2 * np.pi / wavelength / np.sqrt(3), (3, 8))
    return np.asarray(np.sin(points @ waves + rng.uniform(0, 2 * np.pi, 8)) @ rng.normal(0, 0.5, (8, channels)))
