"""The `slnn` estimator: Bebis, Georgiopoulos and Bhatia's single-layer network for each aspect."""

from collections.abc import Iterable, Mapping, Sequence

import attrs
import numpy as np
from attrs import validators

import recog
from recog import Array
from recog.points import (
    PointCandidates,
    aspect_points,
    homogeneous,
    preconditioner,
    principal_components,
    training_views,
    unit_square,
)

_INITIAL_WEIGHT = 0.1  # weights start at random, within this much of zero
_DAMPING = 1e-4  # keeps at zero the parameters that the points in sight do not fix


@attrs.frozen(eq=False)
class Network:
    """Takes one coordinate of a view in the unit square to its parameters: `view @ weights + bias`.

    `error` is the sum of squared errors on the training views, after so many `epochs`.
    """

    weights: Array
    bias: Array
    epochs: int
    error: float


@attrs.frozen(kw_only=True)
class Slnn(recog.Estimator[PointCandidates]):
    """A linear network for each aspect, trained on sampled views by gradient descent with momentum.

    Attributes:
        rate, momentum: Of the descent.
        tolerance: Training stops once the sum of squared errors is less.
        epochs: It also stops after so many steps.
        views: The fewest training views. There are more, if the eigenvalues of their covariance ask for more.
        pca: Whether the inputs are a view's principal components. Without, weights that training never touches keep
            their random start, and pass on noise.
    """

    name = "slnn"
    serves = "points"

    rate: float = attrs.field(default=0.2, validator=[validators.gt(0), validators.lt(2)])
    momentum: float = attrs.field(default=0.4, validator=[validators.ge(0), validators.lt(1)])
    tolerance: float = attrs.field(default=1e-4, validator=validators.gt(0))
    epochs: int = attrs.field(default=2000, validator=validators.ge(1))
    views: int = attrs.field(default=400, validator=validators.ge(1))
    pca: bool = True

    def learn(self, model: recog.Model) -> Mapping[str, Array]:
        bases = [homogeneous(points) for points in aspect_points(model)]
        conditioners = np.array([preconditioner(basis) for basis in bases])
        bases = [basis @ conditioner for basis, conditioner in zip(bases, conditioners, strict=True)]
        networks = self.train([training_views(basis, self.views) for basis in bases])
        return {
            "conditioners": conditioners,
            "starts": np.cumsum([0, *map(len, bases[:-1])]),
            "weights": np.concatenate([network.weights for network in networks]),
            "biases": np.array([network.bias for network in networks]),
            "responses": np.array([network.weights.T @ basis for network, basis in zip(networks, bases, strict=True)]),
        }

    def train(self, lessons: Sequence[tuple[Array, Array]]) -> list[Network]:
        """A network for each pair of parameters (n, 4) and the views (n, points) that they give, all at once."""
        encoders = [self._encoder(views) for _, views in lessons]
        counts = np.array([len(views) for _, views in lessons])
        inputs = np.zeros((len(lessons), counts.max(), 1 + max(encoder.shape[1] for encoder in encoders)))
        targets = np.zeros((*inputs.shape[:2], 4))
        for row, ((parameters, views), encoder) in enumerate(zip(lessons, encoders, strict=True)):
            inputs[row, : len(views), : 1 + encoder.shape[1]] = np.c_[
                np.ones(len(views)), (views - views.mean(0)) @ encoder
            ]
            targets[row, : len(views)] = parameters
        start = np.random.default_rng(0).uniform(-_INITIAL_WEIGHT, _INITIAL_WEIGHT, (inputs.shape[2], 4))
        transposed = inputs.swapaxes(1, 2)
        weights = start * (abs(transposed) @ abs(targets) > 0)  # none for padding, or for the depth of a plane
        step, epochs = np.zeros_like(weights), np.zeros(len(lessons), int)
        while True:
            misses = inputs @ weights - targets
            errors = (misses**2).sum((1, 2))
            learning = (errors >= self.tolerance) & (epochs < self.epochs)
            if not learning.any():
                break
            step = self.momentum * step - self.rate * transposed @ misses / counts[:, None, None]
            weights[learning] += step[learning]
            epochs += learning
        networks = []
        for row, ((_, views), encoder) in enumerate(zip(lessons, encoders, strict=True)):
            folded = encoder @ weights[row, 1 : 1 + encoder.shape[1]]
            networks.append(Network(folded, weights[row, 0] - views.mean(0) @ folded, int(epochs[row]), errors[row]))
        return networks

    def _encoder(self, views: Array) -> Array:
        """From a centred view to the inputs. No direction has a variance over 1, so any rate under 2 converges."""
        variances, axes = principal_components(views)
        return np.asarray(axes.T / np.sqrt(variances) if self.pca else np.eye(views.shape[1]) / np.sqrt(variances[0]))

    def estimate(self, candidates: PointCandidates) -> recog.Hypotheses:
        """The network, trained on x, gets x and then y. Its own prediction stands in for each point that is not in the
        candidate, so its output c solves c = W_seen p + W_hidden P_hidden c + bias."""
        count, used = len(candidates), candidates.used
        weights, conditioners = np.empty((*used.shape, 4)), np.empty((count, 4, 4))
        biases, responses = np.empty((count, 4)), np.empty((count, 4, 4))
        for row, (model, aspect) in enumerate(zip(candidates.model.tolist(), candidates.aspect.tolist(), strict=True)):
            learned = candidates.models.learned(self, model)
            weights[row] = learned["weights"][learned["starts"][aspect] + candidates.point[row]]
            conditioners[row], biases[row] = learned["conditioners"][aspect], learned["biases"][aspect]
            responses[row] = learned["responses"][aspect]
        seen = (weights * used[..., None]).swapaxes(1, 2)
        hidden = responses - seen @ homogeneous(candidates.model_points) @ conditioners
        corner, side = unit_square(candidates.scene_points, used)
        outputs = seen @ ((candidates.scene_points - corner) / side) + biases[..., None]
        parameters = side * np.linalg.solve(np.eye(4) - (1 - _DAMPING) * hidden, outputs)
        parameters[:, 3:] += corner
        return recog.Hypotheses(np.arange(count), (conditioners @ parameters).swapaxes(1, 2))


@recog.hookimpl
def recog_estimators() -> Iterable[type[Slnn]]:
    return [Slnn]
