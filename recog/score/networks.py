"""Small perceptrons on named features, where a weighted sum is not enough. `python -m recog.fitting` trains them."""

import json
from functools import cache
from pathlib import Path

import attrs
import numpy as np

from recog.arrays import Array

SHIPPED = Path(__file__).with_name("weights") / "networks"


@attrs.frozen(eq=False)
class Network:
    """`layers` are weights (inputs, outputs) and biases, with rectifiers between. The inputs are the `features`."""

    features: tuple[str, ...]
    layers: tuple[tuple[Array, Array], ...]

    def __call__(self, rows: Array) -> Array:
        """The log odds (n,) for rows (n, features)."""
        for number, (weights, biases) in enumerate(self.layers):
            rows = (np.maximum(rows, 0, out=rows) if number else rows) @ weights
            rows += biases
        return rows[:, 0]


@cache
def shipped_network(name: str) -> Network:
    stored = json.loads((SHIPPED / f"{name}.json").read_bytes())
    layers = tuple(
        (np.array(each["weights"], np.float32), np.array(each["biases"], np.float32)) for each in stored["layers"]
    )
    return Network(tuple(stored["features"]), layers)
