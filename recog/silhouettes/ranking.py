"""The alignments found so far for one outline, best first, and what they amount to."""

import math
from collections.abc import Iterator
from operator import attrgetter

from recog.arrays import Array
from recog.fits import TIE
from recog.geometry.rows import DILATION
from recog.outlines.outline import Outline
from recog.retrieve.moments import outline_moments
from recog.scene import Region
from recog.score import masks
from recog.score.mismatch import mismatch
from recog.score.pixels import pixel_misfit
from recog.score.weights import WeightsFor, shipped_weights
from recog.silhouettes.verification import Alignment

_ALONE = masks.Surroundings()


class Ranking:
    """`outline` is all or part of `region`. `only` holds the models that it may show, if not all.

    The schedule fills in `surroundings` as it learns what else the region holds.
    """

    def __init__(
        self,
        outline: Outline,
        region: Region,
        only: Array | None,
        weights: WeightsFor = shipped_weights,
        unexplained: float = 0.0,
    ) -> None:
        self.outline, self.region, self.only = outline, region, only
        self.surroundings = masks.Surroundings(unexplained)
        self.moments = outline_moments(outline.points, outline.starts, 0.0, 0.0, 1.0)
        self.alignments: list[Alignment] = []
        self._weights = weights

    def add(self, alignments: list[Alignment]) -> None:
        ranked, self.alignments = sorted(self.alignments + alignments, key=attrgetter("residuals.cost")), []
        if held := next((each for each in ranked if each.rests), None):
            ranked = [each for each in ranked if each.rests or not held.outweighs(each)]
        for alignment in ranked:
            if not any(alignment.is_like(kept) for kept in self.alignments):
                self.alignments.append(alignment)

    @property
    def evidence(self) -> str:
        """Which features and weights apply."""
        return masks.evidence(self.region.rough, self.alignments[0].tolerance if self.alignments else 0.0)

    @property
    def log_odds(self) -> float:
        """Of the best alignment; minus infinity if there is none."""
        return self._log_odds(self.evidence, self.surroundings)

    @property
    def lenient_log_odds(self) -> float:
        """The same if the mask were rough, which tells a near miss from no resemblance."""
        return self._log_odds(masks.ROUGH, self.surroundings)

    @property
    def log_odds_if_explained(self) -> float:
        """The same if the rest of the piece proved to be other objects."""
        return self._log_odds(self.evidence, _ALONE)

    def is_settled(self, leniency: float) -> bool:
        return bool(self.alignments) and masks.is_noise(self._measures(self.alignments[0]), leniency)

    def pixel_misfit(self, alignment: Alignment) -> float:
        """0 where the mask or the model is not meant to be exact."""
        is_loose = self.region.rough or alignment.tolerance
        return 0.0 if is_loose else pixel_misfit(alignment.pairs, self.outline, self.region)

    def tied(self) -> list[Alignment]:
        """Those whose cost is about as low as the best one's."""
        least = self.alignments[0].residuals.cost
        return [each for each in self.alignments if masks.behind(each.residuals.cost, least) < 1]

    def features(self, rank: int = 0) -> dict[str, float]:
        """Of one alignment, as if it were the best."""
        return masks.features(self.evidence, self._measures(self.alignments[rank], self.surroundings))

    def scored(self) -> Iterator[tuple[Alignment, dict[str, float], float]]:
        """Each alignment with its features and log odds.

        A runner-up has the best one's features, and how far it is behind. Where that would make it a likely answer, it
        has its own if they are worse, so that no model gains by another's good fit.
        """
        if not self.alignments:
            return
        best, weigh, leading = self.alignments[0], self._weights(self.evidence).log_odds, self.features()
        for rank, alignment in enumerate(self.alignments):
            behind = {masks.BEHIND: masks.behind(alignment.residuals.cost, best.residuals.cost)}
            log_odds = weigh(features := leading | behind)
            if log_odds > -TIE and alignment.pairs is not best.pairs:
                own_log_odds = weigh(own := self.features(rank) | behind)
                if own_log_odds < log_odds:
                    features, log_odds = own, own_log_odds
            yield alignment, features, log_odds

    def _measures(self, alignment: Alignment, surroundings: masks.Surroundings = _ALONE) -> masks.Measures:
        if alignment.measures is None:
            outline, pairs, tolerance = self.outline, alignment.pairs, alignment.tolerance
            found, dilation = mismatch(pairs, outline, tolerance), float(alignment.pose[DILATION]) / outline.noise_scale
            misfit = self.pixel_misfit(alignment) if outline.size < masks.PIXEL_SIZES[0] else 0.0
            alignment.measures = masks.Measures(outline, alignment.residuals, found, dilation, tolerance, misfit)
        return alignment.measures._replace(surroundings=surroundings) if any(surroundings) else alignment.measures

    def _log_odds(self, evidence: str, surroundings: masks.Surroundings) -> float:
        if not self.alignments:
            return -math.inf
        features = masks.features(evidence, self._measures(self.alignments[0], surroundings))
        return self._weights(evidence).log_odds(features)
