"""The weights of the features: a JSON file for each kind of evidence, written by `python -m recog.fitting`."""

import json
import os
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import TypeAlias

import attrs

from recog.errors import InputError

SHIPPED = Path(__file__).with_name("weights")


@attrs.frozen
class Weights:
    """A logistic regression's bias, and its weight for each feature."""

    bias: float
    features: Mapping[str, float]

    def log_odds(self, features: Mapping[str, float]) -> float:
        return self.bias + sum([weight * features[name] for name, weight in self.features.items()])


WeightsFor: TypeAlias = Callable[[str], Weights]  # by the kind of evidence


def read_weights(path: str | os.PathLike[str]) -> dict[str, Weights]:
    """The weights in a file, by kind of evidence: {"evidence": {KIND: {"bias": ..., "features": {NAME: ...}}}}."""
    try:
        tables = json.loads(Path(path).read_bytes())["evidence"]
        return {
            kind: Weights(float(table["bias"]), {name: float(value) for name, value in table["features"].items()})
            for kind, table in tables.items()
        }
    except OSError as error:
        raise InputError(f"{path}: {(error.strerror or str(error)).lower()}") from None
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{path}: is no file of weights") from None


@cache
def shipped_weights(evidence: str) -> Weights:
    return {kind: each for path in SHIPPED.glob("*.json") for kind, each in read_weights(path).items()}[evidence]
