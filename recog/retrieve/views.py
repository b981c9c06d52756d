"""From the index's hits to stored views, laid on the scene."""

from typing import NamedTuple

import numpy as np

from recog.arrays import Array
from recog.geometry.rows import ORIGIN_X, ORIGIN_Y, SCALE, WIDTH, distinct
from recog.geometry.viewport import Viewport
from recog.jit import kernel
from recog.models import ModelSet
from recog.protocols import Hits
from recog.retrieve.moments import roll_peaks, unpack_moments
from recog.retrieve.pruning import Pruner

WHOLE, PARTS = "whole", "parts"  # the two indexes
FRAGMENT_SCALE = 16384  # fragments' frames are stored as 16-bit integers
_SAME_BASIN = 9.0  # degrees: of candidates this close, refinement needs only one


class PlacedViews(NamedTuple):
    """The first fields of `SilhouetteCandidates`."""

    model: Array
    view: Array
    rotation: Array
    gain: Array
    shift: Array


class ViewRetriever:
    """Ranks hits by more than their codes, and keeps the best that differ."""

    def __init__(self, models: ModelSet, pruner: Pruner) -> None:
        self._models, self._pruner = models, pruner
        self._moments, self._frames, self._rotations, self._fragments = map(
            models.column, ("moments", "frames", "rotations", "fragments")
        )

    def whole(self, hits: Hits, moments: Array, viewport: Viewport, most: int) -> PlacedViews:
        """Hits match in magnitudes; the phases rank them, and give the roll. Each has two rolls worth trying."""
        stored = self._moments.read(hits.model), self._moments.starts
        model, view, rolls, squares = _rolled(hits.model.ravel(), hits.group.ravel(), *stored, moments)
        order = squares.argsort(None)[: len(model) if self._pruner.given else min(4 * most, len(model))]
        frames = self._frames.read(model), self._frames.starts
        return self._distinct(*_whole_placements(model, view, rolls, order, *frames), viewport, most)

    def parts(self, hits: Hits, frames: Array, viewport: Viewport, most: int) -> PlacedViews:
        """`frames` are those of the scene's fragments. Of two that match equally, the larger says more."""
        query, rank = np.nonzero(hits.model >= 0)
        order = np.argsort(hits.distance[query, rank] / abs(frames[query, 1]), kind="stable")
        query, rank = query[order], rank[order]
        model = hits.model[query, rank]
        stored = self._fragments.read(model)[self._fragments.starts[model] + hits.group[query, rank]]
        centre, size = (stored[:, 1:] / FRAGMENT_SCALE).view(complex).T
        gain = frames[query, 1] / size
        view, shift = stored[:, 0].astype(np.int64), frames[query, 0] - gain * centre
        return self._distinct(model, view, gain, shift, viewport, most)

    def _distinct(
        self, model: Array, view: Array, gain: Array, shift: Array, viewport: Viewport, most: int
    ) -> PlacedViews:
        rotation, placed = _placed(self._rotations.read(model), self._rotations.starts, model, view, gain, shift)
        order = np.arange(len(model))
        if self._pruner.given:
            order = order[self._pruner.allow(model, placed, viewport, rough=True)]
        kept = distinct(model, placed, order, _SAME_BASIN, most)
        return PlacedViews(model[kept], view[kept], rotation.take(kept, 0), gain[kept], shift[kept])


@kernel
def _rolled(models: Array, views: Array, stored: Array, starts: Array, moments: Array) -> tuple[Array, ...]:
    """The models and views of the hits that were found, and what `roll_peaks` gives for them."""
    found, count = np.empty((3, len(models)), np.int64), 0
    for k in range(len(models)):
        found[0, count], found[1, count], found[2, count] = models[k], views[k], starts[models[k]] + views[k]
        count += models[k] >= 0
    return (found[0, :count], found[1, :count], *roll_peaks(moments, unpack_moments(stored, found[2, :count])))


@kernel
def _whole_placements(
    models: Array, views: Array, rolls: Array, order: Array, frames: Array, starts: Array
) -> tuple[Array, Array, Array, Array]:
    """For the flattened `rolls` (2, n) in `order`: models, views, gains and shifts.

    Those roll the views, and take their centroids to 0 and their radii of gyration to 1.
    """
    model, view = np.empty(len(order), np.int64), np.empty(len(order), np.int64)
    gain, shift = np.empty(len(order), np.complex128), np.empty(len(order), np.complex128)
    for k in range(len(order)):
        rank, hit = divmod(order[k], len(models))
        model[k], view[k], roll, row = models[hit], views[hit], rolls[rank, hit], starts[models[hit]] + views[hit]
        gain[k] = complex(np.cos(roll) / frames[row, 2], np.sin(roll) / frames[row, 2])
        shift[k] = -gain[k] * complex(frames[row, 0], frames[row, 1])
    return model, view, gain, shift


@kernel
def _placed(stored: Array, starts: Array, model: Array, view: Array, gain: Array, shift: Array) -> tuple[Array, Array]:
    """The views' rotations; and the views as rows of `geometry.rows`, only to tell which are alike."""
    rotations, rows = np.empty((len(gain), 3, 3), np.float32), np.zeros((len(gain), WIDTH))
    for k in range(len(gain)):
        for j in range(9):
            rotations[k, j // 3, j % 3] = stored[starts[model[k]] + view[k], j // 3, j % 3]
        scale = np.sqrt(gain[k].real ** 2 + gain[k].imag ** 2)
        for j in range(3):
            column = gain[k] * complex(rotations[k, 0, j] / scale, rotations[k, 1, j] / scale)
            rows[k, j], rows[k, 3 + j], rows[k, 6 + j] = column.real, column.imag, rotations[k, 2, j]
        rows[k, SCALE], rows[k, ORIGIN_X], rows[k, ORIGIN_Y] = scale, shift[k].real, shift[k].imag
    return rotations, rows
