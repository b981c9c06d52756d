"""One scene's passage through the loop: it carries each of a schedule's rounds to the index and to verification."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Protocol

import attrs

from recog.arrays import Array
from recog.fits import Fit
from recog.protocols import Candidates, Hits, Hypotheses, Query, Search
from recog.results import Detection, Trial
from recog.retrieve.fragments import scene_fragments
from recog.retrieve.moments import magnitude_codes
from recog.retrieve.view_candidates import SilhouetteCandidates
from recog.retrieve.views import PARTS
from recog.silhouettes.fits import mask_fits
from recog.silhouettes.photographs.ranking import PhotoRanking
from recog.silhouettes.photographs.rounds import PhotoRound
from recog.silhouettes.ranking import Ranking
from recog.silhouettes.rounds import Round
from recog.silhouettes.schedule import Schedule
from recog.silhouettes.stages import Question, Stages


class Plan(Protocol):
    """A schedule for one kind of scene: masks alone, or masks on a photograph."""

    def rounds(self) -> Iterator[Question]: ...

    def fits(self) -> list[Fit]: ...


@attrs.frozen
class MaskPlan:
    """Implements `Plan` for masks alone."""

    schedule: Schedule
    stages: Stages

    def rounds(self) -> Iterator[Question]:
        return self.schedule.rounds()

    def fits(self) -> list[Fit]:
        models, refine = self.stages.models, self.stages.options.refine
        return [fit for ranking in self.schedule.objects for fit in mask_fits(ranking, models, refine)]


@attrs.frozen(eq=False, kw_only=True)
class _OutlineQuery(Query):
    """`frames` are those of the outline's fragments, if the codes are theirs."""

    ranking: Ranking | PhotoRanking
    stage: Round | PhotoRound
    retrieval: Round
    moments: Array
    frames: Array | None


@attrs.frozen(eq=False)
class _OutlineCandidates(SilhouetteCandidates):
    query: _OutlineQuery


@attrs.frozen(eq=False)
class SilhouetteSearch:
    """Implements `Search`."""

    stages: Stages
    plan: Plan

    def queries(self) -> Iterator[Query]:
        for ranking, stage in self.plan.rounds():
            asked, outline, moments = (
                stage.retrieval if isinstance(stage, PhotoRound) else stage,
                ranking.outline,
                ranking.moments,
            )
            if asked.index_name == PARTS:
                codes, frames = scene_fragments(outline.points, outline.starts, asked.corners, asked.shortest)
            else:
                codes, frames = magnitude_codes(moments)[None], None
            yield _OutlineQuery(
                index=asked.index_name,
                codes=codes,
                neighbours=asked.neighbours,
                probes=asked.probes,
                models=ranking.only,
                ranking=ranking,
                stage=stage,
                retrieval=asked,
                moments=moments,
                frames=frames,
            )

    def candidates(self, query: _OutlineQuery, hits: Hits) -> SilhouetteCandidates:
        retriever, outline, most = self.stages.retriever, query.ranking.outline, query.retrieval.candidates
        if query.frames is None:
            views = retriever.whole(hits, query.moments, outline.viewport, most)
        else:
            views = retriever.parts(hits, query.frames, outline.viewport, most)
        return _OutlineCandidates(self.stages.models, *views, query.frames is None, query.moments, outline.fine, query)

    def verify(self, candidates: _OutlineCandidates, proposals: Mapping[str, Hypotheses]) -> None:
        query, stages = candidates.query, self.stages
        ranking, outline = query.ranking, query.ranking.outline
        finalists = stages.masks.finalists(outline, candidates, proposals, query.retrieval)
        if isinstance(ranking, Ranking):
            aligned = stages.masks.aligned(outline, finalists, query.retrieval.exact)
            ranking.add(aligned + stages.masks.variations(outline, aligned, query.retrieval))
        else:
            assert isinstance(query.stage, PhotoRound)
            ranking.add(stages.photographs.matches(outline, ranking.crop, finalists, ranking.matches, query.stage))

    def detections(self) -> list[Fit]:
        return self.plan.fits()

    def rejected(self) -> list[Trial]:
        return []


class JoinedSearches:
    """Implements `Search` for a scene with two kinds of evidence. `adapt` is applied to the fits of the first."""

    def __init__(self, first: SilhouetteSearch, second: Search, adapt: Callable[[list[Fit]], list[Fit]] = list) -> None:
        self._first, self._second, self._adapt = first, second, adapt

    def queries(self) -> Iterator[Query]:
        yield from self._first.queries()
        yield from self._second.queries()

    def candidates(self, query: Any, hits: Hits) -> Candidates:
        return (self._first if isinstance(query, _OutlineQuery) else self._second).candidates(query, hits)

    def verify(self, candidates: Any, proposals: Mapping[str, Hypotheses]) -> None:
        (self._first if isinstance(candidates, _OutlineCandidates) else self._second).verify(candidates, proposals)

    def detections(self) -> Sequence[Fit | Detection]:
        return [*self._adapt(self._first.detections()), *self._second.detections()]

    def rejected(self) -> list[Trial]:
        return []
