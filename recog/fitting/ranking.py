"""Weights that rank: under them, the best of each list of rivals gets most of the softmax."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize

from recog.arrays import Array
from recog.score.weights import Weights

_WORTH_FINDING = 0.3  # a list with no better quality has nothing to teach
_SHARPNESS = 3  # the power of the quality that is rewarded, so that a fair rival is not as good as the best
_FORGIVEN = 0.01  # added to the expected reward, so that a hopeless list does not decide the weights
_DECIMALS = 3


def softmax_regression(lists: Sequence[tuple[Mapping[str, Array], Array]], ridge: float) -> Weights:
    """For lists of rivals, each with its features (n,) by name and their qualities (n,) from 0 to 1.

    It maximises the mean log of the expected quality, less `ridge` times the squares of the standardised weights.
    """
    lists = [(values, qualities) for values, qualities in lists if qualities.max() > _WORTH_FINDING]
    names, sizes = list(lists[0][0]), [len(qualities) for _, qualities in lists]
    tables = [np.stack([values[name] for name in names], 1) for values, _ in lists]
    design = np.concatenate([table - table.mean(0) for table in tables])
    design /= (deviations := design.std(0) + 1e-3)
    rewards = np.concatenate([qualities / qualities.max() for _, qualities in lists]) ** _SHARPNESS
    starts, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)

    def cost(weights: Array) -> tuple[float, Array]:
        merits = design @ weights
        chances = np.exp(merits - np.maximum.reduceat(merits, starts)[owner])
        chances /= np.add.reduceat(chances, starts)[owner]
        expected = np.add.reduceat(chances * rewards, starts)
        pulls = chances * (rewards - expected[owner]) / (expected[owner] + _FORGIVEN)
        loss = ridge * weights @ weights - np.log(expected + _FORGIVEN).mean()
        return loss, 2 * ridge * weights - design.T @ pulls / len(sizes)

    best = minimize(cost, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return Weights(0.0, dict(zip(names, ((best / deviations).round(_DECIMALS) + 0.0).tolist(), strict=True)))
