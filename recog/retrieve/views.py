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
        found = hits.model >= 0
        model, view = hits.model[found], hits.group[found]
        rows = self._moments.starts[model] + view
        angles, squares = roll_peaks(moments, unpack_moments(self._moments.read(model), rows))
        order = squares.ravel().argsort()[: len(rows) if self._pruner.given else min(4 * most, len(rows))]
        which = order >> 1
        model, rows = model[which], rows[which]
        gain, shift = _whole_placements(self._frames.read(model), rows, angles.ravel()[order])
        return self._distinct(model, view[which], gain, shift, viewport, most)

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
        rotation = self._rotations.read(model)[self._rotations.starts[model] + view]
        placed, order = _placed(rotation, gain, shift), np.arange(len(model))
        if self._pruner.given:
            order = order[self._pruner.allow(model, placed, viewport, rough=True)]
        kept = distinct(model, placed, order, _SAME_BASIN, most)
        return PlacedViews(model[kept], view[kept], rotation[kept], gain[kept], shift[kept])


@kernel
def _whole_placements(frames: Array, rows: Array, rolls: Array) -> tuple[Array, Array]:
    """The gains and shifts that roll views, and take their centroids to 0 and their radii of gyration to 1."""
    gain, shift = np.empty(len(rows), np.complex128), np.empty(len(rows), np.complex128)
    for k in range(len(rows)):
        x, y, radius = frames[rows[k], 0], frames[rows[k], 1], frames[rows[k], 2]
        gain[k] = complex(np.cos(rolls[k]) / radius, np.sin(rolls[k]) / radius)
        shift[k] = -gain[k] * complex(x, y)
    return gain, shift


@kernel
def _placed(rotations: Array, gain: Array, shift: Array) -> Array:
    """Views as rows of `geometry.rows`, only to tell which are alike."""
    rows = np.zeros((len(gain), WIDTH))
    for k in range(len(gain)):
        scale = np.sqrt(gain[k].real ** 2 + gain[k].imag ** 2)
        for j in range(3):
            column = gain[k] * complex(rotations[k, 0, j] / scale, rotations[k, 1, j] / scale)
            rows[k, j], rows[k, 3 + j], rows[k, 6 + j] = column.real, column.imag, rotations[k, 2, j]
        rows[k, SCALE], rows[k, ORIGIN_X], rows[k, ORIGIN_Y] = scale, shift[k].real, shift[k].imag
    return rows
