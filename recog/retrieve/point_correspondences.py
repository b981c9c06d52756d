"""What each way of retrieving point models hands to estimators and to verification."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import attrs
import numpy as np

from recog.arrays import Array
from recog.protocols import Hits, Query

LEAST_CORRESPONDENCES = 3  # fewer fix no view


@attrs.frozen(eq=False, slots=False)
class ScenePoints:
    """The scene points that model points may match.

    Attributes:
        table: x, y and the log density of clutter (n, 3), in order of label and then of x.
        sites: The piece of evidence (n,) that each row is: for a list of points, its row in the user's list.
        labels: The only model point (n,) that each row may match, as a row of all models' points; None for any.
        kind: "named" and "unordered" points are matched to landmarks, and "corners" to a model's stored corners.
    """

    table: Array
    sites: Array
    labels: Array | None
    kind: Literal["named", "unordered", "corners"]

    @cached_property
    def owner(self) -> Array:
        """Working room for matching: -1 for each site."""
        return np.full(self.sites.max() + 1, -1)

    def bounds(self, run: slice) -> Array:
        """The first and the end row (p, 2) that each of a run of model points may match."""
        if self.labels is None:
            return np.full((run.stop - run.start, 2), (0, len(self.table)))
        edges = self.labels.searchsorted(np.arange(run.start, run.stop + 1))
        return np.stack([edges[:-1], edges[1:]], 1)


@attrs.frozen(eq=False)
class Correspondences:
    """For each candidate, its `aspect` (n,), and pairs (n, k) of a `point` within it and a `row` of the scene points.

    Pairs come first, then -1 in both.
    """

    scene: ScenePoints
    aspect: Array
    point: Array
    row: Array

    @classmethod
    def of(cls, scene: ScenePoints, groups: Sequence[tuple[int, Array, Array]]) -> "Correspondences":
        """From an aspect, points and rows for each candidate."""
        point, row = np.full((2, len(groups), max((len(points) for _, points, _ in groups), default=0)), -1)
        for number, (_, points, rows) in enumerate(groups):
            point[number, : len(points)], row[number, : len(rows)] = points, rows
        return cls(scene, np.array([aspect for aspect, _, _ in groups], int), point, row)


@attrs.frozen(eq=False)
class PointQuery(Query):
    """A query that holds what it needs to read its own hits."""

    def correspondences(self, hits: Hits) -> Correspondences:
        raise NotImplementedError
