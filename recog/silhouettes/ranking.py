"""The alignments found so far for one outline, best first, and what they amount to."""

import math
from operator import attrgetter

from recog.arrays import Array
from recog.fits import TIE
from recog.outlines.outline import Outline
from recog.retrieve.moments import outline_moments
from recog.scene import Region
from recog.score import masks
from recog.silhouettes.verification import Alignment

_SURE = 2.5  # log odds at which a fit that leaves only noise ends the search
_TIED_RATIO, _TIED_MARGIN = 1.2, 0.008  # a cost within this factor, plus this, of the least is as good
_EQUIVALENT_POSES = 6  # of one model, so many may be right by its symmetries


class Ranking:
    """`outline` is all or part of `region`. `only` holds the one model that it is known to show, if any."""

    def __init__(self, outline: Outline, region: Region, only: Array | None) -> None:
        self.outline, self.region, self.only = outline, region, only
        self.moments = outline_moments(outline.points, outline.starts, 0.0, 0.0, 1.0)
        self.alignments: list[Alignment] = []
        self.log_odds = -math.inf

    def add(self, alignments: list[Alignment]) -> None:
        ranked, self.alignments = sorted(self.alignments + alignments, key=attrgetter("residuals.cost")), []
        for alignment in ranked:
            if not any(alignment.is_like(kept) for kept in self.alignments):
                self.alignments.append(alignment)
        if self.alignments:
            best, rivals = self.alignments[0], [each.residuals for each in self._rivals()]
            self.log_odds = masks.evidence(best.residuals, rivals, self.outline, best.tolerance)

    def log_odds_of(self, alignment: Alignment) -> float:
        """A runner-up loses with the log of its cost, and a whole `TIE` where it ceases to be as good."""
        least = self.alignments[0].residuals.cost
        ratios = (alignment.residuals.cost, _TIED_RATIO * least + _TIED_MARGIN)
        own, tied = (math.log((cost + _TIED_MARGIN) / (least + _TIED_MARGIN)) for cost in ratios)
        return self.log_odds - TIE * own / tied

    def is_settled(self, leniency: float) -> bool:
        return self.log_odds > _SURE and masks.is_noise(self.alignments[0].residuals, self.outline, leniency)

    def _rivals(self) -> list[Alignment]:
        """Those that are wrong if the best is right: other models', or else its own past what symmetry gives."""
        model = self.alignments[0].model
        return [each for each in self.alignments if each.model != model] or self.alignments[_EQUIVALENT_POSES:]
