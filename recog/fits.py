"""Verified hypotheses, as scorers and selection see them."""

from collections.abc import Hashable, Mapping

import attrs
import numpy as np

from recog.arrays import Array
from recog.geometry.pose import Pose
from recog.models import Model
from recog.results import Detection

TIE = 4.0  # fits of the same evidence whose log odds differ by less explain it about as well


@attrs.frozen(eq=False)
class Support:
    """The evidence that a fit rests on. No piece of it counts for two objects.

    Attributes:
        source: Where the evidence lies, such as one outline or one list of points. Only fits of equal sources compete.
        sites: The pieces (n,) of the source that the fit matched, numbered from 0; None for all of it.
        gains: What each of those adds (n,) to the log odds.
        hidden: Further sites that the object would cover, and that therefore are no other object's.
    """

    source: Hashable
    sites: Array | None = None
    gains: Array | None = None
    hidden: Array | None = None


@attrs.define(eq=False, kw_only=True)
class Fit:
    """A hypothesis that has been refined and scored, but not yet selected. A representation's subclass adds the rest.

    Attributes:
        log_odds: The weight of evidence that the model is there in this pose.
        evidence: What was compared with the model, such as "mask" or "photograph". It names a set of weights.
        features: The measurements whose weighted sum is `log_odds`, by name.
        instance: Which of the scene's masks it explains.
        flaw: Why it is no alternative to anything, however well it matches.
    """

    model: Model
    log_odds: float
    support: Support
    evidence: str = ""
    features: Mapping[str, float] = attrs.field(factory=dict)
    instance: int | None = None
    flaw: str = ""

    @property
    def pose(self) -> Pose | None:
        return self.detection(0.0).pose

    @property
    def centre(self) -> Array:
        """The point, in the model's coordinates, to which a range of distance applies."""
        return np.zeros(3)

    def covariance(self) -> Array | None:
        """Of a pose with a translation, as `Detection` has it. It is asked only of the fits that are reported."""
        return None

    def repeats(self, other: "Fit") -> bool:
        """Whether a fit of the same evidence says the same, as a pose does that differs by a symmetry of the model."""
        return False

    def detection(self, score: float, lost: Array | None = None) -> Detection:
        """What the user is told. `lost` marks those of its sites that a better fit has taken."""
        raise NotImplementedError
