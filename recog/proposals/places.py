"""The region proposals of a canvas, as places where an object may be."""

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np
from scipy.special import expit

from recog.arrays import Array
from recog.pictures.canvas import Canvas
from recog.pictures.colour import chroma_tolerance
from recog.proposals.graph import AREA, BRIGHT, BRIGHT_SQUARED
from recog.proposals.regions import OBJECTNESS, Proposals, region_proposals
from recog.score.appearance import colour_mismatch
from recog.score.clutter import Outlined
from recog.score.networks import shipped_network

f32 = np.float32
_CONSIDERED, _KEPT = 700, 200  # of the likeliest proposals, so many that differ
_PLAIN_ODDS = -1.0  # for what stands out from a plain background
_SURE = 1.0  # log odds beyond which one place is as good as another
_COLOUR_WEIGHT = 6.0  # of a mismatch with a model's colours, against the log odds of objectness
_ALIKE = 0.8  # the most that a piece outside a place belongs to it by its colour


@attrs.frozen(eq=False, slots=False)
class Places:
    """Sets (n, pieces) of 0 and 1, with their log `odds`. `sums` (pieces, 7) are of 1, colours, x, y and x² + y²."""

    sets: Array
    odds: Array
    sums: Array

    def take(self, rows: Array, odds: Array | None = None) -> "Places":
        return Places(self.sets[rows], (self.odds if odds is None else odds)[rows], self.sums)

    @cached_property
    def centres(self) -> Array:
        return self._means[:, 3:5]

    @cached_property
    def sizes(self) -> Array:
        """Radii of gyration, in scene units."""
        return np.asarray(np.sqrt((self._means[:, 5] - (self.centres**2).sum(1)).clip(1e-6)))

    @property
    def weights(self) -> Array:
        """How much each should draw the search. It follows the odds loosely, since a part also points the way."""
        return np.asarray(np.exp(self.odds.clip(-24, _SURE) / 2))

    @cached_property
    def likeness(self) -> Array:
        """How surely each piece (n, pieces) is of the same object as a place: 1 within it, or else by its colour."""
        colours, means = (self.sums[:, 1:4] / self.sums[:, :1]).astype(f32), self._means[:, :3].astype(f32)
        areas = self.sets * self.sums[:, 0].astype(f32)
        variances = (areas @ colours**2 / areas.sum(1, keepdims=True) - means**2).clip(0)
        bright, red, blue = ((colours[:, k] - means[:, k, None]) ** 2 for k in range(3))
        vivid = chroma_tolerance(means[:, 1:2], means[:, 2:]) ** 2 + 3 * variances[:, 1:].sum(1, keepdims=True)
        apart = bright / (0.09 + 6 * variances[:, :1]) + (red + blue) / vivid
        return np.asarray(np.maximum(self.sets, _ALIKE / (1 + apart**2)), f32)

    def coloured_like(self, colours: Array, is_grey: bool) -> "Places":
        """The likeliest for a model with these mean colours (n, 3). Exposures differ, so brightness counts little."""
        seen = self._means.T[:3, :, None].astype(f32)
        mismatch = np.log1p((seen[0] - colours[:, 0]) ** 2)
        if not is_grey:
            mismatch += colour_mismatch(seen[1] + 1j * seen[2], colours[:, 1] + 1j * colours[:, 2])
        odds = (self.odds - _COLOUR_WEIGHT * mismatch.min(1)) / 2
        return self.take(np.argsort(-odds)[:_KEPT], odds - odds.max())

    def beside(self, sets: Array, odds: float) -> "Places":
        return Places(
            np.concatenate([self.sets, sets], dtype=f32), np.r_[self.odds, np.full(len(sets), odds)], self.sums
        )

    def without(self, taken: Array) -> "Places":
        """Those that keep most of their area once these shares (pieces,) are taken."""
        areas = self.sums[:, 0].astype(f32)
        return self.take(np.flatnonzero(self.sets @ (taken * areas).astype(f32) < 0.5 * (self.sets @ areas)))

    @cached_property
    def _means(self) -> Array:
        sums = self.sets @ self.sums.astype(f32)
        return np.asarray(sums[:, 1:] / sums[:, :1], float)


@attrs.frozen(eq=False, slots=False)
class Survey:
    """All the places of a canvas, and the `likeliest` that differ, best first."""

    canvas: Canvas
    proposals: Proposals
    every: Places
    likeliest: Places

    @classmethod
    def of(cls, canvas: Canvas, plain: Sequence[Array] = ()) -> "Survey":
        """`plain` are masks (h, w) of what stands out from a plain background."""
        proposals = region_proposals(canvas.rgb)
        odds, regions = shipped_network(OBJECTNESS)(proposals.features), proposals.graph.regions
        height, width = proposals.pieces.shape
        x, y = ((np.indices((height, width), f32)[::-1] + 0.5) / canvas.resolution).reshape(2, -1) + canvas.corner[
            :, None
        ]
        moments = [np.bincount(proposals.pieces.ravel(), each) for each in (x, y, x * x + y * y)]
        sums = np.column_stack([regions[:, AREA], regions[:, BRIGHT:BRIGHT_SQUARED], *moments])
        found = [each for mask in plain if (each := _shares(proposals, mask) > 0.5).any()]
        if found or not len(odds):  # a picture of one colour is its only place
            extra = np.array(found or [np.ones(len(sums), bool)])
            proposals = proposals._replace(members=np.concatenate([proposals.members, extra]))
            odds = np.concatenate([odds, np.full(len(extra), _PLAIN_ODDS if found else -9, f32)])
        every = Places(proposals.members.astype(f32), odds, sums)
        return cls(
            canvas, proposals, every, every.take(np.array(proposals.distinct(np.argsort(-odds)[:_CONSIDERED], _KEPT)))
        )

    def shares(self, mask: Array) -> Array:
        """Of each piece, the share that lies in a mask (h, w)."""
        return _shares(self.proposals, mask)

    @property
    def foreground(self) -> Array:
        """For each pixel (h, w), how likely the best place that holds it is an object."""
        chances = expit(self.likeliest.odds + 1)[:, None]
        return np.asarray((self.likeliest.sets * chances).max(0)[self.proposals.pieces], f32)

    @cached_property
    def outlined(self) -> Outlined:
        places, (x, y) = self.likeliest, self.canvas.corner.tolist()
        areas = places.sets @ places.sums[:, 0].astype(f32)
        pieces, members = np.ascontiguousarray(self.proposals.pieces, np.int32), np.ascontiguousarray(places.sets.T)
        return Outlined(pieces, (x, y), self.canvas.resolution, members, areas, places.odds.astype(f32))


def _shares(proposals: Proposals, mask: Array) -> Array:
    areas = proposals.graph.regions[:, AREA]
    return np.asarray(np.bincount(proposals.pieces[mask], minlength=len(areas)) / areas)
