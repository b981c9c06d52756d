"""How the inside of a model's silhouette agrees with a photograph: in shading, in edges and in colour."""

from typing import NamedTuple

import numpy as np

from recog.arrays import Array
from recog.jit import subkernel
from recog.pictures.sampling import BRIGHTNESS, INNER, SLOPE_X, SLOPE_Y, TENSOR
from recog.refine.shading import PREDICTED, PREDICTED_X, PREDICTED_Y, SEEN
from recog.render.appearance import ALBEDO, CUES, HOLLOW, SLOPES_X, SLOPES_Y, VALUES
from recog.render.edges import CHANNEL_GAINS

f32 = np.float32
_USUAL_SLOPE = 0.3  # of the mean square: where a slope's size starts to level off
_PLAIN_EDGE = 0.07  # the change over a blur's length at which a model's edge counts half


class Interior(NamedTuple):
    """Weighted means over the samples. In each triple, a is the photograph's value and b the model's: aa, ab and bb.

    Attributes:
        value_*: Log brightness about its mean, and what the fitted light predicts.
        slope_*: Their slopes. `direction_*` is the same with the slopes' sizes levelled off.
        orientation_*, strength_*: Edge tensors, which need no light: their directions, and strengths about the mean.
        chroma_*: Redness and blueness about their means.
        hollow: What the light makes a hollow add to log brightness.
        seen_*, model_*: Mean colours.
    """

    value_aa: Array
    value_ab: Array
    value_bb: Array
    slope_aa: Array
    slope_ab: Array
    slope_bb: Array
    direction_aa: Array
    direction_ab: Array
    direction_bb: Array
    orientation_aa: Array
    orientation_ab: Array
    orientation_bb: Array
    strength_aa: Array
    strength_ab: Array
    strength_bb: Array
    chroma_aa: Array
    chroma_ab: Array
    chroma_bb: Array
    hollow: Array
    seen_brightness: Array
    seen_red: Array
    seen_blue: Array
    model_brightness: Array
    model_red: Array
    model_blue: Array


@subkernel
def compare_interior(
    samples: Array, work: Array, light: Array, turn: tuple[float, ...], length: float
) -> tuple[float, ...]:
    """The fields of `Interior`, from what `fit_light` gave. `length` is the blur's, in the model's unit."""
    weights, seen, model = work[SEEN + INNER], work[SEEN:], samples[VALUES + ALBEDO :]
    total = f32(1e-6) + weights.sum()
    for k in range(len(weights)):
        weights[k] /= total
    value = _covariances(weights, seen[BRIGHTNESS], work[PREDICTED])
    slope = _products(weights, seen[SLOPE_X], seen[SLOPE_Y], work[PREDICTED_X], work[PREDICTED_Y])
    _level_off(seen[SLOPE_X], seen[SLOPE_Y], slope[0])
    _level_off(work[PREDICTED_X], work[PREDICTED_Y], slope[2])
    direction = _products(weights, seen[SLOPE_X], seen[SLOPE_Y], work[PREDICTED_X], work[PREDICTED_Y])
    tensors = model_tensors(samples, turn, length)
    orientation = _products(weights, seen[TENSOR + 1], seen[TENSOR + 2], tensors[1], tensors[2])
    strength = _covariances(weights, seen[TENSOR], tensors[0])
    red, blue = _covariances(weights, seen[1], model[1]), _covariances(weights, seen[2], model[2])
    rest = red[0] + blue[0], red[1] + blue[1], red[2] + blue[2], light[HOLLOW]
    seen_colour = _mean(weights, seen[0]), _mean(weights, seen[1]), _mean(weights, seen[2])
    model_colour = _mean(weights, model[0]), _mean(weights, model[1]), _mean(weights, model[2])
    return value + slope + direction + orientation + strength + rest + seen_colour + model_colour


@subkernel
def _mean(weights: Array, values: Array) -> float:
    total = f32(0)
    for k in range(len(weights)):
        total += weights[k] * values[k]
    return np.float64(total)


@subkernel
def _covariances(weights: Array, a: Array, b: Array) -> tuple[float, float, float]:
    mean_a, mean_b = f32(_mean(weights, a)), f32(_mean(weights, b))
    aa = ab = bb = f32(0)
    for k in range(len(weights)):
        x, y = a[k] - mean_a, b[k] - mean_b
        aa, ab, bb = aa + weights[k] * x * x, ab + weights[k] * x * y, bb + weights[k] * y * y
    return np.float64(aa), np.float64(ab), np.float64(bb)


@subkernel
def _products(weights: Array, ax: Array, ay: Array, bx: Array, by: Array) -> tuple[float, float, float]:
    """Of two fields of vectors."""
    aa = ab = bb = f32(0)
    for k in range(len(weights)):
        aa += weights[k] * (ax[k] * ax[k] + ay[k] * ay[k])
        ab += weights[k] * (ax[k] * bx[k] + ay[k] * by[k])
        bb += weights[k] * (bx[k] * bx[k] + by[k] * by[k])
    return np.float64(aa), np.float64(ab), np.float64(bb)


@subkernel
def _level_off(x: Array, y: Array, mean_square: float) -> None:
    """Shrink long vectors to under 1, so that a highlight does not outweigh all else."""
    usual = f32(_USUAL_SLOPE * mean_square + 1e-5)
    for k in range(len(x)):
        unit = f32(1) / np.sqrt(x[k] * x[k] + y[k] * y[k] + usual)
        x[k], y[k] = x[k] * unit, y[k] * unit


@subkernel
def model_tensors(samples: Array, turn: tuple[float, ...], length: float) -> Array:
    """Rows (3, n) like the channels of a crop's edge tensor, from the slopes of all cues."""
    (a, b, d, e), tensors = turn, np.zeros((3, samples.shape[1]), f32)
    for cue in range(CUES):
        gain = CHANNEL_GAINS[cue] * f32(length)
        for k in range(samples.shape[1]):
            x, y = gain * samples[SLOPES_X + cue, k], gain * samples[SLOPES_Y + cue, k]
            x, y = a * x + b * y, d * x + e * y
            tensors[0, k] += x * x + y * y
            tensors[1, k] += x * x - y * y
            tensors[2, k] += f32(2) * x * y
    for k in range(samples.shape[1]):
        unit = f32(1) / (tensors[0, k] + f32(_PLAIN_EDGE**2))
        tensors[0, k], tensors[1, k], tensors[2, k] = tensors[0, k] * unit, tensors[1, k] * unit, tensors[2, k] * unit
    return tensors
