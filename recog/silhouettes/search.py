"""One scene's passage through the loop: it carries each of a schedule's rounds to the index and to verification."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Protocol

import attrs

from recog.arrays import Array
from recog.fits import Fit
from recog.protocols import Hits, Hypotheses, Query
from recog.results import Trial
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
    """A schedule for one kind of scene: masks, masks on a photograph, or a photograph alone."""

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


@attrs.frozen
class JoinedPlans:
    """Implements `Plan` for a scene with two kinds of evidence, as a detector's file may have masks and boxes."""

    first: Plan
    second: Plan

    def rounds(self) -> Iterator[Question]:
        return chain(self.first.rounds(), self.second.rounds())

    def fits(self) -> list[Fit]:
        return self.first.fits() + self.second.fits()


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
