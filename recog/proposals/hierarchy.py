"""Agglomerative merging of superpixels: each round joins the regions that are likeliest to be one object."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.jit import kernel
from recog.proposals.features import border_features, region_traits
from recog.proposals.graph import Graph

_MANY, _FEW = 1500, 150  # regions
_SHARES = 0.55, 0.3, 0.15  # of the regions, merged in a round: among many, between, and among few


class Level(NamedTuple):
    """One stage of merging.

    Attributes:
        members: The region (s,) that each of the first level's belongs to.
        traits, features: Of its regions and of its borders, as `proposals.features` gives them.
        chances: That each border parts two objects.
        merged: For each region, the highest such chance among the borders that were merged to make it.
        is_new: For each region, whether the last round made it.
    """

    graph: Graph
    members: Array
    traits: Array
    features: Array
    chances: Array
    merged: Array
    is_new: Array


def levels(
    graph: Graph, judge: Callable[[Array], Array], rng: Generator | None = None, noise: float = 0.0
) -> Iterator[Level]:
    """Until one region is left. `judge` gives the log odds that borders part two objects, from their features.

    With an `rng`, those are blurred by so much `noise`, which gives another hierarchy.
    """
    count = len(graph.regions)
    members, merged, is_new = np.arange(count), np.zeros(count, np.float32), np.ones(count, bool)
    while len(graph.pairs):
        traits, perimeters = region_traits(graph)
        features = border_features(graph, traits, perimeters)
        log_odds = judge(features)
        chances = 1 / (1 + np.exp(-log_odds.clip(-30, 30)))
        yield Level(graph, members, traits, features, chances, merged, is_new)
        if rng is not None:
            log_odds = log_odds + noise * rng.standard_normal(len(log_odds))
        most = int(_SHARES[int(count < _MANY) + int(count < _FEW)] * count) + 1
        groups, merged, is_new = _grouped(graph.pairs, log_odds.argsort(), chances, traits[:, 0].copy(), merged, most)
        count = len(merged)
        graph, members = graph.merged(groups, count), groups[members]


@kernel
def _grouped(
    pairs: Array, order: Array, chances: Array, sizes: Array, merged: Array, most: int
) -> tuple[Array, Array, Array]:
    """Each region's group, and the groups' `merged` and `is_new`.

    Along the borders in `order`, up to `most` regions join a larger neighbour. A region has one chance, at its best
    border, and one that has moved or been joined stays as it is: so no decision rests on outdated features.
    """
    count = len(sizes)
    target, tried, joined, worst = np.arange(count), np.zeros(count, np.bool_), np.zeros(count, np.bool_), merged.copy()
    for k in order:
        a, b = pairs[k, 0], pairs[k, 1]
        if sizes[a] > sizes[b]:
            a, b = b, a
        if not tried[a]:
            tried[a], most = True, most - 1
            if not joined[a] and target[b] == b:
                target[a], joined[b], worst[b] = b, True, max(worst[b], worst[a], chances[k])
            if most == 0:
                break
    groups, total = np.empty(count, np.int64), 0
    for region in range(count):
        if target[region] == region:
            groups[region], worst[total], joined[total] = total, worst[region], joined[region]
            total += 1
    for region in range(count):
        groups[region] = groups[target[region]]
    return groups, worst[:total], joined[:total]
