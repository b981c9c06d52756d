"""Verdicts on the objects of each scene, and BOP's recalls."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from recog.arrays import Array
from recog.evaluation.figures import MSPD_THRESHOLDS, MSSD_THRESHOLDS, Outcome, Verdict
from recog.evaluation.pairing import pair_objects
from recog.evaluation.pose_errors import Shape, mahalanobis, pose_errors
from recog.evaluation.truth import BOP_WIDTH, LEAST_VISIBLE, Truth
from recog.results import Detection

_POINTS_RIGHT = 0.02  # mean error, over the diagonal of the true points' box
_PLACED = 0.1  # MSSD in diameters...
_PLACED_FAR = 0.05  # ...or, if it is more, in distances: one picture says little about depth
_SAME_ANSWER = 10.0  # degrees: a pose that is farther off is another answer, of which a covariance says nothing
_MOST_PIXELS = 2 * MSPD_THRESHOLDS[-1]  # a larger MSPD passes no threshold, and is not worked out


class _Errors(NamedTuple):
    rotation: float = math.nan
    points: float = math.nan
    mssd: float = math.nan
    mspd: float = math.nan


class Pair(NamedTuple):
    """A true object of a scene, and an answer that names its model. Detections compare by identity."""

    scene: int
    true: Detection
    found: Detection


@attrs.define
class Judge:
    """Measures many pairs at once, and then gives verdicts scene by scene."""

    truth: Truth
    shapes: Mapping[str, Shape]
    max_angle: float
    errors: dict[Pair, _Errors] = attrs.field(factory=dict)
    cameras_differ: bool = False

    def measure(self, pairs: Iterable[Pair]) -> None:
        groups = defaultdict(list)
        for pair in pairs:
            self.errors[pair] = _Errors(points=_point_error(pair.true, pair.found))
            if pair.true.pose and pair.found.pose:
                groups[pair.true.model, pair.true.pose.translation is None].append(pair)
        for (name, from_afar), group in groups.items():
            true, found = [p.true.pose for p in group if p.true.pose], [p.found.pose for p in group if p.found.pose]
            truth_is_placed = any((pose.scale if from_afar else pose.translation) is not None for pose in true)
            placed_otherwise = all((pose.translation if from_afar else pose.scale) is not None for pose in found)
            self.cameras_differ |= truth_is_placed and placed_otherwise
            cameras = [self.truth.cameras[pair.scene] for pair in group]
            rows = pose_errors(self.shapes[name], true, found, cameras, _MOST_PIXELS * self.truth.width / BOP_WIDTH)
            for pair, (rotation, mssd, mspd) in zip(group, rows.tolist(), strict=True):
                self.errors[pair] = _Errors(rotation, self.errors[pair].points, mssd, mspd)

    def verdicts(self, scene: int, objects: Sequence[Detection], found: Sequence[Detection]) -> Iterator[Verdict]:
        rows = pair_objects(objects, found)
        for true, row in zip(objects, rows, strict=True):
            if not _counts(true):
                continue
            if row is None:
                yield Verdict(scene, true, None, Outcome.MISSED)
            elif (pair := Pair(scene, true, found[row])) not in self.errors:
                yield Verdict(*pair, Outcome.WRONG_MODEL)
            else:
                outcome = Outcome.CORRECT if self._is_right(pair) else Outcome.WRONG_POSE
                yield Verdict(*pair, outcome, *self.errors[pair], *self._sigmas(pair))
        yield from (Verdict(scene, None, each, Outcome.PHANTOM) for row, each in enumerate(found) if row not in rows)

    def reconsidered(self, verdicts: list[Verdict]) -> list[Verdict]:
        """The verdicts, with a wrong answer called ambiguous where one of its alternatives is right."""
        chances = [
            (row, Pair(verdict.scene, verdict.truth, other))
            for row, verdict in enumerate(verdicts)
            if verdict.truth and verdict.found and verdict.outcome is not Outcome.CORRECT
            for other in verdict.found.alternatives
            if other.model == verdict.truth.model
        ]
        self.measure(pair for _, pair in chances)
        saved = {row for row, pair in chances if self._is_right(pair)}
        return [attrs.evolve(v, outcome=Outcome.AMBIGUOUS) if row in saved else v for row, v in enumerate(verdicts)]

    def bop_recalls(self, objects: Sequence[list[Detection]], found: Sequence[list[Detection]]) -> dict[str, Array]:
        """As in BOP, a scene with n objects of a model is judged on its n best detections of that model."""
        limits = {"mssd": MSSD_THRESHOLDS, "mspd": MSPD_THRESHOLDS * self.truth.width / BOP_WIDTH}
        tables: dict[str, list[list[list[float]]]] = {name: [] for name in limits}
        totals = dict.fromkeys(limits, 0)
        for scene, there in enumerate(objects):
            groups = defaultdict(list)
            for true in filter(self._is_target, there):
                groups[true.model].append(true)
            for model, targets in groups.items():
                best = [each for each in found[scene] if each.model == model][: len(targets)]
                errors = [[self.errors[Pair(scene, true, each)] for true in targets] for each in best]
                has_pixels = self.truth.cameras[scene] or (targets[0].pose and targets[0].pose.scale)
                for name in limits if has_pixels else ["mssd"]:
                    tables[name].append([[getattr(each, name) for each in row] for row in errors])
                    totals[name] += len(targets)
        return {name: _hits(tables[name], limits[name]) / total for name, total in totals.items() if total}

    def _sigmas(self, pair: Pair) -> tuple[float, float]:
        true, found, covariance = pair.true.pose, pair.found.pose, pair.found.covariance
        if true is None or found is None or covariance is None or true.translation is None or found.translation is None:
            return math.nan, math.nan
        if self.errors[pair].rotation > _SAME_ANSWER:
            return math.nan, math.nan
        return mahalanobis(self.shapes[pair.true.model], true, found, covariance)

    def _is_target(self, true: Detection) -> bool:
        placed = true.pose is not None and (true.pose.translation is not None or true.pose.scale is not None)
        return placed and _counts(true) and self.shapes[true.model].vertices is not None

    def _is_right(self, pair: Pair) -> bool:
        errors, pose = self.errors[pair], pair.true.pose
        if pair.true.points and (pair.found.points or not pose):
            return errors.points <= _POINTS_RIGHT
        if pose is None:
            return True
        shape, allowed = self.shapes[pair.true.model], max(_PLACED, math.radians(self.max_angle))
        if pose.translation is not None and shape.vertices is not None and errors.mssd > allowed:
            distance = math.hypot(*pose.rotation @ shape.centre + pose.translation)
            allowed = max(allowed, _PLACED_FAR * distance / shape.diameter)
        return errors.rotation <= self.max_angle and not errors.mssd > allowed


def _counts(true: Detection) -> bool:
    return true.visible is None or true.visible >= LEAST_VISIBLE


def _point_error(true: Detection, found: Detection) -> float:
    if not (true.points and found.points):
        return math.nan
    gaps = [math.dist(place, found.points[name]) for name, place in true.points.items() if name in found.points]
    diagonal = math.hypot(*(max(axis) - min(axis) for axis in zip(*true.points.values(), strict=True)))
    return sum(gaps) / len(gaps) / diagonal if gaps and diagonal else math.nan


def _hits(tables: Iterable[list[list[float]]], limits: Array) -> Array:
    """At each limit, how many objects are matched. A table has a row of errors for each detection, best first."""
    hits, single = np.zeros(len(limits)), []
    for table in filter(None, tables):
        if len(table[0]) == 1:
            single.append(table[0][0])
            continue
        for step, limit in enumerate(limits.tolist()):
            taken: set[int] = set()
            for row in table:
                if free := [(error, place) for place, error in enumerate(row) if error < limit and place not in taken]:
                    taken.add(min(free)[1])
            hits[step] += len(taken)
    return np.asarray(hits + np.less.outer(single, limits).sum(0))
