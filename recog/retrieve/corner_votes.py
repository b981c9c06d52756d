"""Corners of a photograph: each hit on a stored corner is a Hough vote for the place, size and roll of its view."""

import attrs
import numpy as np
from scipy.spatial import KDTree

from recog.arrays import Array
from recog.protocols import Hits
from recog.retrieve.corner_features import Features
from recog.retrieve.point_aspects import APPEARANCE, Aspects
from recog.retrieve.point_correspondences import LEAST_CORRESPONDENCES, Correspondences, PointQuery, ScenePoints
from recog.retrieve.point_groups import random_keys

_MOST_NEIGHBOURS, _PROBES = 4, 6
_SITE = 6  # pixels of the finest level, within which corners are one piece of evidence
_BIN = 0.5  # of votes: in log size, in radians, and in radii of the view
_DENSITY_RANK = 16
_CANDIDATES, _PAIRS = 24, 64
_TRIMS, _TRIM = 2, 2.0  # how often pairs are dropped that miss a similarity by so many times the median


@attrs.frozen(eq=False)
class CornerHits:
    """A row for each hit, as in `scene`: its `stored` row of "appearance", the scene corner's frame, and the distance
    between their codes."""

    scene: ScenePoints
    stored: Array
    frames: Array
    distance: Array


@attrs.frozen(eq=False, kw_only=True)
class CornerQuery(PointQuery):
    """`points` are the places of the corners in scene coordinates, and `frames` those of their `Features`."""

    aspects: Aspects
    points: Array
    frames: Array

    @classmethod
    def of(cls, aspects: Aspects, rivals: int, found: Features, points: Array) -> "CornerQuery":
        """So many aspects are `rivals` for each corner."""
        neighbours = min(rivals.bit_length(), _MOST_NEIGHBOURS)
        return cls(
            index=APPEARANCE,
            codes=found.codes,
            neighbours=neighbours,
            probes=_PROBES,
            aspects=aspects,
            points=points,
            frames=found.frames,
        )

    def correspondences(self, hits: Hits) -> Correspondences:
        return _hough_peaks(self.aspects, self.read(hits))

    def read(self, hits: Hits) -> CornerHits:
        column = self.aspects.models.column(APPEARANCE)
        corner, rank = np.nonzero(hits.model >= 0)
        model, group, distance = hits.model[corner, rank], hits.group[corner, rank], hits.distance[corner, rank]
        stored = column.read(np.unique(model))[column.starts[model] + group].astype(float).reshape(-1, 6)
        labels = self.aspects.offsets[model] + stored[:, 0].astype(int)
        order = np.lexsort((self.points[corner, 0], labels))
        scene = _scene_points(self.points, abs(self.frames).min(), corner[order], labels[order])
        return CornerHits(scene, stored[order], self.frames[corner[order]], distance[order])


def _hough_peaks(aspects: Aspects, hits: CornerHits) -> Correspondences:
    """A candidate for each of the fullest bins, with the votes that agree with it."""
    stored, labels = hits.stored, hits.scene.labels
    assert labels is not None
    _, to_centre, radius = stored.view(complex).T
    place, aspect = hits.scene.table[:, :2] @ (1, 1j), aspects.holding(labels)
    centre, gain = place + hits.frames * to_centre, hits.frames * radius
    view, logs = aspect * (stored[:, 1].max(initial=0) + 1) + stored[:, 1], np.log(gain)
    cell = centre / np.exp(np.rint(logs.real / _BIN) * _BIN)
    bins = np.rint(np.c_[view, np.c_[logs, cell].view(float) / _BIN]).astype(int) @ random_keys(5)
    _, bin_of, votes = np.unique(bins, return_inverse=True, return_counts=True)
    groups: list[tuple[int, Array, Array]] = []
    spent = np.zeros(len(labels), bool)
    for peak in np.argsort(-votes, kind="stable")[:_CANDIDATES]:
        voters = np.flatnonzero((bin_of == peak) & ~spent)
        if 2 * len(voters) < votes[peak] or (groups and len(voters) <= LEAST_CORRESPONDENCES):
            continue
        size, middle = gain[voters].mean(), centre[voters].mean()
        agree = (
            (view == view[voters[0]])
            & (abs(gain - size) < _BIN * abs(size))
            & (abs(centre - middle) < _BIN * abs(size))
        )
        spent |= agree
        rows = np.flatnonzero(agree)
        rows = rows[hits.distance[rows].argsort(kind="stable")]
        rows = rows[np.sort(np.unique(labels[rows], return_index=True)[1])][:_PAIRS]
        if len(rows) >= LEAST_CORRESPONDENCES:
            rows = rows[_trimmed(-to_centre[rows] / radius[rows], place[rows])]
            groups.append((aspect[rows[0]], labels[rows] - aspects.start[aspect[rows[0]]], rows))
    return Correspondences.of(hits.scene, groups)


def _scene_points(points: Array, finest: float, corner: Array, labels: Array) -> ScenePoints:
    """By chance, a stored corner would be hit as often as it is, anywhere among the scene's corners."""
    cells = np.rint(points / (_SITE * finest)) @ (1, 1j)
    _, first, sites = np.unique(cells, return_index=True, return_inverse=True)
    rank = min(_DENSITY_RANK, len(first) - 1)
    reach = KDTree(points[first]).query(points[first], [rank + 1])[0][:, 0]
    density = (rank + 1) / (np.pi * (reach + 1) ** 2 * len(first))
    _, which, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return ScenePoints(
        np.c_[points[corner], np.log(density[sites[corner]] * counts[which])], sites[corner], labels, "corners"
    )


def _trimmed(stored: Array, seen: Array) -> Array:
    """Which complex pairs lie near the similarity that most of them share."""
    kept = np.ones(len(stored), bool)
    for _ in range(_TRIMS):
        here, there = stored - stored[kept].mean(), seen - seen[kept].mean()
        misses = abs(there - here * np.vdot(here[kept], there[kept]) / (np.vdot(here[kept], here[kept]) + 1e-12))
        ranked = np.sort(misses)
        kept = misses <= max(_TRIM * ranked[len(ranked) // 2], ranked[LEAST_CORRESPONDENCES - 1])
    return kept
