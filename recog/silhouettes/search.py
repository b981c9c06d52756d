"""One scene's passage through the loop: it carries each of the schedule's rounds to the index and to verification."""

from collections.abc import Iterator, Mapping

import attrs

from recog.arrays import Array
from recog.fits import Fit
from recog.models import ModelSet
from recog.options import Options
from recog.protocols import Hits, Hypotheses, Query
from recog.results import Trial
from recog.retrieve.fragments import scene_fragments
from recog.retrieve.moments import magnitude_codes
from recog.retrieve.view_candidates import SilhouetteCandidates
from recog.retrieve.views import PARTS, ViewRetriever
from recog.silhouettes.fits import mask_fits
from recog.silhouettes.ranking import Ranking
from recog.silhouettes.rounds import Round
from recog.silhouettes.schedule import Schedule
from recog.silhouettes.verification import MaskVerifier


@attrs.frozen(eq=False)
class Stages:
    """What the searches of one matcher share."""

    models: ModelSet
    options: Options
    retriever: ViewRetriever
    masks: MaskVerifier


@attrs.frozen(eq=False, kw_only=True)
class _OutlineQuery(Query):
    """`frames` are those of the outline's fragments, if the codes are theirs."""

    ranking: Ranking
    stage: Round
    frames: Array | None


@attrs.frozen(eq=False)
class _OutlineCandidates(SilhouetteCandidates):
    query: _OutlineQuery


@attrs.frozen(eq=False)
class SilhouetteSearch:
    """Implements `Search`."""

    stages: Stages
    schedule: Schedule

    def queries(self) -> Iterator[Query]:
        for ranking, stage in self.schedule.rounds():
            if stage.index_name == PARTS:
                outline = ranking.outline
                codes, frames = scene_fragments(outline.points, outline.starts, stage.corners, stage.shortest)
            else:
                codes, frames = magnitude_codes(ranking.moments)[None], None
            asked = stage.index_name, codes, stage.neighbours, stage.probes, ranking.only
            yield _OutlineQuery(*asked, ranking=ranking, stage=stage, frames=frames)

    def candidates(self, query: _OutlineQuery, hits: Hits) -> SilhouetteCandidates:
        retriever, ranking, most = self.stages.retriever, query.ranking, query.stage.candidates
        if query.frames is None:
            views = retriever.whole(hits, ranking.moments, ranking.outline.viewport, most)
        else:
            views = retriever.parts(hits, query.frames, ranking.outline.viewport, most)
        whole = query.frames is None
        return _OutlineCandidates(self.stages.models, *views, whole, ranking.moments, ranking.outline.fine, query)

    def verify(self, candidates: _OutlineCandidates, proposals: Mapping[str, Hypotheses]) -> None:
        ranking, stage, masks = candidates.query.ranking, candidates.query.stage, self.stages.masks
        finalists = masks.finalists(ranking.outline, candidates, proposals, stage)
        ranking.add(masks.aligned(ranking.outline, finalists, stage.exact))

    def detections(self) -> list[Fit]:
        models, refine = self.stages.models, self.stages.options.refine
        return [fit for ranking in self.schedule.objects for fit in mask_fits(ranking, models, refine)]

    def rejected(self) -> list[Trial]:
        return []
