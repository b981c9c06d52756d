"""One scene's passage through the loop: named points, points in no order, or a photograph."""

import math
from collections.abc import Iterator, Mapping, Sequence

import attrs
import numpy as np

from recog.arrays import Array
from recog.core.priors import Priors
from recog.core.suppression import Winner, suppress
from recog.fits import Fit
from recog.options import Options
from recog.points.fits import PointFit
from recog.points.verification import PointVerifier
from recog.protocols import Hits, Hypotheses
from recog.refine.point_matching import PointAlignment
from recog.results import Trial, score_of
from recog.retrieve.corner_votes import CornerQuery
from recog.retrieve.named_points import named_query
from recog.retrieve.point_aspects import Form
from recog.retrieve.point_candidates import PointCandidates
from recog.retrieve.point_correspondences import Correspondences, PointQuery
from recog.retrieve.point_detection import bare_corners, described_corners
from recog.retrieve.unordered_points import UnorderedSearch
from recog.scene import Scene
from recog.score.point_ranges import valid_views

_SURE = 10.0  # log odds beyond which an object's points are left out of the search
_WELL_SEEN = 0.5  # unless less of it shows: then a better explanation of them may yet turn up
_PROMISING = -12.0  # views with less are kept only for want of better
_SAME = 0.6  # views of one aspect that share more of their correspondences are one


@attrs.frozen(eq=False, kw_only=True)
class _Candidates(PointCandidates):
    correspondences: Correspondences


class PointSearch:
    """Implements `Search`. `allowed` marks the aspects that may be present."""

    def __init__(self, verifier: PointVerifier, allowed: Array, options: Options, scene: Scene) -> None:
        self._verifier, self._allowed, self._scene = verifier, allowed, scene
        self._priors, self._most = Priors(options), options.max_instances or math.inf
        self._found: list[list[PointFit]] = []  # for each view, the fits of its poses
        self._winners: list[Winner] = []  # among those that the priors allow
        self._best_valid: tuple[float, PointAlignment] | None = None
        self._first_invalid: PointAlignment | None = None

    def queries(self) -> Iterator[PointQuery]:
        for query in self._every_query():
            yield query
            if sum(map(_is_sure, self._winners)) >= self._most:
                return

    def candidates(self, query: PointQuery, hits: Hits) -> PointCandidates:
        pairs, aspects = query.correspondences(hits), self._verifier.aspects
        aspect, used = pairs.aspect, pairs.point[..., None] >= 0
        return _Candidates(
            models=aspects.models,
            model=aspects.model[aspect],
            aspect=aspects.number[aspect],
            point=pairs.point.copy(),
            model_points=aspects.points[aspects.start[aspect, None] + pairs.point] * used,
            scene_points=pairs.scene.table[pairs.row, :2] * used,
            euclidean=aspects.form[aspect] == Form.EUCLIDEAN,
            camera=self._verifier.lens.pinhole,
            correspondences=pairs,
        )

    def verify(self, candidates: _Candidates, proposals: Mapping[str, Hypotheses]) -> None:
        grown = [each for name in proposals for each in self._grown(candidates.correspondences, name, proposals[name])]
        ranked = sorted(((self._verifier.log_odds(each), each) for each in grown), key=lambda pair: -pair[0])
        if ranked and ranked[0][0] > (self._best_valid[0] if self._best_valid else -math.inf):
            self._best_valid = ranked[0]
        fresh: list[PointAlignment] = []
        for log_odds, alignment in ranked:
            if log_odds > _PROMISING and not any(_same(alignment, other) for other in fresh):
                fresh.append(alignment)
        for alignment in fresh:
            self._keep(self._verifier.fits(alignment))
        if fresh:
            self._winners = suppress(fit for fits in self._found for fit in self._agreeing(fits))

    def detections(self) -> Sequence[Fit]:
        if not self._found:
            return self._last_resort()
        left_out = set(self._chance_fits())
        return [fit for fits in self._found for fit in fits if fit not in left_out]

    def rejected(self) -> Sequence[Trial]:
        return [
            Trial(fit.detection(score_of(min(fit.log_odds, log_odds))), fit.flaw or "clutter could match as well")
            for fit, log_odds in self._chance_fits().items()
        ]

    def _every_query(self) -> Iterator[PointQuery]:
        aspects, lens, allowed, scene = self._verifier.aspects, self._verifier.lens, self._allowed, self._scene
        if scene.points is not None:
            points = lens.undistort(scene.points)
            if scene.point_names and (named := named_query(aspects, allowed, points, scene.point_names)):
                yield named
            else:
                yield from UnorderedSearch(aspects, allowed, points, lens.pinhole).queries(self._explained)
        elif scene.photograph is not None:
            if rivals := int((allowed & aspects.has_corners).sum()):
                found, points = described_corners(scene.photograph, lens)
                if len(points):
                    yield CornerQuery.of(aspects, rivals, found, points)
            if (bare := allowed & ~aspects.has_corners).any():
                points = bare_corners(scene.photograph, lens, int(aspects.landmarks[bare].max()))
                yield from UnorderedSearch(aspects, bare, points, lens.pinhole).queries(self._explained)

    def _grown(self, pairs: Correspondences, estimator: str, hypotheses: Hypotheses) -> Iterator[PointAlignment]:
        """The hypotheses that pass the range test, with their inliers."""
        rows = hypotheses.candidate
        if not len(rows):
            return
        projections = np.tile(np.eye(4)[1:], (len(rows), 1, 1))
        projections[:, : hypotheses.projection.shape[1]] = hypotheses.projection
        valid = valid_views(self._verifier.aspects, pairs, rows, projections)
        for row, projection, is_valid in zip(rows.tolist(), projections, valid.tolist(), strict=True):
            if is_valid:
                yield self._verifier.grown(pairs, row, estimator, projection)
            elif self._first_invalid is None:
                invalid = self._verifier.grown(pairs, row, estimator, projection)
                self._first_invalid = invalid if self._verifier.log_odds(invalid) > -math.inf else None

    def _keep(self, fits: list[PointFit]) -> None:
        """Add a view's fits, or let them replace poorer ones of the same view."""
        for number, others in enumerate(self._found if fits else ()):
            if _same(fits[0].alignment, others[0].alignment):
                self._found[number] = max(others, fits, key=self._best_log_odds)
                return
        self._found += [fits] if fits else []

    def _agreeing(self, fits: list[PointFit]) -> list[PointFit]:
        return [fit for fit in fits if not self._priors.objection(fit)]

    def _best_log_odds(self, fits: list[PointFit]) -> float:
        return max((fit.log_odds for fit in self._agreeing(fits)), default=-math.inf)

    def _explained(self) -> Array:
        """The rows of the unordered points that sure fits account for."""
        fits = [fit for winner in filter(_is_sure, self._winners) for fit in (winner.fit, *winner.repeats)]
        return np.concatenate([np.empty(0, int), *(each.sites for each in map(_unordered, fits) if each)])

    def _chance_fits(self) -> dict[Fit, float]:
        """The fits of evidence that clutter explains better, with its log odds. The best guess is never among them."""
        poor = [winner for winner in self._winners[1:] if winner.log_odds < 0]
        return {fit: winner.log_odds for winner in poor for fit in (winner.fit, *winner.rivals, *winner.repeats)}

    def _last_resort(self) -> list[PointFit]:
        """The best guess, where no view was promising."""
        if self._best_valid:
            return self._verifier.fits(self._best_valid[1])
        return self._verifier.fits(self._first_invalid, "it fails the range test") if self._first_invalid else []


def _same(first: PointAlignment, second: PointAlignment) -> bool:
    if first.aspect != second.aspect:
        return False
    both = (first.match >= 0) & (second.match >= 0)
    alike = np.count_nonzero(first.scene.sites[first.match[both]] == second.scene.sites[second.match[both]])
    return bool(alike > _SAME * min(np.count_nonzero(first.match >= 0), np.count_nonzero(second.match >= 0)))


def _unordered(fit: Fit) -> PointAlignment | None:
    """The fit's alignment, if it is with unordered points."""
    return fit.alignment if isinstance(fit, PointFit) and fit.alignment.scene.kind == "unordered" else None


def _is_sure(winner: Winner) -> bool:
    alignment = _unordered(winner.fit)
    if winner.log_odds <= _SURE or alignment is None:
        return winner.log_odds > _SURE
    lost = 0 if winner.lost is None else np.count_nonzero(winner.lost)
    return bool(len(alignment.inliers) - lost >= _WELL_SEEN * len(alignment.points))
