"""The rounds of a search, from quick to thorough, and what a mismatch costs in each."""

from typing import NamedTuple

from recog.refine.contour import Truncation
from recog.retrieve.views import PARTS, WHOLE

# Against stored contours, in radii of gyration.
_COMPLETE = Truncation(0.3, 0.1, 0.3, 0.3)
OCCLUDED = Truncation(0.04, 0.1, 0.04, 0.5)
_EMBEDDED = Truncation(0.5, 0.04, 0.1, 0.02)
# Against exact contours, in noise scales. An occluder or a segmenter may remove area and fill holes, but seldom adds.
ALONE = Truncation(1.0, 1.0, 2.0, 20.0)
_AMONG_OTHERS = Truncation(20.0, 1.0, 2.0, 0.4)


class Round(NamedTuple):
    """One pass through the loop.

    Attributes:
        neighbours, probes: For each code; see `Query`.
        candidates: How many hits get a pose.
        finalists: The most poses that are drawn from the mesh.
        margin: Only those within this factor of the best coarse cost are, unless they are another model's best.
        rivals: How many other models are drawn, to learn how well a wrong one can fit.
        spins: Whether the best pose is also tried turned about its model's axis, if that is nearly round.
        perspective: Whether the best poses are also tried as seen from near, for a scene without a camera.
        leniency: How far past the edge's noise the best fit may be for the search to end after this round.
        corners, shortest: The fragments offered; see `scene_fragments`.
        hasty: Whether coarse poses are thinned with less care; see `CoarsePoses.thin`.
    """

    index_name: str
    neighbours: int
    candidates: int
    finalists: int
    probes: int = 8
    margin: float = 9.0
    rivals: int = 0
    spins: bool = False
    perspective: bool = False
    leniency: float = 1.5
    coarse: Truncation = _COMPLETE
    exact: Truncation = ALONE
    corners: int = 0
    shortest: float = 0.0
    hasty: bool = False


QUICK = Round(
    WHOLE, neighbours=112, candidates=24, finalists=4, probes=7, margin=1.5, spins=True, leniency=1.1, hasty=True
)
NEAR = Round(WHOLE, neighbours=200, candidates=48, finalists=4, perspective=True)
OTHERS = Round(WHOLE, neighbours=48, candidates=12, finalists=2, probes=7, margin=1.3)
WIDE = Round(WHOLE, neighbours=600, candidates=160, finalists=8, probes=32, rivals=3, spins=True)
# In place of WIDE among very many models, whose views of boxes and bars crowd out the right one.
BROAD = Round(WHOLE, neighbours=1500, candidates=300, finalists=4, probes=32, margin=1.5, spins=True, hasty=True)
DEEP = Round(WHOLE, neighbours=6000, candidates=1200, finalists=8, probes=96, margin=2.0, spins=True, hasty=True)
PARTIAL = Round(
    PARTS, neighbours=12, candidates=800, finalists=10, rivals=3, coarse=OCCLUDED, corners=12, shortest=0.25
)
CROWDED = Round(
    PARTS, neighbours=8, candidates=1200, finalists=10, coarse=_EMBEDDED, exact=_AMONG_OTHERS, corners=20, shortest=0.08
)
