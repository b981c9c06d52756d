"""The verdict on each object, and the figures that follow from them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from enum import StrEnum
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from recog.arrays import Array
from recog.results import Detection, Result

MSSD_THRESHOLDS = np.arange(1, 11) / 20  # BOP's, in diameters
MSPD_THRESHOLDS = np.arange(1, 11) * 5  # BOP's, in pixels of a picture 640 wide
_SIGMAS_95 = 2.796  # 95 % of a Gaussian in three dimensions lies within this Mahalanobis distance
_SCORES = np.arange(101) / 100
_DEGREES = np.r_[0:2:0.1, 2:20.1:0.5].round(1)
_POINT_ERRORS = np.arange(51) / 1000


class Outcome(StrEnum):
    """What became of a true object, or of a detection that has none."""

    CORRECT = "correct"
    AMBIGUOUS = "ambiguous"  # the best answer is wrong, but one of its alternatives is right
    WRONG_POSE = "wrong pose"
    WRONG_MODEL = "wrong model"
    MISSED = "missed"
    PHANTOM = "phantom"


@attrs.frozen(eq=False)
class Verdict:
    """A true object, a detection or both, in row `scene` of `Evaluation.results`. Errors that do not apply are NaN.

    Attributes:
        rotation: The error in degrees.
        points: The points' mean error, as a share of their box's diagonal.
        mssd: In diameters.
        mspd: In pixels.
        rotation_sigmas, translation_sigmas: The Mahalanobis distances of the truth under the detection's covariance.
    """

    scene: int
    truth: Detection | None
    found: Detection | None
    outcome: Outcome
    rotation: float = math.nan
    points: float = math.nan
    mssd: float = math.nan
    mspd: float = math.nan
    rotation_sigmas: float = math.nan
    translation_sigmas: float = math.nan

    @property
    def named(self) -> bool:
        return self.truth is not None and self.found is not None and self.truth.model == self.found.model


@attrs.frozen(eq=False)
class Evaluation:
    """Results judged against the truth. Shares run from 0 to 1, and are None where there is nothing to count.

    Attributes:
        results: One for each scene of the truth, in its order.
        bop_recalls: For "mssd" and "mspd", where they apply, the recall at each of BOP's ten thresholds.
        notes: What the reader should know, such as scenes without a result.
    """

    results: Sequence[Result] = attrs.field(repr=False)
    verdicts: Sequence[Verdict] = attrs.field(repr=False)
    bop_recalls: Mapping[str, Array] = attrs.field(repr=False)
    max_angle: float
    notes: tuple[str, ...]

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The headline figures, which docs/evaluation.md defines."""
        seconds = [result.seconds for result in self.results if result.seconds is not None]
        detections = sum(verdict.found is not None for verdict in self.verdicts)
        recalls = {name: float(recall.mean()) for name, recall in self.bop_recalls.items()}
        return {
            "scenes": len(self.results),
            "errors": sum(result.error is not None for result in self.results),
            "detections": detections,
            **_figures(self._objects),
            "precision": _share(sum(verdict.named for verdict in self._objects), detections),
            "mssd_recall": recalls.get("mssd"),
            "mspd_recall": recalls.get("mspd"),
            **_honesty("rotation", [verdict.rotation_sigmas for verdict in self.verdicts]),
            **_honesty("translation", [verdict.translation_sigmas for verdict in self.verdicts]),
            "median_seconds": _median(seconds),
            "mean_seconds": _share(sum(seconds), len(seconds)),
        }

    @cached_property
    def outcomes(self) -> dict[str, int]:
        counts = Counter(verdict.outcome for verdict in self.verdicts)
        return {outcome.value: counts[outcome] for outcome in Outcome}

    @cached_property
    def models(self) -> dict[str, dict[str, Any]]:
        """The figures of each true model."""
        groups: dict[str, list[Verdict]] = {}
        for verdict in self.verdicts:
            if verdict.truth:
                groups.setdefault(verdict.truth.model, []).append(verdict)
        return {name: _figures(groups[name]) for name in sorted(groups)}

    @cached_property
    def confusion(self) -> Counter[tuple[str | None, str | None]]:
        """Counts by (true model, model found), with None for nothing."""
        return Counter((v.truth.model if v.truth else None, v.found.model if v.found else None) for v in self.verdicts)

    @cached_property
    def curves(self) -> dict[str, dict[str, list[Any]]]:
        """Precision and recall against the least score; and against each pose error, the share of objects within it."""
        scores = np.sort([verdict.found.score for verdict in self.verdicts if verdict.found])
        named = np.sort([verdict.found.score for verdict in self.verdicts if verdict.found and verdict.named])
        given, right = ((len(each) - np.searchsorted(each, _SCORES)).tolist() for each in (scores, named))
        curves = {
            "score": {
                "threshold": _SCORES.tolist(),
                "precision": list(map(_share, right, given)),
                "recall": [_share(count, len(self._objects)) for count in right],
            }
        }
        for name, limits, errors in (
            ("rotation", _DEGREES, [v.rotation for v in self.verdicts if v.truth and v.truth.pose]),
            ("points", _POINT_ERRORS, [v.points for v in self.verdicts if v.truth and v.truth.points]),
        ):
            if errors:
                shares = np.searchsorted(np.sort(errors), limits, "right") / len(errors)
                curves[name] = {"threshold": limits.tolist(), "recall": shares.tolist()}
        for name, recall in self.bop_recalls.items():
            limits = MSSD_THRESHOLDS if name == "mssd" else MSPD_THRESHOLDS
            curves[name] = {"threshold": limits.tolist(), "recall": recall.tolist()}
        return curves

    def as_dict(self) -> dict[str, Any]:
        """Everything but the verdicts, for JSON."""
        confusion = [{"truth": true, "found": found, "count": n} for (true, found), n in self.confusion.most_common()]
        parts = {"outcomes": self.outcomes, "models": self.models, "confusion": confusion, "curves": self.curves}
        return self.summary | parts | {"max_angle": self.max_angle, "notes": list(self.notes)}

    @cached_property
    def _objects(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.truth]


def _figures(objects: Sequence[Verdict]) -> dict[str, Any]:
    with_pose = [verdict for verdict in objects if verdict.truth and (verdict.truth.pose or verdict.truth.points)]
    return {
        "objects": len(objects),
        "accuracy": _share(sum(verdict.named for verdict in objects), len(objects)),
        "posed": _share(sum(verdict.outcome is Outcome.CORRECT for verdict in with_pose), len(with_pose)),
        "median_degrees": _median([verdict.rotation for verdict in objects]),
        "median_point_error": _median([verdict.points for verdict in objects]),
    }


def _honesty(part: str, sigmas: Sequence[float]) -> dict[str, float | None]:
    known = [each for each in sigmas if not math.isnan(each)]
    inside = sum(each < _SIGMAS_95 for each in known)
    return {f"{part}_sigmas": _median(known), f"{part}_inside95": _share(inside, len(known))}


def _share(part: float, whole: int) -> float | None:
    return part / whole if whole else None


def _median(values: Sequence[float]) -> float | None:
    known = [value for value in values if math.isfinite(value)]
    return float(np.median(known)) if known else None
