"""Without a mask, colour says which pixels under a model are its own, and which are an occluder's or the ground's."""

from typing import NamedTuple

import numpy as np

from recog.arrays import Array
from recog.jit import inlined, subkernel
from recog.pictures.colour import chroma_tolerance
from recog.pictures.sampling import INNER, TENSOR
from recog.refine.shading import ROWS, SEEN
from recog.render.appearance import ALBEDO, VALUES
from recog.render.bank import SURE

f32 = np.float32
LIKE, PALETTE_ROWS = ROWS, ROWS + 1  # a further row of the shading's workspace: each sample's `likeness`
_SHIFTS = 4  # of the mean towards the mode
_SHADING = 0.3  # of log brightness: how much even a plain surface varies
_UNLIKE = 0.05  # the weight that a sample of another colour keeps
_NOISE_SLOPE = 0.004  # for each pixel: slopes under this are noise, even on a plain object


class Palette(NamedTuple):
    """An object's usual colour, and the inverses of how far its brightness and its chroma stray."""

    brightness: np.float32
    red: np.float32
    blue: np.float32
    by_brightness: np.float32
    by_chroma: np.float32


@inlined
def likeness(palette: Palette, brightness: float, red: float, blue: float) -> np.float32:
    """From 1 for a colour of the object's, to 0."""
    apart = _apart(palette, brightness, red, blue)
    return f32(1) / (f32(1) + apart * apart)


@inlined
def _apart(palette: Palette, brightness: float, red: float, blue: float) -> np.float32:
    chroma = (red - palette.red) ** 2 + (blue - palette.blue) ** 2
    return f32(((brightness - palette.brightness) * palette.by_brightness) ** 2 + chroma * palette.by_chroma**2)


@subkernel
def own_colours(samples: Array, work: Array, is_compared: bool) -> Palette:
    """By mean shift among the colours that `sample_interior` read: from the model's own, if they are compared."""
    total = f32(1e-6)
    bright = red = blue = bright_spread = chroma_spread = f32(0)
    for k in range(samples.shape[1]):
        weight, a, b, c = (
            samples[SURE, k],
            samples[VALUES + ALBEDO, k],
            samples[VALUES + ALBEDO + 1, k],
            samples[VALUES + ALBEDO + 2, k],
        )
        total, bright, red, blue = total + weight, bright + weight * a, red + weight * b, blue + weight * c
        bright_spread, chroma_spread = bright_spread + weight * a * a, chroma_spread + weight * (b * b + c * c)
    palette = Palette(bright / total, red / total, blue / total, f32(is_compared), f32(6 * is_compared))
    bright_spread = f32(4) * abs(bright_spread / total - palette.brightness**2) + f32(_SHADING**2)
    chroma_spread = f32(4) * abs(chroma_spread / total - palette.red**2 - palette.blue**2)
    for _ in range(_SHIFTS):
        total, bright, red, blue, squares = f32(1e-9), f32(0), f32(0), f32(0), f32(0)
        for k in range(samples.shape[1]):
            a, b, c = work[SEEN, k], work[SEEN + 1, k], work[SEEN + 2, k]
            weight = samples[SURE, k] * work[SEEN + INNER, k] / (f32(1) + _apart(palette, a, b, c)) ** 2
            total, bright, red, blue = total + weight, bright + weight * a, red + weight * b, blue + weight * c
            squares += weight * a * a
        bright, red, blue = bright / total, red / total, blue / total
        by_brightness = f32(1) / np.sqrt(bright_spread + f32(6) * abs(squares / total - bright * bright))
        palette = Palette(
            bright, red, blue, by_brightness, f32(1) / np.sqrt(chroma_tolerance(red, blue) ** 2 + chroma_spread)
        )
    return palette


@subkernel
def weigh_samples(samples: Array, work: Array, palette: Palette) -> float:
    """Make a workspace read from a pyramid ready for `fit_light`. Returns the usual slope on the object."""
    lenient = Palette(
        palette.brightness, palette.red, palette.blue, f32(0.7) * palette.by_brightness, palette.by_chroma
    )
    total, roots = f32(1e-6), f32(0)
    for k in range(samples.shape[1]):
        work[LIKE, k] = likeness(lenient, work[SEEN, k], work[SEEN + 1, k], work[SEEN + 2, k])
    for k in range(samples.shape[1]):
        work[SEEN + INNER, k] *= samples[SURE, k] * (f32(_UNLIKE) + work[LIKE, k])
        total += work[SEEN + INNER, k]
        roots += work[SEEN + INNER, k] * np.sqrt(np.sqrt(abs(work[SEEN + TENSOR, k])))
    usual = (roots / total) ** 2
    for k in range(samples.shape[1]):
        unit = f32(1) / (work[SEEN + TENSOR, k] + (f32(1.5) * usual + f32(_NOISE_SLOPE)) ** 2)
        for row in range(SEEN + TENSOR, SEEN + TENSOR + 3):
            work[row, k] *= unit
    return float(usual)
