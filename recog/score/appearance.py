"""The features of a model's surface in a photograph, with a mask or without. Each gives a value for every pose.

The small constants that are added to variances are the noise of a camera and of a model: they keep a plain surface
from agreeing with anything by chance.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from recog.arrays import Array
from recog.score.interior import Interior


class Appearance(Protocol):
    @property
    def interior(self) -> Interior: ...

    @property
    def coloured(self) -> Array:
        """Whether the model has colours."""

    @property
    def in_colour(self) -> Array:
        """Whether the photograph has too."""


APPEARANCE: dict[str, Callable[[Appearance], Array]] = {}


def _feature(function: Callable[[Appearance], Array]) -> Callable[[Appearance], Array]:
    APPEARANCE[function.__name__] = function
    return function


@_feature
def shaded_detail(c: Appearance) -> Array:
    """Slopes that agree say more where the model has much relief or pattern than where it is plain."""
    return np.asarray(slope_correlation(c) * np.sqrt(c.interior.orientation_bb))


@_feature
def shading_gain(c: Appearance) -> Array:
    """The log of how much the fitted light lowers the variance of brightness."""
    return _gain(c.interior.value_aa, c.interior.value_ab, c.interior.value_bb, 2e-4)


@_feature
def slope_gain(c: Appearance) -> Array:
    return _gain(c.interior.slope_aa, c.interior.slope_ab, c.interior.slope_bb, 2e-5)


@_feature
def shading_correlation(c: Appearance) -> Array:
    return _correlation(c.interior.value_aa, c.interior.value_ab, c.interior.value_bb, 1e-6)


@_feature
def slope_correlation(c: Appearance) -> Array:
    return _correlation(c.interior.direction_aa, c.interior.direction_ab, c.interior.direction_bb, 1e-3)


@_feature
def edge_orientation_correlation(c: Appearance) -> Array:
    return _correlation(c.interior.orientation_aa, c.interior.orientation_ab, c.interior.orientation_bb, 1e-2)


@_feature
def edge_strength_correlation(c: Appearance) -> Array:
    """High where the photograph is flat just where the model is."""
    return _correlation(c.interior.strength_aa, c.interior.strength_ab, c.interior.strength_bb, 3e-3)


@_feature
def bright_hollows(c: Appearance) -> Array:
    """Real hollows are dark."""
    return np.asarray(np.tanh(6 * c.interior.hollow))


@_feature
def colour_correlation(c: Appearance) -> Array:
    aa, ab, bb = c.interior.chroma_aa + 2e-4, c.interior.chroma_ab, c.interior.chroma_bb + 2e-4
    return np.asarray(c.in_colour * _correlation(aa, ab, bb, 0))


@_feature
def colour_difference(c: Appearance) -> Array:
    """Between the mean colours."""
    seen, model = c.interior.seen_red + 1j * c.interior.seen_blue, c.interior.model_red + 1j * c.interior.model_blue
    return np.asarray(c.in_colour * colour_mismatch(seen, model))


@_feature
def brightness_difference(c: Appearance) -> Array:
    return np.asarray(c.coloured * np.log1p((2 * (c.interior.seen_brightness - c.interior.model_brightness)) ** 2))


@_feature
def colours_compared(c: Appearance) -> Array:
    """So that a model with colours, which can only lose by their difference, is on a level with one without."""
    return np.asarray(c.in_colour, float)


@_feature
def shared_hue(c: Appearance) -> Array:
    """A vivid colour that agrees says more than a grey that does."""
    vividness = np.tanh(4 * np.hypot(c.interior.model_red, c.interior.model_blue))
    return np.asarray(c.in_colour * vividness * np.exp(-colour_difference(c)))


def colour_mismatch(seen: Array, model: Array) -> Array:
    """Between colours given as redness + i blueness. Cameras differ more about vivid ones."""
    return np.asarray(np.log1p((abs(seen - model) / (0.06 + (abs(seen) + abs(model)) / 4)) ** 2))


def _gain(aa: Array, ab: Array, bb: Array, noise: float) -> Array:
    return np.asarray(-np.log(((aa - 2 * ab + bb + noise) / (aa + noise)).clip(0.05, 2)))


def _correlation(aa: Array, ab: Array, bb: Array, noise: float) -> Array:
    return np.asarray(ab / np.sqrt(aa * bb + noise**2))
