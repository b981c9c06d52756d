"""The matches found so far for one mask in a photograph, best first, and what they amount to."""

from collections.abc import Iterator
from operator import attrgetter

import numpy as np

from recog.arrays import Array
from recog.fits import Fit, Support
from recog.geometry import rows
from recog.models import ModelSet
from recog.outlines.outline import Outline
from recog.outlines.pieces import LEAST_AREA, Pieces
from recog.outlines.versions import on_frame
from recog.pictures.crop import Crop
from recog.refine.contour import Truncation
from recog.retrieve.moments import outline_moments
from recog.retrieve.views import PARTS, WHOLE
from recog.scene import Region, Scene
from recog.score.photographs import BEHIND, PHOTOGRAPH
from recog.score.weights import Weights
from recog.silhouettes.fits import MeshFit
from recog.silhouettes.photo_verification import Match
from recog.silhouettes.rounds import Round

# A photograph can tell the right pose among hundreds, so these rounds keep far more than those of a mask alone.
_OCCLUDED = Truncation(0.04, 0.1, 0.04, 0.5)
_WHOLE = Round(WHOLE, neighbours=1000, candidates=600, finalists=80, probes=32, margin=np.inf, coarse=_OCCLUDED)
_PARTS = Round(PARTS, 24, 2000, finalists=220, margin=np.inf, coarse=_OCCLUDED, corners=14, shortest=0.15)
_SURE, _WHOLLY_VISIBLE = 3.0, 0.9  # log odds and visible share at which fragments need not be tried
_SAME_POSE = 12.0  # degrees: closer matches are one answer
_MOSTLY = 0.9  # of an outline: with more on the picture's frame, it has no edge of its own


class PhotoRanking:
    """`outline` is all or part of `region`. `only` holds the one model that it is known to show, if any."""

    def __init__(self, scene: Scene, outline: Outline, region: Region, only: Array | None, weights: Weights) -> None:
        assert scene.photograph is not None
        self.outline, self.region, self.only, self._weights = outline, region, only, weights
        self.moments = outline_moments(outline.points, outline.starts, 0.0, 0.0, 1.0)
        loops, others = np.split(outline.points, outline.starts[1:-1]), [r for r in scene.regions if r is not region]
        self.crop = Crop.of(scene.photograph, outline.viewport, loops, others)
        self.matches: list[Match] = []

    def rounds(self) -> Iterator[Round]:
        yield _WHOLE
        if not self.matches or self.matches[0].visible < _WHOLLY_VISIBLE or self._log_odds(self.matches[0]) < _SURE:
            yield _PARTS

    def add(self, matches: list[Match]) -> None:
        if ranked := sorted(self.matches + matches, key=attrgetter("merit"), reverse=True):
            models, poses = np.array([each.model for each in ranked]), np.array([each.pose for each in ranked])
            self.matches = [
                ranked[k] for k in rows.distinct(models, poses, np.arange(len(poses)), _SAME_POSE, len(poses))
            ]

    def fits(self, models: ModelSet, refine: bool) -> list[Fit]:
        """A fit for each match. They all rest on the one outline."""
        support = Support(self.outline)
        return [
            MeshFit(
                model=models[each.model],
                log_odds=self._log_odds(each),
                evidence=PHOTOGRAPH,
                features=self._features(each),
                support=support,
                instance=self.region.instance,
                estimator=each.estimator,
                viewport=self.outline.viewport,
                row=each.pose,
                reported=each.pose if refine else each.proposed,
                visible=float(each.visible),
            )
            for each in self.matches
        ]

    def _features(self, match: Match) -> dict[str, float]:
        """A runner-up has the best one's, and how far it is behind."""
        return {**self.matches[0].features, BEHIND: float(self.matches[0].merit - match.merit)}

    def _log_odds(self, match: Match) -> float:
        return self._weights.log_odds(self._features(match))


def instance_outline(region: Region, scene: Scene) -> Outline | None:
    """Of all the pieces of a region, without specks and small holes, and without edges on the picture's frame."""
    pieces = Pieces(region)
    if not pieces.by_size or pieces.areas[pieces.by_size[0]] < LEAST_AREA:
        return None
    points, starts = pieces.joined(pieces.without_flaws(pieces.with_holes(pieces.by_size)))
    framed = on_frame(points, scene)
    if framed.mean() > _MOSTLY:
        return None
    outline = Outline.of(points, starts, scene.camera, framed if framed.any() else None)
    return outline if outline.is_shape else None
