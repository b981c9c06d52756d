"""Fitting a principal surface: least squares on the known poses, then expectation-maximisation (EM)."""

import math
from functools import cached_property

import attrs
import numpy as np

from recog import Array
from recog_plugins.pps.mixture import Bases, Mixture, soften

_LEAST_VARIANCE = 1e-12  # of the features' own: a perfect fit must not divide by zero
_STEP_SHARES = (1.0, 0.5, 0.25, 0.125, 0.0)


@attrs.frozen(eq=False)
class State:
    """Weights and variance, their objective, and the E-step's sums over samples under their responsibilities r.

    Attributes:
        mass: The sum of r at each node (M,).
        sums: The sum of r times the sample (M, D).
        clamped: The sum of r times what clamping adds to the squared distance.
    """

    weights: Array
    variance: float
    objective: float
    mass: Array
    sums: Array
    clamped: float
    across: float


@attrs.frozen(eq=False)
class Training:
    """One fit to centred `samples`. The objective is the log-likelihood, less smoothing |weights|^2 / (2 variance)."""

    samples: Array
    nodes: Array
    bases: Bases
    smoothing: float
    alpha: float
    pull: Array | None

    def run(self, directions: Array, iterations: int) -> tuple[Array, float, list[float]]:
        """The weights, the variance, and the objective at the start and after each step."""
        design = self.design if directions is self.nodes else self.bases.design(directions)
        weights = self._solve(design.T @ design, design.T @ self.samples)
        residual = np.square(self.samples - design @ weights).sum()
        state = self._expect(weights, (residual + self._penalty(weights)) / self.samples.size)
        history = [state.objective]
        while len(history) <= iterations and (better := self._step(state)):
            state = better
            history.append(state.objective)
        return state.weights, state.variance, history

    @cached_property
    def design(self) -> Array:
        return self.bases.design(self.nodes)

    @cached_property
    def counted(self) -> Array:
        """The samples and a column of ones, so that one product gives both `sums` and `mass`."""
        return np.column_stack([self.samples, np.ones(len(self.samples))])

    @cached_property
    def energy(self) -> float:
        return float(np.vdot(self.samples, self.samples))

    def _step(self, state: State) -> State | None:
        """A state with a higher objective, or None at convergence.

        The M-step is exact at alpha 1. Otherwise it ignores that the covariances turn with the surface, so it is
        shortened until the objective rises; at no length, it is the exact update of the variance alone.
        """
        scaled = self.design * np.sqrt(state.mass)[:, None]
        target = self._solve(scaled.T @ scaled, self.design.T @ state.sums)
        for share in _STEP_SHARES[: 1 if self.alpha == 1 else None]:
            weights = state.weights + share * (target - state.weights)
            means = self.design @ weights
            residual = self.energy + np.vdot(means, means * state.mass[:, None] - 2 * state.sums)
            spread = state.across * residual + state.clamped + self._penalty(weights)
            trial = self._expect(weights, spread / self.samples.size)
            if trial.objective > state.objective:
                return trial
        return None

    def _expect(self, weights: Array, variance: float) -> State:
        variance = max(float(variance), _LEAST_VARIANCE * (self.energy / self.samples.size or 1))
        mixture = Mixture.on(self.nodes, self.design, self.bases, weights, variance, self.alpha)
        sums, likelihood, clamping = np.zeros((self.counted.shape[1], len(self.nodes))), 0.0, 0.0
        for rows, scores, clamped in mixture.scores(self.samples, self.pull):
            totals, log_totals = soften(scores)
            sums += (self.counted[rows] / totals[:, None]).T @ scores
            likelihood += log_totals.sum()
            if clamped is not None:
                clamping += (np.einsum("...i,...i", scores, clamped) / totals).sum()
        penalised = (likelihood - self._penalty(weights) / (2 * variance)) / len(self.samples)
        objective = float(penalised - math.log(len(self.nodes)))
        return State(weights, variance, objective, sums[-1], sums[:-1].T, clamping, mixture.across)

    def _solve(self, gram: Array, moments: Array) -> Array:
        gaussians = np.arange(len(gram) - 1)
        gram[gaussians, gaussians] += self.smoothing
        return np.linalg.solve(gram, moments)

    def _penalty(self, weights: Array) -> float:
        return self.smoothing * float(np.vdot(weights[:-1], weights[:-1]))
