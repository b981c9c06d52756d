"""One scene's passage through the loop: it carries each of the schedule's rounds to the index and to verification."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import attrs
import numpy as np

from recog.arrays import Array
from recog.describe.layout import is_mesh
from recog.fits import Fit
from recog.models import ModelSet
from recog.options import Options
from recog.protocols import Hits, Hypotheses, Query
from recog.results import Trial
from recog.retrieve.fragments import scene_fragments
from recog.retrieve.moments import magnitude_codes
from recog.retrieve.pruning import Pruner
from recog.retrieve.view_candidates import SilhouetteCandidates
from recog.retrieve.views import PARTS, ViewRetriever
from recog.scene import Region, Scene
from recog.score.photographs import PHOTOGRAPH
from recog.silhouettes.fits import mask_fits
from recog.silhouettes.photo_ranking import PhotoRanking, instance_outline
from recog.silhouettes.photo_verification import PhotoVerifier
from recog.silhouettes.ranking import Ranking
from recog.silhouettes.rounds import Round
from recog.silhouettes.schedule import Schedule
from recog.silhouettes.verification import MaskVerifier
from recog.silhouettes.viewing import Viewer


@attrs.frozen(eq=False, slots=False)
class Stages:
    """What the searches of one matcher share."""

    models: ModelSet
    options: Options
    retriever: ViewRetriever
    masks: MaskVerifier
    photographs: PhotoVerifier

    @classmethod
    def of(cls, models: ModelSet, options: Options) -> "Stages":
        pruner = Pruner(models, options)
        verifiers = MaskVerifier(models, options, pruner), PhotoVerifier(models, options, pruner, Viewer(models))
        return cls(models, options, ViewRetriever(models, pruner), *verifiers)

    @cached_property
    def only_meshes(self) -> bool:
        return all(is_mesh(self.models[model]) for model in range(len(self.models)))


@attrs.frozen(eq=False, kw_only=True)
class _OutlineQuery(Query):
    """`frames` are those of the outline's fragments, if the codes are theirs."""

    ranking: Ranking | PhotoRanking
    stage: Round
    frames: Array | None


@attrs.frozen(eq=False)
class _OutlineCandidates(SilhouetteCandidates):
    query: _OutlineQuery


class SilhouetteSearch:
    """Implements `Search`.

    Where the scene has the photograph behind its masks, that decides between meshes. A mask is still searched alone
    first if it may hold several objects, or if it may show posed views, which have no surface to compare.
    """

    def __init__(self, stages: Stages, scene: Scene, regions: Sequence[Region]) -> None:
        self.stages, self._scene = stages, scene
        self._has_photograph = scene.photograph is not None and bool(scene.regions)
        self._direct = [each for each in regions if self._has_photograph and each.single and stages.only_meshes]
        self.schedule = Schedule(scene, [each for each in regions if each not in self._direct], stages.models)
        self.photographed: list[PhotoRanking] = []

    def queries(self) -> Iterator[Query]:
        for ranking, stage in self._rounds():
            if stage.index_name == PARTS:
                outline = ranking.outline
                codes, frames = scene_fragments(outline.points, outline.starts, stage.corners, stage.shortest)
            else:
                codes, frames = magnitude_codes(ranking.moments)[None], None
            yield _OutlineQuery(
                index=stage.index_name,
                codes=codes,
                neighbours=stage.neighbours,
                probes=stage.probes,
                models=ranking.only,
                ranking=ranking,
                stage=stage,
                frames=frames,
            )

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
        if isinstance(ranking, PhotoRanking):
            ranking.add(self.stages.photographs.matches(ranking.outline, ranking.crop, finalists, ranking.matches))
        else:
            aligned = masks.aligned(ranking.outline, finalists, stage.exact)
            ranking.add(aligned + masks.spun(ranking.outline, aligned, stage))

    def detections(self) -> list[Fit]:
        models, refine = self.stages.models, self.stages.options.refine
        fits = [fit for ranking in self.schedule.objects for fit in mask_fits(ranking, models, refine)]
        if self._has_photograph:
            fits = [fit for fit in fits if not is_mesh(fit.model)]
        return fits + [fit for ranking in self.photographed for fit in ranking.fits(models, refine)]

    def rejected(self) -> list[Trial]:
        return []

    def _rounds(self) -> Iterator[tuple[Ranking | PhotoRanking, Round]]:
        yield from self.schedule.rounds()
        for ranking in self._photo_rankings() if self._has_photograph else ():
            self.photographed.append(ranking)
            yield from ((ranking, stage) for stage in ranking.rounds())

    def _photo_rankings(self) -> Iterator[PhotoRanking]:
        scene, names, weights = self._scene, self.stages.models.names, self.stages.photographs.weights(PHOTOGRAPH)
        for found in self.schedule.objects:
            yield PhotoRanking(scene, found.outline, found.region, found.only, weights)
        for region in self._direct:
            if region.label in (None, *names) and (outline := instance_outline(region, scene)):
                only = None if region.label is None else np.array([names.index(region.label)])
                yield PhotoRanking(scene, outline, region, only, weights)
