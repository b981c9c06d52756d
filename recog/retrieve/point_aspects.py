"""The aspects of a library's point models, joined for searching. `describe.point_layout` lists the arrays."""

import json
import unicodedata
from enum import IntEnum
from functools import cached_property

import attrs
import numpy as np

from recog.arrays import Array
from recog.models import ModelSet

APPEARANCE = "appearance"


class Form(IntEnum):
    """How much of an object's shape its model coordinates hold. Libraries store the numbers."""

    LINEAR = 0  # up to a linear map
    RIGID = 1  # up to scale and a reversal of depth
    EUCLIDEAN = 2


@attrs.frozen
class Legend:
    """The user's names in one aspect, and `weights` (columns, 4) that take the `basis` columns to [X, 1]."""

    name: str
    points: list[str]
    basis: list[str] | None = None
    weights: list[list[float]] | None = None


class Aspects:
    """The aspects of all models, numbered in one run. Threads may share it."""

    def __init__(self, models: ModelSet) -> None:
        self.models = models
        table, points = models.column("aspects"), models.column("points")
        self.model = np.repeat(np.arange(len(models)), np.diff(table.starts))
        self.number = np.arange(len(self.model)) - table.starts[self.model]
        first, self.landmarks, self.count, self.form = table.read().astype(int).T.copy()
        self.start = points.starts[self.model] + first
        self.has_corners = self.count > self.landmarks
        self.offsets = points.starts
        self.points = points.read()
        self._legends: dict[int, list[Legend]] = {}

    def holding(self, rows: Array) -> Array:
        """The aspects of these rows of `points`."""
        return np.asarray(self.start.searchsorted(rows, "right") - 1)

    def landmarks_of(self, aspect: int) -> Array:
        """Their model coordinates (p, 3)."""
        return self.points[self.run(aspect, corners=False)]

    def run(self, aspect: int, corners: bool) -> slice:
        """The rows of `points` that hold an aspect's corners, or else its landmarks."""
        start, between = int(self.start[aspect]), int(self.start[aspect] + self.landmarks[aspect])
        return slice(between, start + int(self.count[aspect])) if corners else slice(start, between)

    def legend(self, aspect: int) -> Legend:
        model = int(self.model[aspect])
        if model not in self._legends:
            self._legends[model] = [Legend(**each) for each in json.loads(bytes(self.models[model].arrays["legend"]))]
        return self._legends[model][int(self.number[aspect])]

    @cached_property
    def probes(self) -> Array:
        """The way (points, 3, probes) from each landmark to those nearest it; zero for corners."""
        near, rows = self.models.column("probes").read(), np.arange(len(self.points))
        aspect = self.holding(rows)
        rows = rows[rows < (self.start + self.landmarks)[aspect]]
        ways = np.zeros((len(near), 3, near.shape[1]), np.float32)
        neighbours = self.points[near[rows] + self.offsets[self.model[aspect[rows]], None]]
        ways[rows] = (neighbours - self.points[rows, None]).swapaxes(1, 2)
        return ways

    @cached_property
    def by_name(self) -> dict[str, Array]:
        """For each name of a landmark, with its accents composed as a scene's are, its rows of `points`."""
        rows: dict[str, list[int]] = {}
        for aspect, start in enumerate(self.start.tolist()):
            for row, name in enumerate(self.legend(aspect).points, start):
                rows.setdefault(unicodedata.normalize("NFC", name), []).append(row)
        return {name: np.array(each) for name, each in rows.items()}
