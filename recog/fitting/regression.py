"""A regularised logistic regression on named features, and the file that holds its weights."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from recog.score.weights import Weights

_DECIMALS = 3  # so that rounding differences between machines seldom change the file


def logistic_regression(
    rows: Sequence[Mapping[str, float]],
    right: Sequence[bool],
    ridge: float = 1.0,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    luck: float = 0.0,
) -> Weights:
    """The weights under which it is likeliest that just these rows of features are right.

    Args:
        ridge: The precision of a Gaussian prior on each weight, for its feature scaled to unit deviation.
        bounds: The least and the most that some weights may be. Equal bounds fix one.
        luck: The chance that a row is right however bad its features. Ignored, such rows flatten all weights.
    """
    names = list(rows[0])
    table, labels = np.array([[row[name] for name in names] for row in rows], float), np.array(right, float)
    means, deviations = table.mean(0), table.std(0)
    deviations[deviations == 0] = 1
    design = np.column_stack([np.ones(len(table)), (table - means) / deviations])
    precisions, log_luck = np.r_[0, np.full(len(names), ridge)], np.log(luck) if luck else -np.inf

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = design @ weights
        lucky = np.logaddexp(log_odds, log_luck)  # the chance of being right is exp(lucky) / (1 + exp(log_odds))
        loss = np.logaddexp(0, log_odds).sum() - labels @ lucky + precisions @ weights**2 / 2
        return loss, design.T @ (expit(log_odds) - labels * np.exp(log_odds - lucky)) + precisions * weights

    free = (-np.inf, np.inf)
    limits = [free, *(np.array([(bounds or {}).get(name, free) for name in names]) * deviations[:, None])]
    options = {"ftol": 1e-14, "maxiter": 5000}
    best = minimize(cost, np.zeros(len(limits)), jac=True, method="L-BFGS-B", bounds=limits, options=options).x
    weights = (best[1:] / deviations).round(_DECIMALS) + 0.0  # which turns -0 into 0
    return Weights(round(float(best[0] - weights @ means), _DECIMALS), dict(zip(names, weights.tolist(), strict=True)))


def write_weights(
    path: Path, weights: Mapping[str, Weights], seed: int, counts: Mapping[str, Mapping[str, int]]
) -> None:
    """For each kind of evidence, its weights and the counts of what they were fitted on. `read_weights` reads it."""
    evidence = {
        kind: {"counts": dict(counts[kind]), "bias": each.bias, "features": dict(each.features)}
        for kind, each in weights.items()
    }
    path.write_text(json.dumps({"seed": seed, "evidence": evidence}, indent=2) + "\n", "utf-8")
