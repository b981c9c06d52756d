"""Training a small perceptron by Adam, and the file that holds it."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.special import expit, softmax

from recog.arrays import Array
from recog.score.networks import Network

f32 = np.float32
_BATCH, _RATE, _MOMENTUM, _MEMORY = 256, 4e-3, 0.9, 0.99
_LISTS, _FORGIVEN = 24, 0.02  # lists in a batch; what is added to the expected quality, so that no hopeless one decides
_BLUR, _NOISE_ROWS = 0.33, 8192  # the noise added to features, in their deviations; and the rows that it is drawn from
_DIGITS = 4


def trained(
    features: Sequence[str],
    rows: Array,
    targets: Array,
    hidden: Sequence[int],
    rng: Generator,
    steps: int,
    decay: float = 0.02,
    signs: Array | None = None,
    rivals: Array | None = None,
) -> Network:
    """The network of least cross-entropy with `targets` (n,) from 0 to 1. `decay` shrinks the weights at each step.

    Args:
        signs: For a network of one hidden layer, 1 for each feature that may only raise its answer, -1 for one that may
            only lower it, or 0. Such a network also learns from blurred rows.
        rivals: Lists (m, k) of rows, padded with -1, within each of which it should also rank the best first.
    """
    means, deviations = rows.mean(0), rows.std(0) + 1e-4
    rows, widths = ((rows - means) / deviations).astype(f32), (len(features), *hidden, 1)
    values = [each.astype(f32) for a, b in pairwise(widths) for each in (rng.normal(0, a**-0.5, (a, b)), np.zeros(b))]
    firsts, seconds = ([np.zeros_like(each) for each in values] for _ in range(2))
    if signs is not None:
        outward = np.where(np.arange(widths[1]) % 3, -1, 1)  # units that add are convex, and those that take, concave
        held = {0: signs[:, None] * outward, 2: outward[:, None]}
        noise = rng.normal(0, _BLUR, (_NOISE_ROWS, len(features))).astype(f32)
        for k, sign in held.items():
            values[k] = np.where(sign, abs(values[k]) * sign / 2, values[k]).astype(f32)
    for step in range(steps):
        batch, rate = rng.integers(len(rows), size=_BATCH), _RATE * min(1 - step / steps, (step + 1) / 100)
        lists = np.empty((0, 1), int) if rivals is None else rivals[rng.integers(len(rivals), size=_LISTS)]
        inputs = rows[np.concatenate([batch, lists.ravel()])]
        if signs is not None:
            inputs, rate = inputs + noise[rng.integers(_NOISE_ROWS, size=len(inputs))], 2 * rate
        slopes = _slopes(values, inputs, partial(_errors, targets[batch], np.where(lists < 0, np.nan, targets[lists])))
        for value, first, second, slope in zip(values, firsts, seconds, slopes, strict=True):
            first += (1 - _MOMENTUM) * (slope - first)
            second += (1 - _MEMORY) * (slope * slope - second)
            value -= rate * (first / (np.sqrt(second) + 1e-7) + (decay * value if value.ndim == 2 else 0))
        for k, sign in () if signs is None else held.items():
            values[k][values[k] * sign < 0] = 0
    values[0] = (values[0] / deviations[:, None]).astype(f32)  # the network takes the features as they are
    values[1] = (values[1] - means @ values[0]).astype(f32)
    return Network(tuple(features), tuple(zip(values[::2], values[1::2], strict=True)))


def write_network(path: Path, network: Network, seed: int, examples: int) -> None:
    """`shipped_network` reads it."""
    rounded = np.vectorize(lambda value: float(f"{value:.{_DIGITS}g}"))
    layers = [
        {"weights": rounded(weights).tolist(), "biases": rounded(biases).tolist()} for weights, biases in network.layers
    ]
    stored = {"seed": seed, "examples": examples, "features": network.features, "layers": layers}
    path.write_text(json.dumps(stored, separators=(",", ":")) + "\n", "utf-8")


def _errors(targets: Array, qualities: Array, log_odds: Array) -> Array:
    """The loss's slope by each answer: cross-entropy first, and then for lists the log of the expected quality."""
    merits = np.where(np.isnan(qualities), -np.inf, log_odds[len(targets) :].reshape(qualities.shape))
    chances, rewards = softmax(merits, 1), np.nan_to_num(qualities) ** 2
    rewards /= rewards.max(1, keepdims=True)
    expected = (chances * rewards).sum(1, keepdims=True)
    pulls = chances * (expected - rewards) / (expected + _FORGIVEN)
    return np.asarray(np.r_[expit(log_odds[: len(targets)]) - targets, pulls.ravel()] / len(targets))


def _slopes(values: list[Array], rows: Array, errors: Callable[[Array], Array]) -> list[Array]:
    """Of the loss, by each of the weights and biases."""
    inputs = [rows]
    for weights, biases in zip(values[:-2:2], values[1:-2:2], strict=True):
        inputs.append(np.maximum(inputs[-1] @ weights + biases, 0))
    error = errors((inputs[-1] @ values[-2] + values[-1])[:, 0])[:, None].astype(f32)
    slopes: list[Array] = []
    for weights, given in zip(values[-2::-2], inputs[::-1], strict=True):
        slopes[:0] = given.T @ error, error.sum(0)
        error = error @ weights.T * (given > 0)
    return slopes
