"""Training a small perceptron by Adam, and the file that holds it."""

import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from recog.arrays import Array
from recog.score.networks import Network

f32 = np.float32
_BATCH, _RATE, _MOMENTUM, _MEMORY = 256, 4e-3, 0.9, 0.99
_DIGITS = 4


def trained(
    features: Sequence[str],
    rows: Array,
    targets: Array,
    hidden: Sequence[int],
    rng: Generator,
    steps: int,
    decay: float = 0.02,
) -> Network:
    """The network of least cross-entropy with `targets` (n,) from 0 to 1. `decay` shrinks the weights at each step."""
    means, deviations = rows.mean(0), rows.std(0) + 1e-4
    rows, widths = ((rows - means) / deviations).astype(f32), (len(features), *hidden, 1)
    values = [each.astype(f32) for a, b in pairwise(widths) for each in (rng.normal(0, a**-0.5, (a, b)), np.zeros(b))]
    firsts, seconds = ([np.zeros_like(each) for each in values] for _ in range(2))
    for step in range(steps):
        batch, rate = rng.integers(len(rows), size=_BATCH), _RATE * min(1 - step / steps, (step + 1) / 100)
        for value, first, second, slope in zip(
            values, firsts, seconds, _slopes(values, rows[batch], targets[batch]), strict=True
        ):
            first += (1 - _MOMENTUM) * (slope - first)
            second += (1 - _MEMORY) * (slope * slope - second)
            value -= rate * (first / (np.sqrt(second) + 1e-7) + (decay * value if value.ndim == 2 else 0))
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


def _slopes(values: list[Array], rows: Array, targets: Array) -> list[Array]:
    """Of the mean cross-entropy, by each of the weights and biases."""
    inputs = [rows]
    for weights, biases in zip(values[:-2:2], values[1:-2:2], strict=True):
        inputs.append(np.maximum(inputs[-1] @ weights + biases, 0))
    error = ((expit(inputs[-1] @ values[-2] + values[-1]) - targets[:, None]) / len(rows)).astype(f32)
    slopes: list[Array] = []
    for weights, given in zip(values[-2::-2], inputs[::-1], strict=True):
        slopes[:0] = given.T @ error, error.sum(0)
        error = error @ weights.T * (given > 0)
    return slopes
