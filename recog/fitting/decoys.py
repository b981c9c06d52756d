"""Masks of shapes that are no object at all."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.synth.colours import smooth_noise


def decoy(side: int, rng: Generator) -> Array:
    """A square mask, `side` pixels wide, of a character, a polygon, a stroke, a scratch, an oval or a stain."""
    canvas = np.zeros((side, side), np.uint8)
    (_character, _polygon, _stroke, _scratch, _scratch, _oval, _stain)[rng.integers(7)](canvas, rng)
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(0, 360) * (rng.random() > 0.2), 1)
    return np.asarray(cv2.warpAffine(canvas, turn, (side, side)) > 127)


def _character(canvas: Array, rng: Generator) -> None:
    side, text = len(canvas), str(rng.choice(list(string.ascii_letters + string.digits)))
    font, thickness = int(rng.integers(5)), max(2, round(side * rng.uniform(0.03, 0.1)))
    scale = cv2.getFontScaleFromHeight(font, round(0.55 * side), thickness)
    cv2.putText(canvas, text, (side // 4, 3 * side // 4), font, scale, 255, thickness)


def _polygon(canvas: Array, rng: Generator) -> None:
    bearings = np.cumsum(rng.dirichlet(np.full(rng.integers(3, 11), 4))) * 2 * np.pi
    corners = rng.uniform(rng.uniform(0.1, 0.5), 0.5, len(bearings)) * np.exp(1j * bearings) + 0.5 + 0.5j
    cv2.fillPoly(canvas, [(corners.view(float).reshape(-1, 2) * len(canvas)).astype(np.int32)], 255)


def _stroke(canvas: Array, rng: Generator) -> None:
    corners = (rng.uniform(0.15, 0.85, (rng.integers(2, 5), 2)) * len(canvas)).astype(np.int32)
    cv2.polylines(canvas, [corners], False, 255, 1 + round(0.1 * len(canvas) * rng.random() ** 3))


def _scratch(canvas: Array, rng: Generator) -> None:
    cv2.line(canvas, (2, len(canvas) // 2), (len(canvas) - 3, len(canvas) // 2), 255, int(rng.integers(2, 7)))


def _oval(canvas: Array, rng: Generator) -> None:
    middle = len(canvas) / 2
    cv2.ellipse(canvas, ((middle, middle), (rng.uniform(0.3, 1, 2) * len(canvas)).tolist(), 0), 255, cv2.FILLED)


def _stain(canvas: Array, rng: Generator) -> None:
    outward = np.hypot(*(2 * np.indices(canvas.shape) / len(canvas) - 1))
    noise = smooth_noise(canvas.shape, len(canvas) * rng.uniform(0.12, 0.5), rng)
    canvas[(outward + rng.uniform(0.05, 0.4) * noise < 0.65) & (outward < 1)] = 255
