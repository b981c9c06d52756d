"""Non-maximum suppression: the best fit for each object, with the fits that lost to it."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from operator import attrgetter

import attrs
import numpy as np

from recog.arrays import Array
from recog.fits import TIE, Fit
from recog.geometry.pose import rotation_angle
from recog.results import Detection

_MOST_SHARED = 0.5  # of a fit's sites: beyond, it is a rival for the same evidence
_SAME_PLACE = 0.1  # as a share of the radius of an object's points
_SAME_ROTATION = 1.0  # degrees
_SAME_BOX = 0.5  # intersection over union


@attrs.define(eq=False)
class Winner:
    """The best fit for one object.

    Attributes:
        log_odds: The fit's, without the sites that better fits have taken, which `lost` marks.
        rivals: Other explanations of the same evidence, best first.
        repeats: Fits that add nothing: the same answer again, or another aspect of the same object.
    """

    fit: Fit
    log_odds: float
    lost: Array | None = None
    rivals: list[Fit] = attrs.field(factory=list)
    repeats: list[Fit] = attrs.field(factory=list)


def suppress(fits: Iterable[Fit]) -> list[Winner]:
    """Best first. Each fit in turn takes the evidence that is left; of fits that tie, the earlier goes first."""
    winners: list[Winner] = []
    owners: dict[Hashable, Winner] = {}  # of whole sources
    claims: dict[Hashable, _Claims] = defaultdict(_Claims)  # to the sites of other sources
    places = _Places()
    for fit in sorted(fits, key=attrgetter("log_odds"), reverse=True):
        support = fit.support
        if support.source in owners:
            owners[support.source].rivals.append(fit)
            continue
        winner = Winner(fit, fit.log_odds)
        if support.sites is not None and support.source in claims:
            holders = claims[support.source].holders(support.sites)
            shared = holders >= 0
            count = np.count_nonzero(shared)
            if count > _MOST_SHARED * len(shared):
                held = np.bincount(holders[shared])  # in a tie the later winner, which may have lost the same sites
                holder = winners[len(held) - 1 - int(held[::-1].argmax())]
                again = any(places.one_answer(each, fit) for each in (holder.fit, *holder.rivals))
                (holder.repeats if again else holder.rivals).append(fit)
                continue
            if count:
                winner.lost = shared
                winner.log_odds -= 0.0 if support.gains is None else float(support.gains[shared].sum())
        if first := next((each for each in winners if places.one_object(each.fit, fit)), None):
            if support.sites is None:
                owners[support.source] = first
            (first.repeats if first.fit.model.name == fit.model.name else first.rivals).append(fit)
            continue
        if support.sites is None:
            owners[support.source] = winner
        elif winner.log_odds > 0 or support.gains is None or support.source not in claims:
            # Where sites carry gains, a poor fit would take some from others, so only the best guess claims.
            claims[support.source].take(support.sites, len(winners))
            if winner.log_odds > 0 and support.hidden is not None:
                claims[support.source].take(support.hidden, len(winners))
        winners.append(winner)
    return sorted(winners, key=attrgetter("log_odds"), reverse=True)


class _Claims:
    """The number of the winner that holds each site of one source, or -1."""

    def __init__(self) -> None:
        self._holders = np.full(1, -1)  # the last stands for all sites beyond

    def holders(self, sites: Array) -> Array:
        return self._holders.take(sites, mode="clip")

    def take(self, sites: Array, winner: int) -> None:
        """Give a winner those of the sites that are free."""
        if (short := sites.max(initial=0) + 2 - len(self._holders)) > 0:
            self._holders = np.concatenate([self._holders, np.full(short, -1)])
        self._holders[sites[self._holders[sites] < 0]] = winner


class _Places:
    """Compares where fits are drawn. A detection is slow to make, so each is made at most once."""

    def __init__(self) -> None:
        self._drawn: dict[Fit, Detection] = {}

    def one_object(self, first: Fit, second: Fit) -> bool:
        """Whether fits that share little evidence still show one object: by two representations, or by two aspects."""
        one_model = first.model.name == second.model.name
        if first.model.representation != second.model.representation:
            one_mask = first.instance is not None and first.instance == second.instance
            return (one_model or one_mask) and box_overlap(self._of(first).box, self._of(second).box) > _SAME_BOX
        return one_model and first.support.sites is not None and _points_agree(self._of(first), self._of(second))

    def one_answer(self, first: Fit, second: Fit) -> bool:
        """Whether fits of the same sites say the same, as when two starts converge."""
        if first.model.name != second.model.name or first.log_odds - second.log_odds > TIE:
            return False
        pose, other = first.pose, second.pose
        turned = pose and other and rotation_angle(pose.rotation, other.rotation) > _SAME_ROTATION
        return not turned and _points_agree(self._of(first), self._of(second))

    def _of(self, fit: Fit) -> Detection:
        if fit not in self._drawn:
            self._drawn[fit] = fit.detection(0.0)
        return self._drawn[fit]


def _points_agree(first: Detection, second: Detection) -> bool:
    """Whether two detections put the points that they share in the same places."""
    if not first.points or not second.points or _far_apart(first.box, second.box):
        return False
    gaps = [math.dist(place, second.points[name]) for name, place in first.points.items() if name in second.points]
    radius = np.linalg.norm(np.std(list(first.points.values()), 0))
    return len(gaps) > 1 and bool(np.median(gaps) < _SAME_PLACE * radius)


def _far_apart(first: tuple[float, ...] | None, second: tuple[float, ...] | None) -> bool:
    """Whether no point of one box can be in the same place as a point of the other."""
    if first is None or second is None:
        return False
    return min(_intersection(first, second)) < -_SAME_PLACE * max(first[2:])


def _intersection(first: tuple[float, ...], second: tuple[float, ...]) -> tuple[float, float]:
    """The width and height that boxes share; negative for a gap between them."""
    across, down = (min(first[k] + first[k + 2], second[k] + second[k + 2]) - max(first[k], second[k]) for k in (0, 1))
    return across, down


def box_overlap(first: tuple[float, ...] | None, second: tuple[float, ...] | None) -> float:
    """Intersection over union of boxes (x, y, width, height)."""
    if first is None or second is None:
        return 0.0
    across, down = _intersection(first, second)
    shared = max(across, 0) * max(down, 0)
    return shared / (first[2] * first[3] + second[2] * second[3] - shared) if shared else 0.0
