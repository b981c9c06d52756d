"""The `logistic` scorer: a weighted sum of the features that verification measured."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import attrs

import recog
from recog.score import Weights, read_weights


@attrs.frozen(slots=False)
class Logistic(recog.Scorer):
    """`weights` names a file of weights to use, for the kinds of evidence in it, in place of recog's own."""

    name = "logistic"

    weights: str = ""

    def __attrs_post_init__(self) -> None:
        _ = self._tables  # so that a bad file is refused at once

    def score(self, fits: Sequence[recog.Fit], scene: recog.Scene) -> list[float]:
        tables = self._tables
        return [tables[fit.evidence].log_odds(fit.features) if fit.evidence in tables else fit.log_odds for fit in fits]

    @cached_property
    def _tables(self) -> dict[str, Weights]:
        return read_weights(self.weights) if self.weights else {}


@recog.hookimpl
def recog_scorers() -> Iterable[type[Logistic]]:
    return [Logistic]
