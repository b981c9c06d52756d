"""The likeliest regions of several hierarchies, as masks."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from recog.arrays import Array
from recog.proposals.features import REGION_FEATURES, region_features
from recog.proposals.graph import AREA, BOX, Graph
from recog.proposals.hierarchy import Level, levels
from recog.proposals.superpixels import superpixels
from recog.scene import Region
from recog.score.networks import Network, shipped_network

MERGING, OBJECTNESS = "merging", "objectness"  # the networks' names
_PIECES, _PIECE_AREA = 1200, 100  # every hierarchy starts from at most so many pieces, of at least so many pixels
_HIERARCHIES, _NOISE = 6, 1.0  # the first has no noise; the others, this much in log odds
_LEAST_AREA = 120  # pixels
_SAME = 0.85  # intersection over union


class Proposals(NamedTuple):
    """Sets of pieces of a picture.

    Attributes:
        pieces: Each pixel's piece (h, w).
        graph: Of the pieces.
        members: Which pieces (n, pieces) each set holds.
        features: `REGION_FEATURES` (n, features).
    """

    pieces: Array
    graph: Graph
    members: Array
    features: Array

    def region(self, members: Array) -> Region:
        """The pixels of some pieces (pieces,)."""
        left, top, right, bottom = abs(self.graph.regions[members, BOX:].min(0)).astype(int).tolist()
        return Region(members[self.pieces[top : bottom + 1, left : right + 1]], left, top, single=True, rough=True)

    def distinct(self, order: Array, most: int) -> list[int]:
        """The first `most` sets in `order`, passing over any that is much the same as an earlier one."""
        order = order[: 8 * most]
        sets = self.members[order].astype(np.float32)
        shared = (sets * self.graph.regions[:, AREA].astype(np.float32)) @ sets.T
        alike = shared > _SAME * (shared.diagonal() + shared.diagonal()[:, None] - shared)
        kept: list[int] = []
        passed = np.zeros(len(order), bool)
        for k in range(len(order)):
            if not passed[k] and len(kept) < most:
                kept.append(int(order[k]))
                passed |= alike[k]
        return kept


def region_proposals(rgb: Array, merging: Network | None = None) -> Proposals:
    """The same picture always gives the same ones."""
    pixels, judge = superpixels(rgb), merging or shipped_network(MERGING)
    graph, members = Graph.of(pixels), np.zeros(pixels.total, int)
    for level in levels(graph, judge):
        graph, members = level.graph, level.members
        if len(graph.regions) <= min(_PIECES, pixels.labels.size / _PIECE_AREA):
            break
    rng = np.random.default_rng(0)
    found = [
        each
        for k in range(_HIERARCHIES)
        for level in levels(graph, judge, rng, _NOISE * (k > 0))
        for each in _new(level)
    ]
    if not found:
        return Proposals(
            members[pixels.labels],
            graph,
            np.empty((0, len(graph.regions)), bool),
            np.empty((0, len(REGION_FEATURES)), np.float32),
        )
    sets, features = map(np.concatenate, zip(*found, strict=True))
    return Proposals(members.astype(np.int32)[pixels.labels], graph, sets, features)


def _new(level: Level) -> Iterator[tuple[Array, Array]]:
    if len(new := np.flatnonzero(level.is_new & (level.graph.regions[:, AREA] >= _LEAST_AREA))):
        yield (
            level.members == new[:, None],
            region_features(level.graph, level.traits, level.chances, level.merged)[new],
        )
