"""Calling estimators and scorers so that any fault is laid at the right door."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from recog.arrays import Array
from recog.errors import LibraryError, PluginError
from recog.fits import Fit
from recog.models import Model
from recog.protocols import Candidates, Estimator, Hypotheses, Scorer
from recog.scene import Scene


def propose(estimator: Estimator[Any], candidates: Candidates) -> Hypotheses:
    """An estimator's poses, as contiguous int64 and float64 arrays, or a PluginError that names it and its fault."""
    if not len(candidates):
        return Hypotheses(np.empty(0, np.int64), np.empty((0, 2, 4)))
    try:
        proposed = estimator.estimate(candidates)
        if not isinstance(proposed, Hypotheses):
            raise PluginError(f"estimator {estimator.name!r} returned {type(proposed).__name__}, not Hypotheses")
        rows, projection = np.asarray(proposed.candidate), np.asarray(proposed.projection)
    except (LibraryError, PluginError):
        raise
    except Exception as error:
        raise PluginError(f"estimator {estimator.name!r} failed: {one_line(error)}") from error
    if not rows.size and not projection.size:
        return Hypotheses(np.empty(0, np.int64), np.empty((0, 2, 4)))
    if rows.ndim != 1 or projection.shape not in ((len(rows), 2, 4), (len(rows), 3, 4)):
        fault = f"shapes {rows.shape} and {projection.shape}, not (n,) and (n, 2, 4) or (n, 3, 4)"
    elif rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= len(candidates):
        fault = f"candidate rows that are not integers from 0 to {len(candidates) - 1}"
    elif projection.dtype.kind not in "iuf":
        fault = f"poses of {projection.dtype}, not of real numbers"
    elif not np.isfinite(projection).all():
        fault = "a pose with NaN or infinity"
    else:
        return Hypotheses(np.array(rows, np.int64), np.array(projection, np.float64, order="C"))
    raise PluginError(f"estimator {estimator.name!r} returned {fault}")


def learn(estimator: Estimator[Any], model: Model) -> dict[str, Array]:
    """What an estimator learns of a model, as arrays that a library can hold, or a PluginError that names it."""
    try:
        arrays = {name: np.asarray(values) for name, values in estimator.learn(model).items()}
    except LibraryError:
        raise
    except Exception as error:
        raise PluginError(f"estimator {estimator.name!r} failed to learn {model.name!r}: {one_line(error)}") from error
    for name, values in arrays.items():
        if not isinstance(name, str) or values.dtype.kind not in "biufc":
            raise PluginError(f"estimator {estimator.name!r} must learn numeric arrays by name, and {name!r} is none")
    return arrays


def rescore(scorer: Scorer, fits: Sequence[Fit], scene: Scene) -> None:
    """Give fits a scorer's log odds."""
    for fit, value in zip(fits, weigh(scorer, fits, scene) if fits else (), strict=True):
        fit.log_odds = value


def weigh(scorer: Scorer, fits: Sequence[Fit], scene: Scene) -> list[float]:
    """A scorer's log odds, or a PluginError that names it and its fault."""
    try:
        log_odds = np.asarray(scorer.score(fits, scene), float)
    except (LibraryError, PluginError):
        raise
    except Exception as error:
        raise PluginError(f"scorer {scorer.name!r} failed: {one_line(error)}") from error
    if log_odds.shape != (len(fits),):
        raise PluginError(f"scorer {scorer.name!r} returned the shape {log_odds.shape} for {len(fits)} fits")
    values: list[float] = log_odds.tolist()
    if not all(map(math.isfinite, values)):
        raise PluginError(f"scorer {scorer.name!r} returned NaN or infinity")
    return values


def one_line(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())
