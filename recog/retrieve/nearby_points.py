"""Correspondences from a given view, in place of retrieval: each model point and a scene point near its place."""

import numpy as np
from scipy.spatial import KDTree

from recog.arrays import Array
from recog.retrieve.point_aspects import Aspects
from recog.retrieve.point_correspondences import LEAST_CORRESPONDENCES, Correspondences, ScenePoints

# Both are shares of the view's radius.
_REACH = 0.5  # how far a point may lie from its predicted place
_BIN = 0.15  # Hough votes for the view's shift agree within this
_NEIGHBOURS = 6  # of a model point, among unordered points
_SHIFTS = 8
_MOST_VOTES = 1000


def nearby_correspondences(aspects: Aspects, aspect: int, scene: ScenePoints, view: Array) -> Correspondences:
    """`view` (p, 2) places the aspect's points that `scene` can match. There is a candidate for the view where it is,
    and one for each of the shifts that most pairs vote for."""
    run, radius = aspects.run(aspect, scene.kind == "corners"), np.linalg.norm(view.std(0))
    point, row = _pairs(scene, run, view)
    shifts = (scene.table[row, :2] - view[point]) @ (1, 1j) / radius
    near = abs(shifts) < _REACH
    point, row, shifts, groups = point[near], row[near], shifts[near], []
    for shift in (0j, *_hough_peaks(shifts)):
        misses = abs(shifts - shift)
        chosen = misses.argsort(kind="stable")[: np.count_nonzero(misses < _BIN)]
        for side in (point, scene.sites[row]):  # one to one, the nearest first
            chosen = chosen[np.sort(np.unique(side[chosen], return_index=True)[1])]
        if len(chosen) >= LEAST_CORRESPONDENCES:
            groups.append((aspect, point[chosen] + run.start - aspects.start[aspect], row[chosen]))
    return Correspondences.of(scene, groups)


def _pairs(scene: ScenePoints, run: slice, view: Array) -> tuple[Array, Array]:
    """Points of the run, and rows of the scene that they may match."""
    if scene.labels is not None:
        rows = np.arange(*scene.labels.searchsorted([run.start, run.stop]))
        return scene.labels[rows] - run.start, rows
    rows = KDTree(scene.table[:, :2]).query(view, min(_NEIGHBOURS, len(scene.table)))[1]
    return np.indices(rows.shape)[0].ravel(), rows.ravel()


def _hough_peaks(shifts: Array) -> list[complex]:
    """The complex shifts with most others near them, after non-maximum suppression."""
    shifts = shifts[:: 1 + len(shifts) // _MOST_VOTES]
    gaps = abs(shifts[:, None] - shifts) / _BIN
    votes, peaks = np.maximum(1 - gaps**2, 0).sum(1), list[complex]()
    while len(peaks) < _SHIFTS and votes.any():
        peaks.append(shifts[votes.argmax()])
        votes[gaps[votes.argmax()] < 1] = 0
    return peaks
