"""Colours in a form that light changes simply."""

import cv2
import numpy as np

from recog.arrays import Array, Real
from recog.jit import inlined

f32 = np.float32
CHROMA = 2.0  # the weight of a step in colour, against one in log brightness
_GREY = 0.02  # of redness or blueness
_DARK = 20.0  # grey levels added to brightness, so that noise in the dark is not taken for detail or colour
_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3, _DARK], [1 / 2, -1 / 2, 0, 0], [-1 / 4, -1 / 4, 1 / 2, 0]])
_LIGHT = ((np.arange(256) / 255) ** 2.2).astype(f32)  # of each byte, by a camera's usual gamma


def colour_channels(rgb: Array) -> Array:
    """Log brightness, redness and blueness (h, w, 3) of RGB bytes. Shading adds to the first, and keeps the others."""
    channels: Array = cv2.transform(rgb.astype(np.float32), _OPPONENTS)
    channels[..., 1:] /= channels[..., :1]
    channels[..., 0] = np.log(channels[..., 0] / 128)
    return channels


def is_grey(colours: Array) -> bool:
    return bool(abs(colours[..., 1:]).max() < _GREY)


@inlined
def gradient_tensor(colours: Array, y: int, x: int) -> tuple[np.float32, np.float32, np.float32]:
    """Di Zenzo's xx, xy and yy at a pixel off the border, over the first three channels."""
    xx = xy = yy = f32(0)
    for channel in range(3):
        gain = f32(CHROMA / 2 if channel else 0.5)
        dx = gain * (colours[y, x + 1, channel] - colours[y, x - 1, channel])
        dy = gain * (colours[y + 1, x, channel] - colours[y - 1, x, channel])
        xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
    return xx, xy, yy


@inlined
def chroma_tolerance(red: Real, blue: Real) -> Real:
    """How far shading and noise move the redness and blueness of one paint. Vivid ones move more."""
    return f32(0.035) + f32(0.3) * np.sqrt(red * red + blue * blue)


def linear_channels(rgb: Array) -> Array:
    """As `colour_channels`, but in proportion to light, with the picture's usual brightness as the unit."""
    light: Array = cv2.transform(_LIGHT[rgb], _OPPONENTS[:, :3])
    return np.asarray(light / f32(np.sqrt(light[..., 0]).mean() ** 2 + 0.01))
