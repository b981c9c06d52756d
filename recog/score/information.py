"""How well an outline fixes a pose: the information, or inverse covariance, of a step of `refine.gauss_newton`.

A Hessian gives its shape. Errors along an edge are not independent, so its size is fitted, as the weights of some
features in the log of a variance.
"""

import math
from typing import NamedTuple

from recog.arrays import Array
from recog.jit import kernel
from recog.outlines.outline import Outline
from recog.score.weights import Weights

_LEAST_COST = 1e-3
_DILATION = 0.5  # noise scales: the standard deviation of how fat or thin a mask is drawn


class Curvature(NamedTuple):
    """The upper triangle of the Hessian of a mean cost in scene units. `cost` is the mask's, in noise scales."""

    hessian: Array
    outline: Outline
    cost: float

    @property
    def features(self) -> dict[str, float]:
        return {
            "log_length": math.log(self.outline.length / self.outline.noise_scale),
            "log_cost": math.log(self.cost + _LEAST_COST),
        }

    def information(self, weights: Weights) -> Array:
        """The upper triangle (6, 6), with the mask's dilation unknown."""
        noise, gain = self.outline.noise_scale, math.exp(-weights.log_odds(self.features))
        return _without_dilation(self.hessian, gain / noise, (_DILATION * noise) ** -2)


def variance_name(evidence: str) -> str:
    """Of the weights for one kind of evidence."""
    return f"variance of {evidence}"


@kernel
def _without_dilation(hessian: Array, gain: float, prior: float) -> Array:
    """The Schur complement."""
    reduced = hessian[:6, :6].copy()
    for i in range(6):
        for j in range(i, 6):
            reduced[i, j] = gain * (hessian[i, j] - hessian[i, 6] * hessian[j, 6] / (hessian[6, 6] + prior / gain))
    return reduced
