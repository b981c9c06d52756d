"""Points in no order: ask the index about ever less promising groups, leaving out what has been explained."""

import math
from collections.abc import Callable, Iterator
from itertools import count

import attrs
import numpy as np
from scipy.spatial import KDTree

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.protocols import Hits
from recog.retrieve.point_aspects import Aspects
from recog.retrieve.point_correspondences import Correspondences, PointQuery, ScenePoints
from recog.retrieve.point_groups import LINEAR, RIGID, SPACING_RANKS, Grouping, encode, random_keys, scene_groups
from recog.retrieve.point_screening import PROBES, screen

MAX_SCENE_POINTS = 10_000
_NEAR = 48  # scene points about a group, among which its probes are looked for
_CLUTTER = 1.2  # the spacing of an object's own points, over that in a scene: some are missing, more are strays
_CLUMP_RANK, _CLUMP = 4, 3.0  # a clump is so many times denser, out to the second, third or fourth neighbour
_FIRST_ROUND, _LARGEST_ROUND = 100, 800  # codes; each round is twice the last
_CANDIDATES = 16  # in a round
_FAIR_ODDS = 13.0  # hits that screen worse are nearly all false; a round still gives its best
_NEIGHBOURS = (8, 256)  # the least and most for each code
_NEIGHBOURS_HALVE = 12  # after so many codes for each point, since later groups are worth less
_CODES_UNCROWDED = 10  # for each point, in a scene with as many points as the model
_LEAST_WORTH = 0.25  # a search that needs few codes needs few neighbours, down to this share
_HITS_A_CELL = 16  # for each cell of the index that is visited
_STALE = 0.85  # groups are drawn anew once less than this share of their points is unexplained

# How the chance that a group finds its object falls with its rank, its size for its surroundings, and their spacing.
# Fitted on generated scenes. The last is bounded, or a dense object would starve a sparse one.
_RANK_COST, _SIZE_COST, _SPACING_COST, _MOST_SPACING = 1.6, 1.3, 2.7, 0.25


@attrs.frozen
class _Effort:
    """The `least` and `most` codes for each scene point, and the first ones' `hits` for each million codes stored."""

    least: int
    most: int
    hits: int


_EFFORTS = {RIGID: _Effort(least=110, most=110, hits=8), LINEAR: _Effort(least=56, most=200, hits=20)}


class _Cloud:
    """Distinct points (n, 2) in order of x, which have `rows` in the user's list, and their neighbours."""

    def __init__(self, points: Array, rows: Array, camera: Camera | None) -> None:
        self.rows, self.places = rows, _conformal(points, camera)
        flat = self.places.view(float).reshape(-1, 2)
        distance, self.near = KDTree(flat).query(flat, min(_NEAR, len(points)))
        ranks = np.minimum(SPACING_RANKS, len(points) - 1)
        self.spacing = np.sqrt(np.pi * (distance[:, ranks] ** 2).sum(1) / ranks.sum())
        # Points that come in clumps or lines match by chance far more often than their wider spacing suggests.
        clump = (_CLUMP * np.pi * distance[:, 1 : _CLUMP_RANK + 1] ** 2 / np.arange(1, _CLUMP_RANK + 1))[:, 1:].min(1)
        density = -np.log(np.minimum(self.spacing**2, clump))
        self.scene = ScenePoints(np.c_[points, density], rows, None, "unordered")

    def groups(self, grouping: Grouping, rank: int, keys: Array) -> tuple[Array, Array]:
        """Groups (n, k) within so many neighbours, the most promising first, and their keys."""
        groups, ranks, sums = scene_groups(self.near[:, : rank + 1], grouping.size, keys[self.rows])
        spacing = np.log(self.spacing)
        centre, wide = (sum(each[member] for member in groups.T) / grouping.size for each in (self.places, spacing))
        size = np.log(sum(abs(self.places[member] - centre) ** 2 for member in groups.T)) / 2
        sparse = np.clip(wide - np.median(spacing), -_MOST_SPACING, _MOST_SPACING)
        order = np.argsort(_RANK_COST * np.log(ranks) + _SIZE_COST * (size - wide) + _SPACING_COST * sparse)
        return groups[order], sums[order]


class UnorderedSearch:
    """Draws the queries for one list of points. `allowed` marks the aspects wanted."""

    def __init__(self, aspects: Aspects, allowed: Array, points: Array, camera: Camera | None) -> None:
        self._distinct = _distinct_rows(points)
        self._aspects, self._allowed, self._points, self._camera = aspects, allowed, points, camera
        models = np.unique(aspects.model[allowed])
        self._stored = {each: np.diff(aspects.models.column(each.index).starts)[models].sum() for each in _EFFORTS}
        self._asked: dict[Grouping, list[Array]] = {each: [] for each in _EFFORTS}
        self._taken = np.zeros(len(points), bool)

    def queries(self, explained: Callable[[], Array]) -> Iterator[PointQuery]:
        """Each index in turn. `explained` gives the rows of the points that detections account for so far."""
        free = self._distinct
        streams = self._streams(free)
        while streams:
            if query := next(streams[0], None):
                yield query
                self._taken[explained()] = True
            streams = streams[1:] + streams[:1] if query else streams[1:]
            if np.count_nonzero(~self._taken[free]) < _STALE * len(free):
                free = free[~self._taken[free]]
                streams = self._streams(free)

    def _streams(self, rows: Array) -> list[Iterator[PointQuery]]:
        groupings = [each for each, stored in self._stored.items() if stored and len(rows) >= each.size]
        cloud = _Cloud(self._points[rows], rows, self._camera) if groupings else None
        return [self._stream(cloud, each) for each in groupings] if cloud else []

    def _stream(self, cloud: _Cloud, grouping: Grouping) -> Iterator[PointQuery]:
        """Queries about the cloud's groups, save for those that were asked before or whose points are taken.

        The chance that a group is all one object's falls with a power of the points that there are for each of the
        model's. Once an object is found, another is worth only the effort that this calls for.
        """
        effort, asked, again = _EFFORTS[grouping], self._asked[grouping], self._taken.any()
        landmarks = self._aspects.landmarks[self._allowed]
        crowding = len(cloud.rows) / landmarks[landmarks >= grouping.size].min()
        each = np.clip(_CODES_UNCROWDED * crowding**grouping.size, 1 if again else effort.least, effort.most)
        rank = next(rank for rank in count(grouping.size) if math.comb(rank, grouping.size - 1) > 2 * each)
        groups, keys = cloud.groups(grouping, rank, random_keys(len(self._points)))
        keys = keys[: int(each * len(cloud.rows))]
        waiting = np.flatnonzero(~np.isin(keys, np.concatenate(asked))) if asked else np.arange(len(keys))
        size = _LARGEST_ROUND if again else _FIRST_ROUND
        while len(waiting):
            chosen, waiting, size = waiting[:size], waiting[size:], min(2 * size, _LARGEST_ROUND)
            chosen = chosen[~self._taken[cloud.rows[groups[chosen]]].any(1)]
            if len(chosen):
                asked.append(keys[chosen])
                worth = 1 / (1 + chosen.mean() / len(cloud.rows) / _NEIGHBOURS_HALVE)
                yield self._query(cloud, grouping, groups[chosen], min(worth, each / effort.least + _LEAST_WORTH))

    def _query(self, cloud: _Cloud, grouping: Grouping, groups: Array, worth: float) -> PointQuery:
        neighbours = int(np.clip(_EFFORTS[grouping].hits * worth * self._stored[grouping] / 1e6, *_NEIGHBOURS))
        codes, order, _ = encode(cloud.places[groups], _CLUTTER * cloud.spacing[groups], grouping.stretches)
        return _GroupQuery(
            index=grouping.index,
            codes=codes,
            neighbours=neighbours,
            probes=2 + neighbours // _HITS_A_CELL,
            aspects=self._aspects,
            allowed=self._allowed,
            cloud=cloud,
            grouping=grouping,
            anchors=groups[:, 0].copy(),
            groups=np.take_along_axis(groups, order, 1),
        )


def unordered_points(points: Array, camera: Camera | None) -> ScenePoints | None:
    """A whole list, for matching without a search; None if it has too few distinct points to tell their spacing."""
    rows = _distinct_rows(points)
    return _Cloud(points[rows], rows, camera).scene if len(rows) > _CLUMP_RANK else None


def _distinct_rows(points: Array) -> Array:
    """In order of x."""
    if len(points) > MAX_SCENE_POINTS:
        raise InputError(f"{len(points):,} points are over the limit of {MAX_SCENE_POINTS:,} for points without names")
    return np.unique(points @ (1, 1j), return_index=True)[1]


def _conformal(points: Array, camera: Camera | None) -> Array:
    """x + iy. With a camera, its stereographic picture, in which a small object keeps its shape off the axis."""
    if camera is None:
        return np.asarray(points @ (1, 1j))
    rays = camera.normalise(points) @ (1, 1j)
    return np.asarray(math.sqrt(camera.fx * camera.fy) * 2 * rays / (1 + np.sqrt(1 + abs(rays) ** 2)))


@attrs.frozen(eq=False, kw_only=True)
class _GroupQuery(PointQuery):
    """A code for each of the cloud's `groups`, whose points are in the code's order and lie about its anchor."""

    aspects: Aspects
    allowed: Array
    cloud: _Cloud
    grouping: Grouping
    anchors: Array
    groups: Array

    def correspondences(self, hits: Hits) -> Correspondences:
        """The best hits, each with its group's pairs and the probes that fell on a scene point."""
        aspects, cloud, anchors, groups = self.aspects, self.cloud, self.anchors, self.groups
        column = aspects.models.column(self.grouping.index)
        stored = column.read(np.flatnonzero(np.bincount(hits.model.ravel() + 1)[1:]))
        probes = aspects.models.column("probes").read()
        members = stored.take(column.starts[hits.model] + hits.group, 0, mode="clip")
        offsets = np.where(hits.model < 0, -1, aspects.offsets[hits.model])
        odds, places = np.full(offsets.shape, -np.inf), np.full((len(groups), PROBES), np.nan, complex)
        scene, queries = (cloud.places, cloud.near, cloud.spacing), (anchors, groups, self.grouping.stretches)
        screen(*scene, *queries, members, offsets, aspects.points, aspects.probes, odds, places)
        best = odds.max(1)
        chosen = np.argsort(-best, kind="stable")[: np.clip((best > _FAIR_ODDS).sum(), 1, _CANDIDATES)]
        chosen = chosen[best[chosen] > -np.inf]
        hit = odds[chosen].argmax(1)
        offset, members = offsets[chosen, hit, None], members[chosen, hit, :-1] + offsets[chosen, hit, None]
        near, places = cloud.near[anchors[chosen]], places[chosen]
        nearest = np.take_along_axis(near, abs(places[..., None] - cloud.places[near][:, None]).argmin(2), 1)
        aspect = aspects.holding(members[:, 0])
        point = np.hstack([members, probes[members[:, -1]] + offset]) - aspects.start[aspect, None]
        row = np.hstack([groups[chosen], nearest])
        repeated = (np.tril(point[..., None] == point[:, None], -1)).any(2)
        unused = repeated | np.hstack([np.zeros(members.shape, bool), np.isnan(places)])
        order = unused.argsort(1, kind="stable")
        point, row = (np.take_along_axis(np.where(unused, -1, each), order, 1) for each in (point, row))
        wanted = self.allowed[aspect]
        return Correspondences(cloud.scene, aspect[wanted], point[wanted], row[wanted])
