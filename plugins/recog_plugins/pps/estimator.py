"""The `pps` estimator: poses between a model's stored views, read from a principal surface through their moments."""

import math
from collections.abc import Mapping
from typing import TypeAlias
from weakref import WeakKeyDictionary

import attrs
import numpy as np
from attrs.validators import ge, gt, le, lt

from recog import Array, Estimator, Hypotheses, Model, ModelSet
from recog.silhouettes import REPETITIONS, SilhouetteCandidates, view_moments
from recog_plugins.pps.mixture import Mixture
from recog_plugins.pps.surface import SphericalPPS

_MOST_BASES = 2000  # more than a model has views
_SAMPLED_VIEWS = 100  # enough to tell how far apart the views are
_SAME_VIEW = math.cos(math.radians(0.5))
_WIDEST_MODE = 15.0  # degrees: views much further apart say nothing about what lies between them
_ANCHOR = 1 / 3  # of the views' spacing, so that EM leaves each node at its pose
# Gaussians this wide, as a share of the step between neighbouring nodes' images, overlap enough for the projection to
# move evenly from node to node. With the fitted noise alone, it would jump.
_OVERLAP = 0.5
_DIRECTION, _CENTROID, _LOG_RADIUS = slice(0, 3), slice(3, 6), 6  # columns of a layer's geometry


@attrs.frozen(eq=False)
class _Layer:
    """A model's views from one distance, as the nodes of one surface.

    Attributes:
        within: The standard deviation of a mode, in degrees.
        misfit: What the surface gives at each node, less that view's own features. The surface is smoother than the
            views; added to a scene's features, this cancels its error near the node.
        geometry: For each node: its direction, the view's centroid as a point in space, and the log of its radius.
    """

    mixture: Mixture
    within: float
    misfit: Array
    geometry: Array


_Atlas: TypeAlias = dict[int, tuple[_Layer, int]]  # the layer and node of each of a model's views
_atlases: WeakKeyDictionary[Model, dict["PPS", _Atlas]] = WeakKeyDictionary()


@attrs.frozen
class PPS(Estimator[SilhouetteCandidates]):
    """Moves each candidate's view to the probabilistic projection of the scene's Zernike magnitudes, within its mode.

    The roll is the candidate's, from the moments' phases. A fragment's view stays, since a whole outline's moments
    say nothing about it. The options are those of `SphericalPPS.fit`.
    """

    name = "pps"
    serves = "silhouettes"

    alpha: float = attrs.field(default=1.0, converter=float, validator=[gt(0), lt(len(REPETITIONS) / 2)])
    bases: int = attrs.field(default=82, validator=[ge(1), le(_MOST_BASES)])
    iterations: int = attrs.field(default=1, validator=ge(0))

    def learn(self, model: Model) -> Mapping[str, Array]:
        features, learned = np.abs(view_moments(model)), {}
        for layer, views in enumerate(_layer_views(model)):
            nodes = _directions(model)[views]
            some, neighbours, spacing = _neighbours(nodes)
            within = min(spacing, _WIDEST_MODE)
            surface = SphericalPPS.fit(features[views], nodes, anchor=_ANCHOR * within, **attrs.asdict(self))
            step = np.square(surface(nodes[some]) - surface(nodes[neighbours])).sum(1).mean()
            learned[f"weights{layer}"] = surface.weights.astype(np.float32)
            learned[f"centres{layer}"] = surface.centres.astype(np.float32)
            learned[f"scales{layer}"] = np.array([surface.width, surface.variance + _OVERLAP**2 * step, within])
        return learned

    def estimate(self, candidates: SilhouetteCandidates) -> Hypotheses:
        rotation, gain, shift = candidates.rotation, candidates.gain, candidates.shift
        axes = rotation[:, 0] + 1j * rotation[:, 1]
        if candidates.whole:
            before, after = self._projections(candidates)
            centroid = gain * (axes * before[:, _CENTROID]).sum(1) + shift
            axes = _carried(axes, before[:, _DIRECTION], after[:, _DIRECTION])
            gain = gain * np.exp(before[:, _LOG_RADIUS] - after[:, _LOG_RADIUS])
            shift = centroid - gain * (axes * after[:, _CENTROID]).sum(1)
        rows = np.column_stack([gain[:, None] * axes, shift])
        return Hypotheses(np.arange(len(candidates)), np.stack([rows.real, rows.imag], 1))

    def _projections(self, candidates: SilhouetteCandidates) -> tuple[Array, Array]:
        """Each candidate's geometry (see `_Layer`): at its view, and averaged by the nodes' responsibilities."""
        features = np.abs(candidates.moments)
        models, views = candidates.model.tolist(), candidates.view.tolist()
        atlases = {model: self._atlas(candidates.models, model) for model in set(models)}
        groups: dict[_Layer, list[tuple[int, int]]] = {}
        for row, (model, view) in enumerate(zip(models, views, strict=True)):
            layer, node = atlases[model][view]
            groups.setdefault(layer, []).append((row, node))
        before, after = np.empty((2, len(candidates), _LOG_RADIUS + 1))
        for layer, members in groups.items():
            rows, nodes = np.array(members).T
            before[rows] = geometry = layer.geometry[nodes]
            samples = features + layer.misfit[nodes]
            after[rows] = layer.mixture.mode_means(samples, geometry[:, _DIRECTION], layer.within, layer.geometry)
        return before, after

    def _atlas(self, models: ModelSet, number: int) -> _Atlas:
        known = _atlases.setdefault(models[number], {})
        if self not in known:
            known[self] = _unpack(models[number], models.learned(self, number), self.alpha)
        return known[self]


def _unpack(model: Model, learned: Mapping[str, Array], alpha: float) -> _Atlas:
    frames, features = model.arrays["frames"], np.abs(view_moments(model))
    centroids = np.einsum("...i,...ij", frames[:, :2], model.arrays["rotations"][:, :2])
    geometry = np.column_stack([_directions(model), centroids, np.log(frames[:, 2])])
    atlas: _Atlas = {}
    for layer, views in enumerate(_layer_views(model)):
        width, variance, within = learned[f"scales{layer}"].tolist()
        centres, weights = (learned[f"{name}{layer}"].astype(float) for name in ("centres", "weights"))
        surface = SphericalPPS(geometry[views, _DIRECTION], centres, width, weights, variance, alpha)
        misfit = (surface.means - features[views]).astype(np.float32)
        unpacked = _Layer(surface.mixture, within, misfit, geometry[views])
        atlas |= {view: (unpacked, node) for node, view in enumerate(views.tolist())}
    return atlas


def _layer_views(model: Model) -> list[Array]:
    nearness = model.arrays["nearness"]
    return [np.flatnonzero(nearness == level) for level in np.unique(nearness)]


def _directions(model: Model) -> Array:
    return np.asarray(-model.arrays["rotations"][:, 2], float)


def _neighbours(directions: Array) -> tuple[Array, Array, float]:
    """Some views, the nearest other view to each, and the usual angle between such a pair, in degrees."""
    some = np.arange(0, len(directions), math.ceil(len(directions) / _SAMPLED_VIEWS))
    cosines = directions[some] @ directions.T
    cosines[cosines > _SAME_VIEW] = -1
    return some, cosines.argmax(1), math.degrees(math.acos(max(np.median(cosines.max(1)), -1)))


def _carried(axes: Array, start: Array, toward: Array) -> Array:
    """Picture axes x + iy (n, 3) of cameras along unit vectors `start`, tipped the shortest way to `toward`."""
    end = toward / np.linalg.norm(toward, axis=1, keepdims=True)
    lean = (axes * end).sum(1) / (1 + np.einsum("...i,...i", start, end))
    return np.asarray(axes - lean[:, None] * (start + end))
