"""What objects lie on: square pictures of RGB bytes."""

from typing import Literal, TypeAlias

import cv2
import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.synth.colours import random_colour, smooth_noise
from recog.synth.prints import strew

Background: TypeAlias = Literal["plain", "textured", "cluttered"]

f32 = np.float32
_SIDE = 640
_SHAPE = (_SIDE, _SIDE)
_CAMOUFLAGED = 0.18  # the share of grounds that have nearly an object's colour


def random_background(kind: Background, like: Array, rng: Generator) -> Array:
    """A ground, sometimes of nearly the colour `like`."""
    colour = random_colour(rng, 0.65)
    colour += rng.uniform(0, 0.6) * (colour.mean() - colour)
    if kind == "plain":
        pattern = rng.uniform(0, 0.015) * smooth_noise(_SHAPE, rng.uniform(2, 60), rng)
    else:
        texture = (_wood, _wood, _cloth, _speckle, _stone, _brushed, _grid)[rng.integers(7)]
        pattern = texture(rng)
        if texture is _wood:
            colour = rng.uniform(70, 220) * np.array([1, 0.76, 0.52]) ** rng.uniform(0.3, 1.3)
    if rng.random() < _CAMOUFLAGED:
        colour = like * rng.uniform(0.85, 1.15) + rng.normal(0, 5, 3)
    picture = cv2.merge([cv2.convertScaleAbs(np.maximum(pattern + 1, 0.1), alpha=each) for each in colour])
    if kind == "cluttered":
        strew(picture, int(rng.integers(6, 26)), like, rng)
    return picture


def _wood(rng: Generator) -> Array:
    """Growth rings, fibres, and sometimes the gaps between boards."""
    rings = np.arange(_SIDE, dtype=f32) / rng.uniform(7, 40) + rng.uniform(0.4, 2) * smooth_noise(
        _SHAPE, (260, 70), rng
    )
    pattern = rng.uniform(0.05, 0.3) * (0.3 - (rings - np.floor(rings)) ** 2)
    pattern += rng.uniform(0.02, 0.07) * smooth_noise(_SHAPE, (40, 1.5), rng)
    if rng.random() < 0.4:
        board = int(rng.integers(60, 200))
        pattern += rng.normal(0, 0.07, _SIDE).astype(f32)[np.arange(_SIDE) // board]
        pattern[:, ::board] = -0.6
    return np.asarray(pattern)


def _cloth(rng: Generator) -> Array:
    """A weave with folds, and sometimes checks."""
    thread = np.sin(np.arange(_SIDE, dtype=f32) * rng.uniform(0.7, 1.8))
    pattern = rng.uniform(0.02, 0.12) * (np.outer(thread, thread) + 0.5 * smooth_noise(_SHAPE, (2, 6), rng))
    pattern += rng.uniform(0, 0.14) * (np.abs(smooth_noise(_SHAPE, (200, 70), rng)) - 0.7)
    if rng.random() < 0.35:
        bands = (np.arange(_SIDE) // rng.integers(8, 50) % 2).astype(f32) * rng.uniform(0.08, 0.3)
        pattern -= bands + bands[:, None]
    return np.asarray(pattern)


def _speckle(rng: Generator) -> Array:
    """Granite, terrazzo or carpet."""
    chips = smooth_noise(_SHAPE, rng.uniform(2.5, 8), rng)
    flecks = np.clip(3 * (chips - 1.2), 0, 1) * rng.uniform(0, 0.4) - np.clip(-3 * (chips + 1), 0, 1) * rng.uniform(
        0, 0.6
    )
    return np.asarray(flecks + rng.uniform(0.03, 0.12) * smooth_noise(_SHAPE, 2, rng))


def _stone(rng: Generator) -> Array:
    """Stains at every scale, with veins."""
    clouds = np.sum([(grain / 120) ** 0.6 * smooth_noise(_SHAPE, grain, rng) for grain in (120, 35, 10, 3)], 0)
    return np.asarray(rng.uniform(0.02, 0.12) * clouds - rng.uniform(0, 0.3) * np.maximum(1 - 10 * np.abs(clouds), 0))


def _brushed(rng: Generator) -> Array:
    """Sheet metal or a worn bench, with scratches."""
    scratches = np.zeros(_SHAPE, np.uint8)
    for start in rng.uniform(0, _SIDE, (rng.integers(10, 150), 2)):
        end = start + rng.normal(0, (20, 60))
        cv2.line(
            scratches, start.astype(int).tolist(), end.astype(int).tolist(), int(rng.integers(40, 255)), 1, cv2.LINE_AA
        )
    streaks = rng.uniform(0.02, 0.08) * smooth_noise(_SHAPE, (90, 1.5), rng)
    return np.asarray(streaks + scratches * f32(rng.uniform(-0.3, 0.5) / 255))


def _grid(rng: Generator) -> Array:
    """Tiles, squared paper or a cutting mat."""
    step, lines = int(rng.integers(8, 60)), np.zeros(_SIDE, f32)
    lines[::step] = 0.7
    lines[:: 5 * step] = lines[1 :: 5 * step] = 1
    pattern = np.maximum(lines, lines[:, None]) * rng.uniform(0.25, 0.6) * float(rng.choice([-1, 1.5]))
    return np.asarray(pattern + 0.02 * smooth_noise(_SHAPE, 30, rng))
