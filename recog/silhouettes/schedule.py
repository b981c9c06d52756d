"""Which outlines of a scene's regions to ask about, in which rounds, and when to stop.

The methods are generators of questions. By the time one resumes, the question's ranking holds the new alignments.
"""

from collections.abc import Generator, Iterator, Sequence
from operator import attrgetter
from typing import TypeAlias

import cv2
import numpy as np

from recog.arrays import Array
from recog.describe.layout import mesh_of
from recog.geometry.raster import fill
from recog.models import ModelSet
from recog.outlines import touching
from recog.outlines.outline import Outline
from recog.outlines.pieces import LEAST_AREA, Pieces
from recog.outlines.versions import versions
from recog.pictures.regions import square
from recog.scene import Region, Scene
from recog.score.masks import TINY_SIZE, Surroundings
from recog.score.weights import WeightsFor, shipped_weights
from recog.silhouettes import rounds
from recog.silhouettes.ranking import Ranking

Question: TypeAlias = tuple[Ranking, rounds.Round]

_TOO_ROUGH = 0.55  # noise scales: an edge that strays so far from its own course is noise
_CRUMB = 0.03  # of a piece's area: a neighbour or a remainder this small is no object of its own
_MANY_MODELS = 200
_MOST_BODIES = 4  # so few pieces may be one object however far apart they lie
_MARGIN = 2  # noise scales around a back-projection that count as part of it
_EMBEDDED_VISIBLE = 0.45  # how much of its contour a model must lay on an outline to be one of several objects there
_SURE = 3.0  # log odds: short of this, perspective may be what a fit without a camera leaves
_PERSPECTIVE_SIZE = 25  # noise scales of gyration: on less, perspective moves little and mostly helps look-alikes
_SEVERAL_LOG_ODDS = 2.0  # what it then needs, since its pixels were chosen to suit it


class Schedule:
    """`objects` gathers the ranking that stands for each object, or would-be object, of one scene.

    `weights` decide between outlines, and when to take a piece apart, but not which rounds an outline gets.
    """

    def __init__(
        self, scene: Scene, regions: Sequence[Region], models: ModelSet, weights: WeightsFor = shipped_weights
    ) -> None:
        self._scene, self._regions, self._models, self._weights = scene, regions, models, weights
        self.objects: list[Ranking] = []

    def rounds(self) -> Iterator[Question]:
        names = self._models.names
        for region in self._regions:
            first = len(self.objects)
            if region.label is None:
                yield from self._explain(region, region, None, LEAST_AREA)
            elif region.label in names:
                yield from self._explain(region, region, np.array([names.index(region.label)]), LEAST_AREA)
            if len(self.objects) > first + 2:
                _count_clutter(self.objects[first:])

    def _explain(self, part: Region, whole: Region, only: Array | None, least: float) -> Iterator[Question]:
        """Finds the object of the largest piece that is left, and sets aside the pieces that this accounts for.

        `part` is the whole region, or something cut from it. Pieces under `least` pixels are passed over.
        """
        pieces = Pieces(part)
        left = pieces.by_size
        while left and pieces.areas[left[0]] >= least:
            near = left if whole.single or len(left) == 1 else pieces.near(left[0], left)
            groups = [near, left] if len(near) < len(left) <= _MOST_BODIES else [near]
            ranking = yield from self._identify(versions(pieces, groups, part, whole, self._scene), whole, only)
            if ranking and not whole.single and not ranking.is_settled(rounds.PARTIAL.leniency):
                piece = touching.filled(pieces.joined(pieces.with_holes(left[:1]))[0])
                ranking = yield from self._take_apart(ranking, piece, whole, least)
            if ranking:
                self.objects.append(ranking)
            taken = set(left if whole.single or len(left) == 1 else self._accounted(ranking, pieces, near, groups[-1]))
            left = [piece for piece in left if piece not in taken]

    def _take_apart(
        self, ranking: Ranking, piece: Region, whole: Region, least: float
    ) -> Generator[Question, None, Ranking]:
        """A piece may be several objects that touch. Returns one, and explains what that leaves of the piece."""
        found = ranking
        if ranking.log_odds < 0 and ranking.outline.size > 2 * TINY_SIZE:
            found = (yield from self._one_of_several(ranking, piece, whole)) or ranking
        if found is not ranking or found.log_odds >= 0:
            own, rest = touching.split(piece, self._drawing(found))
            before = len(self.objects)
            if own.mask.sum() > _CRUMB * piece.mask.sum():
                yield from self._explain(rest, whole, found.only, max(least, _CRUMB * own.mask.sum()))
            if found is not ranking:
                for other in self.objects[before:]:
                    rest = touching.split(rest, self._drawing(other))[1] if other.log_odds >= 0 else rest
                found.surroundings = Surroundings(float(rest.mask.sum() / piece.mask.sum()))
                if found.log_odds < _SEVERAL_LOG_ODDS:  # the rest was cut to suit it, so that needs as much
                    self.objects[before:] = [e for e in self.objects[before:] if e.log_odds >= _SEVERAL_LOG_ODDS]
                    return ranking
        return found

    def _identify(
        self, outlines: Iterator[Outline], whole: Region, only: Array | None, unexplained: float = 0.0
    ) -> Generator[Question, None, Ranking | None]:
        """Each round tries every version, until one is explained exactly. Failing that, the best supported stands."""
        rankings = []
        for outline in outlines:
            if outline.roughness < _TOO_ROUGH and outline.is_shape:
                rankings.append(ranking := Ranking(outline, whole, only, self._weights, unexplained))
                yield ranking, rounds.QUICK
                if ranking.is_settled(rounds.QUICK.leniency):
                    if only is None and len(ranking.alignments) >= rounds.QUICK.finalists:
                        yield from self._other_models(ranking)
                    return ranking
        among_many = only is None and len(self._models) > _MANY_MODELS
        for stage in (rounds.BROAD, rounds.DEEP, rounds.PARTIAL) if among_many else (rounds.WIDE, rounds.PARTIAL):
            for ranking in [each for each in rankings if each.outline.size > TINY_SIZE]:
                yield ranking, stage
                if ranking.is_settled(stage.leniency):
                    return ranking
        fitted = [ranking for ranking in rankings if ranking.alignments]
        for ranking in fitted[:1] if self._scene.camera is None and not whole.rough else ():
            is_near_miss = ranking.lenient_log_odds >= 0 and max(each.log_odds for each in fitted) < _SURE
            if is_near_miss and ranking.outline.size > _PERSPECTIVE_SIZE:
                yield ranking, rounds.NEAR
        passes = any(ranking.log_odds >= 0 for ranking in fitted)
        return max(fitted, key=attrgetter("log_odds" if passes else "lenient_log_odds"), default=None)

    def _other_models(self, ranking: Ranking) -> Iterator[Question]:
        """Where ties fill a round, as a symmetric model's poses do, further rounds ask for the other models."""
        tied, known = ranking.tied(), 0
        while len(tied) >= rounds.QUICK.finalists:
            models = {each.model for each in tied}
            if len(models) in (known, len(self._models)):
                break
            rest = Ranking(ranking.outline, ranking.region, np.delete(np.arange(len(self._models)), list(models)))
            yield rest, rounds.OTHERS
            ranking.add(rest.alignments)
            tied, known = ranking.tied(), len(models)

    def _one_of_several(
        self, ranking: Ranking, piece: Region, whole: Region
    ) -> Generator[Question, None, Ranking | None]:
        """Looks for a model that fits inside the piece, and then judges the pixels under it as any other outline."""
        crowd = ranking
        if ranking.lenient_log_odds < 0:
            crowd = Ranking(ranking.outline, whole, ranking.only, self._weights)
            yield crowd, rounds.CROWDED
        if not crowd.alignments or crowd.alignments[0].residuals.visible < _EMBEDDED_VISIBLE:
            return None
        part, rest = touching.split(piece, self._drawing(crowd))
        pieces, outside = Pieces(part), float(rest.mask.sum() / piece.mask.sum())
        if not pieces.by_size or outside < _CRUMB:
            return None
        outlines = versions(pieces, [pieces.by_size[:1]], part, whole, self._scene)
        found = yield from self._identify(outlines, whole, ranking.only, outside)
        return found if found and found.log_odds_if_explained >= _SEVERAL_LOG_ODDS else None

    def _accounted(self, ranking: Ranking | None, pieces: Pieces, near: list[int], tried: list[int]) -> list[int]:
        """The first of the near pieces and its crumbs, and any piece tried with it that lies on the object found."""
        least = max(_CRUMB * pieces.areas[near[0]], LEAST_AREA)
        taken = [piece for piece in near if piece == near[0] or pieces.areas[piece] < least]
        if ranking and len(taken) < len(tried) and max(ranking.log_odds, ranking.lenient_log_odds) >= 0:
            drawn = self._drawing(ranking)
            taken += [piece for piece in tried if touching.covers(drawn, pieces.loop(piece)).mean() > 0.5]
        return taken

    def _drawing(self, ranking: Ranking) -> Region:
        """The best alignment's silhouette, with a margin."""
        best, outline = ranking.alignments[0], ranking.outline
        model, reach = self._models[best.model], round(_MARGIN * outline.noise_pixels)
        pose = outline.viewport.pose(best.pose, model.arrays["ball"][0])
        pixels, seen = (
            pose.project(mesh_of(model).vertices, self._scene.camera),
            outline.viewport.pixels(outline.points),
        )
        span = np.ptp(seen, axis=0).max()  # a wild pose must not make a vast drawing
        corner = np.floor(np.maximum(pixels.min(0), seen.min(0) - span)) - reach
        size = (np.minimum(pixels.max(0), seen.max(0) + span) - corner + reach + 2).clip(1).astype(int)
        mask = fill(np.ascontiguousarray(pixels - corner), model.arrays["adjacency"], *size.tolist())
        return Region(cv2.dilate(mask.view(np.uint8), square(reach)).view(bool), *corner.astype(int).tolist())


def _count_clutter(objects: list[Ranking]) -> None:
    """Tell each object of one region how the others fared."""
    passed = [each.log_odds >= 0 for each in objects]
    known, unknown = sum(passed), len(passed) - sum(passed)
    for each, passes in zip(objects, passed, strict=True):
        each.surroundings = each.surroundings._replace(clutter=(unknown - (not passes)) / (1 + known - passes))
