"""The fits of meshes in photographs, as the core selects from them."""

import attrs

from recog.fits import Fit, Support
from recog.geometry.pose import rotation_angle
from recog.models import ModelSet
from recog.silhouettes.fits import MeshFit
from recog.silhouettes.photographs.ranking import SAME_POSE, PhotoRanking
from recog.silhouettes.symmetries import symmetries_of


@attrs.define(eq=False, kw_only=True)
class PhotoFit(MeshFit):
    def repeats(self, other: Fit) -> bool:
        """Several regions, each with a viewport of its own, may lead to one pose. Colours may break a symmetry."""
        if not (isinstance(other, MeshFit) and other.model is self.model):
            return False
        mine, theirs = self.pose.rotation, other.pose.rotation
        if rotation_angle(mine, theirs) < SAME_POSE:
            return True
        return "colours" not in self.model.arrays and symmetries_of(self.model).is_symmetry(theirs.T @ mine)


def photo_fits(
    ranking: PhotoRanking, support: Support, instance: int | None, models: ModelSet, refine: bool
) -> list[Fit]:
    """A fit for each match."""
    return [
        PhotoFit(
            model=models[each.model],
            log_odds=ranking.weights.log_odds(features := ranking.features(each)),
            evidence=ranking.evidence,
            features=features,
            support=support,
            instance=instance,
            estimator=each.estimator,
            viewport=ranking.outline.viewport,
            row=each.pose,
            reported=each.pose if refine else each.proposed,
            visible=each.visible,
            measure=each.measure,
        )
        for each in ranking.matches
    ]
