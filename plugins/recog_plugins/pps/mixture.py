"""The two parts of a principal surface: bases that map the sphere into feature space, and Gaussians along its image."""

import math
from collections.abc import Iterator
from functools import cached_property

import attrs
import numpy as np

from recog import Array, kernel
from recog.geometry import upright_rotations

TANGENTS = 2
_BLOCK = 1 << 16  # sample-node pairs handled at once: they stay in the cache, and memory does not grow with all pairs
_LEAST_ROWS = 16  # matrix products of fewer are slow
_NEGLIGIBLE = -60.0  # logarithms of weights are held above this, since arithmetic on subnormal numbers is slow
_MODE_EDGE = -(3.0**2) / 2  # the log of a mode's prior three standard deviations out, where the mode ends


@attrs.frozen(eq=False)
class Bases:
    """Gaussians about unit vectors `centres` (L, 3), whose standard deviation is `width`, and a bias."""

    centres: Array
    width: float

    def design(self, directions: Array) -> Array:
        """Each basis at unit vectors (n, 3): (n, L + 1), with the bias last."""
        exponents = np.zeros((len(directions), len(self.centres) + 1))
        exponents[:, :-1] = (directions @ self.centres.T - 1) / self.width**2
        return np.exp(exponents.clip(_NEGLIGIBLE, 0, out=exponents), out=exponents)

    def tangents(self, directions: Array, weights: Array) -> Array:
        """Orthonormal tangents (n, 2, D) of the surface `design(directions) @ weights`."""
        steps = upright_rotations(directions)[:, :TANGENTS].reshape(-1, 3)
        slopes = (steps @ self.centres.T) * self.design(directions)[:, :-1].repeat(TANGENTS, 0)
        tangents = (slopes @ weights[:-1]).reshape(len(directions), TANGENTS, -1)
        return np.linalg.qr(tangents.swapaxes(1, 2))[0].swapaxes(1, 2)


@attrs.frozen(eq=False)
class Mixture:
    """Equally likely Gaussians about `means` (M, D), one for each of `nodes` (M, 3).

    `tangents` is (M, 2, D), or (M, 0, D) at alpha 1, which needs none.
    """

    nodes: Array
    means: Array
    variance: float
    alpha: float
    tangents: Array

    @classmethod
    def on(cls, nodes: Array, design: Array, bases: Bases, weights: Array, variance: float, alpha: float) -> "Mixture":
        """The mixture along a surface. `design` is that of the nodes."""
        tangents = np.empty((len(nodes), 0, weights.shape[1])) if alpha == 1 else bases.tangents(nodes, weights)
        return cls(nodes, design @ weights, variance, alpha, np.ascontiguousarray(tangents))

    @property
    def across(self) -> float:
        """The precision across the surface, times `variance`. Along it, that is 1 / alpha."""
        size = self.means.shape[1]
        return 1.0 if self.alpha == 1 else float((size - TANGENTS) / (size - TANGENTS * self.alpha))

    def scores(self, samples: Array, pull: Array | None = None) -> Iterator[tuple[slice, Array, Array | None]]:
        """For each block of rows: the log densities (n, M), and what clamping added to the squared distances.

        `pull` (N, 3) adds a von Mises-Fisher term for each sample: its direction times its concentration.
        """
        size, precision = self.means.shape[1], self.across / self.variance
        log_scale = size * math.log(precision / (2 * math.pi)) - TANGENTS * math.log(self.alpha * self.across)
        left = np.zeros((len(samples), size + 5))  # the rows that `_right` takes
        centred = np.subtract(samples, self._middle, out=left[:, :size])
        left[:, size] = 1
        left[:, -1] = (log_scale - precision * np.einsum("...i,...i", centred, centred)) / 2
        if pull is not None:
            left[:, -4:-1] = pull
            left[:, -1] -= np.sqrt(np.einsum("...i,...i", pull, pull))
        height = max(_BLOCK // len(self.nodes), _LEAST_ROWS)
        for start in range(0, max(len(samples), 1), height):
            rows = slice(start, start + height)
            scores, clamped = left[rows] @ self._right, None
            if self.alpha != 1:
                clamped = (1 / self.alpha - self.across) * np.square(left[rows, : size + 1] @ self._planes).sum(0)
                scores -= clamped / (2 * self.variance)
            yield rows, scores, clamped

    def mode_means(self, samples: Array, near: Array, within: float, values: Array) -> Array:
        """The mean (n, K) of the nodes' `values` (M, K) by responsibility, under a prior `within` degrees of `near`."""
        precisions = self.across / self.variance, (1 / self.alpha - self.across) / self.variance
        pull = near / math.radians(within) ** 2
        return _mode_means(samples, pull, self._node_columns, self.means, self.tangents, precisions, values)

    @cached_property
    def _node_columns(self) -> Array:
        return np.ascontiguousarray(self.nodes.T)

    @cached_property
    def _middle(self) -> Array:
        """Distances come from products, which are precise only near the origin."""
        return np.asarray(self.means.mean(0))

    @cached_property
    def _right(self) -> Array:
        """A row [sample, 1, pull, the sample's own terms] times this matrix is its log density at each node."""
        means, precision = self.means - self._middle, self.across / self.variance
        squares = np.einsum("...i,...i", means, means)
        return np.vstack([precision * means.T, -precision / 2 * squares, self.nodes.T, np.ones(len(means))])

    @cached_property
    def _planes(self) -> Array:
        """A row [sample, 1] times these (2, D + 1, M) is its offset from each mean, along each tangent."""
        offsets = np.einsum("...ij,...j", self.tangents, self._middle - self.means)[..., None]
        return np.ascontiguousarray(np.concatenate([self.tangents, offsets], 2).transpose(1, 2, 0))


def soften(scores: Array) -> tuple[Array, Array]:
    """Turn log densities (n, M), in place, into weights whose largest is 1. Returns their sums, and the log sums."""
    best = scores.max(1)
    scores -= best[:, None]
    np.exp(scores.clip(_NEGLIGIBLE, 0, out=scores), out=scores)
    totals = scores.sum(1)
    return totals, best + np.log(totals)


@kernel
def _mode_means(
    samples: Array,
    pull: Array,
    nodes: Array,
    means: Array,
    tangents: Array,
    precisions: tuple[float, float],
    values: Array,
) -> Array:
    """Visits only the few `nodes` (3, M) in each mode. `precisions`: across the surface, and the excess along it."""
    result = np.zeros((len(samples), values.shape[1]))
    prior, scores, inside = np.empty(len(means)), np.empty(len(means)), np.empty(len(means), np.int64)
    for row in range(len(samples)):
        x, y, z = pull[row, 0], pull[row, 1], pull[row, 2]
        peak = best = -np.inf
        for node in range(len(means)):
            prior[node] = x * nodes[0, node] + y * nodes[1, node] + z * nodes[2, node]
        for node in range(len(means)):
            if prior[node] > peak:
                peak = prior[node]
        count = 0
        for node in range(len(means)):
            if prior[node] >= peak + _MODE_EDGE:
                square = 0.0
                for k in range(means.shape[1]):
                    square += (samples[row, k] - means[node, k]) ** 2
                square *= precisions[0]
                for tangent in range(tangents.shape[1]):
                    along = 0.0
                    for k in range(means.shape[1]):
                        along += (samples[row, k] - means[node, k]) * tangents[node, tangent, k]
                    square += precisions[1] * along**2
                scores[count], inside[count] = prior[node] - square / 2, node
                best, count = max(best, scores[count]), count + 1
        total = 0.0
        for member in range(count):
            weight = np.exp(scores[member] - best)
            total += weight
            for k in range(values.shape[1]):
                result[row, k] += weight * values[inside[member], k]
        for k in range(values.shape[1]):
            result[row, k] /= total
    return result
