"""The matches found so far for one outline in a photograph, best first."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import attrgetter

import attrs
import numpy as np

from recog.arrays import Array
from recog.geometry import rows
from recog.outlines.crop import Crop
from recog.outlines.outline import Outline
from recog.retrieve.moments import outline_moments
from recog.score.photographs import BEHIND
from recog.score.weights import Weights
from recog.silhouettes.photographs.rounds import PhotoRound
from recog.silhouettes.photographs.verification import Match

SAME_POSE = 12.0  # degrees: closer matches are one answer
_SURE, _WHOLLY_VISIBLE = 3.0, 0.9  # log odds and visible share at which no further round is needed


@attrs.define(eq=False, slots=False)
class PhotoRanking:
    """`only` holds the models that it may show, if not all.

    Attributes:
        evidence, weights: The name of the weights that give its log odds, and those.
    """

    outline: Outline
    crop: Crop
    only: Array | None
    evidence: str
    weights: Weights
    matches: list[Match] = attrs.field(factory=list)

    @cached_property
    def moments(self) -> Array:
        return outline_moments(self.outline.points, self.outline.starts, 0.0, 0.0, 1.0)

    @property
    def log_odds(self) -> float:
        """Of the best match; minus infinity if there is none."""
        return self.weights.log_odds(self.features(self.matches[0])) if self.matches else -np.inf

    def features(self, match: Match) -> dict[str, float]:
        """A runner-up has the best one's, and how far it is behind."""
        return {**self.matches[0].features, BEHIND: self.matches[0].merit - match.merit}

    def until_sure(self, rounds: Sequence[PhotoRound]) -> Iterator[tuple["PhotoRanking", PhotoRound]]:
        for stage in rounds:
            yield self, stage
            if self.log_odds > _SURE and self.matches[0].visible > _WHOLLY_VISIBLE:
                return

    def add(self, matches: list[Match]) -> None:
        if ranked := sorted(self.matches + matches, key=attrgetter("merit"), reverse=True):
            models, poses = np.array([each.model for each in ranked]), np.array([each.pose for each in ranked])
            self.matches = [
                ranked[k] for k in rows.distinct(models, poses, np.arange(len(poses)), SAME_POSE, len(poses))
            ]
