"""The rounds of a search in a photograph. It can tell the right pose among hundreds, so they keep many."""

import math
from typing import NamedTuple

from recog.retrieve.views import PARTS, WHOLE
from recog.silhouettes.rounds import OCCLUDED, Round


class PhotoRound(NamedTuple):
    """Of the finalists of `retrieval`, so many are `screened` further, and so many of those are `refined`."""

    retrieval: Round
    screened: int
    refined: int


def _whole(neighbours: int, candidates: int, finalists: int, probes: int) -> Round:
    return Round(WHOLE, neighbours, candidates, finalists, probes, margin=math.inf, coarse=OCCLUDED)


def _parts(neighbours: int, candidates: int, finalists: int) -> Round:
    return Round(PARTS, neighbours, candidates, finalists, margin=math.inf, coarse=OCCLUDED, corners=14, shortest=0.15)


THOROUGH = PhotoRound(_whole(1000, 600, 80, 32), 32, 8), PhotoRound(_parts(24, 2000, 220), 40, 8)
# For poses about a given one, which need no retrieval.
NEARBY = PhotoRound(THOROUGH[0].retrieval, 7, 3)
