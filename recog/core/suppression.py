"""Non-maximum suppression: the best fit for each object, with the fits that lost to it."""

from collections.abc import Hashable, Iterable
from operator import attrgetter

import attrs
import numpy as np

from recog.arrays import Array
from recog.fits import Fit
from recog.results import Detection

_MOST_SHARED = 0.5  # of a fit's sites: beyond, it is a rival for the same evidence
_SAME_PLACE = 0.1  # as a share of the radius of an object's points
_SAME_BOX = 0.5  # intersection over union


@attrs.define(eq=False)
class Winner:
    """The best fit for one object.

    Attributes:
        log_odds: The fit's, without the sites that better fits have taken, which `lost` marks.
        rivals: Other explanations of the same evidence, best first.
        repeats: Fits of the same object that rest on other evidence, such as another of its aspects.
    """

    fit: Fit
    log_odds: float
    lost: Array | None = None
    rivals: list[Fit] = attrs.field(factory=list)
    repeats: list[Fit] = attrs.field(factory=list)


def suppress(fits: Iterable[Fit]) -> list[Winner]:
    """Best first. Each fit in turn takes the evidence that is left."""
    winners: list[Winner] = []
    owners: dict[Hashable, Winner] = {}  # of whole sources
    claims: dict[Hashable, dict[int, int]] = {}  # for the sites of other sources, the number of their winner
    for fit in sorted(fits, key=attrgetter("log_odds"), reverse=True):
        support, winner = fit.support, Winner(fit, fit.log_odds)
        if support.source in owners:
            owners[support.source].rivals.append(fit)
            continue
        claim = claims.setdefault(support.source, {})
        if claim and support.sites is not None:
            holders = np.array([claim.get(site, -1) for site in support.sites.tolist()], int)
            shared = holders >= 0
            if shared.sum() > _MOST_SHARED * len(shared):
                winners[np.bincount(holders[shared]).argmax()].rivals.append(fit)
                continue
            if shared.any():
                winner.lost = shared
                winner.log_odds -= 0.0 if support.gains is None else float(support.gains[shared].sum())
        if first := next((each for each in winners if _one_object(each.fit, fit)), None):
            if support.sites is None:
                owners[support.source] = first
            (first.repeats if first.fit.model.name == fit.model.name else first.rivals).append(fit)
            continue
        if support.sites is None:
            owners[support.source] = winner
        elif winner.log_odds > 0 or not claim:  # a poor guess takes nothing from others, save from its own rivals
            hidden = support.hidden if winner.log_odds > 0 and support.hidden is not None else np.empty(0, int)
            claims[support.source] = dict.fromkeys([*support.sites.tolist(), *hidden.tolist()], len(winners)) | claim
        winners.append(winner)
    return sorted(winners, key=attrgetter("log_odds"), reverse=True)


def _one_object(first: Fit, second: Fit) -> bool:
    """Whether fits that share no evidence still show one object: by two representations, or by two aspects."""
    one_model = first.model.name == second.model.name
    if first.model.representation != second.model.representation:
        one_mask = first.instance is not None and first.instance == second.instance
        return (one_model or one_mask) and box_overlap(first.detection(0).box, second.detection(0).box) > _SAME_BOX
    return one_model and first.support.sites is not None and _points_agree(first.detection(0), second.detection(0))


def _points_agree(first: Detection, second: Detection) -> bool:
    """Whether two aspects put the points that they share in the same places."""
    if first.aspect == second.aspect or not first.points or not second.points:
        return False
    gaps = [np.subtract(place, second.points[name]) for name, place in first.points.items() if name in second.points]
    radius = np.linalg.norm(np.std(list(first.points.values()), 0))
    return len(gaps) > 1 and bool(np.median(np.linalg.norm(gaps, axis=1)) < _SAME_PLACE * radius)


def box_overlap(first: tuple[float, ...] | None, second: tuple[float, ...] | None) -> float:
    """Intersection over union of boxes (x, y, width, height)."""
    if first is None or second is None:
        return 0.0
    across, down = (min(first[k] + first[k + 2], second[k] + second[k + 2]) - max(first[k], second[k]) for k in (0, 1))
    shared = max(across, 0) * max(down, 0)
    return shared / (first[2] * first[3] + second[2] * second[3] - shared) if shared else 0.0
