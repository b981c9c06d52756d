"""Fits for the detections of a search that gives no more than those."""

import math

import attrs

from recog.arrays import Array
from recog.fits import Fit, Support
from recog.models import Model
from recog.results import Detection, score_of

_CERTAIN = 800.0  # log odds whose logistic function is exactly 0 or 1


@attrs.define(eq=False, kw_only=True)
class ReportedFit(Fit):
    reported: Detection

    def detection(self, score: float, lost: Array | None = None) -> Detection:
        unchanged = score == score_of(log_odds_of(self.reported.score))
        return attrs.evolve(self.reported, score=self.reported.score if unchanged else score, alternatives=())


def reported_fits(detection: Detection, models: dict[str, Model]) -> list[Fit]:
    """The detection and its alternatives, which share a piece of evidence of their own."""
    support, every = Support(detection), (detection, *detection.alternatives)
    if not all(0 <= each.score <= 1 for each in every):
        raise ValueError("it gave a score outside 0 to 1")
    return [
        ReportedFit(
            model=models[each.model],
            log_odds=log_odds_of(each.score),
            support=support,
            instance=detection.instance,
            reported=each,
        )
        for each in every
    ]


def log_odds_of(score: float) -> float:
    return math.log(score / (1 - score)) if 0 < score < 1 else math.copysign(_CERTAIN, score - 0.5)
