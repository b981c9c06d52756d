"""The search of a photograph behind given masks."""

from collections.abc import Iterator

from recog.describe.layout import is_mesh
from recog.fits import Fit, Support
from recog.outlines.crop import Crop
from recog.outlines.instances import instance_outline
from recog.outlines.outline import Outline
from recog.scene import Region, Scene
from recog.score.photographs import MASKED
from recog.silhouettes.fits import mask_fits
from recog.silhouettes.photographs.fits import photo_fits
from recog.silhouettes.photographs.ranking import PhotoRanking
from recog.silhouettes.photographs.rounds import THOROUGH
from recog.silhouettes.schedule import Schedule
from recog.silhouettes.stages import Question, Stages


class MaskedSchedule:
    """The photograph decides between meshes.

    A mask is searched alone first if it may hold several objects, or may show posed views, which have no surface.
    """

    def __init__(self, scene: Scene, stages: Stages) -> None:
        self._scene, self._stages = scene, stages
        self._direct = [region for region in scene.regions if region.single and stages.all_meshes]
        self._alone = Schedule(scene, [each for each in scene.regions if each not in self._direct], stages.models)
        self.rankings: list[tuple[PhotoRanking, Region]] = []

    def rounds(self) -> Iterator[Question]:
        yield from self._alone.rounds()
        for outline, region in self._outlines() if self._stages.any_mesh else ():
            ranking = masked_ranking(outline, region, self._scene, self._stages)
            self.rankings.append((ranking, region))
            yield from ranking.until_sure(THOROUGH)

    def fits(self) -> list[Fit]:
        models, refine = self._stages.models, self._stages.options.refine
        fits = [
            fit for each in self._alone.objects for fit in mask_fits(each, models, refine) if not is_mesh(fit.model)
        ]
        for ranking, region in self.rankings:
            fits += photo_fits(ranking, Support(ranking.outline), region.instance, models, refine)
        return fits

    def _outlines(self) -> Iterator[tuple[Outline, Region]]:
        yield from ((each.outline, each.region) for each in self._alone.objects)
        for region in self._direct:
            if region.label in (None, *self._stages.models.names):
                outline = instance_outline(region, self._scene.size, self._scene.camera)
                yield from [(outline, region)] if outline else []


def masked_ranking(outline: Outline, region: Region, scene: Scene, stages: Stages) -> PhotoRanking:
    """An empty one, for an outline that is all or part of a region."""
    assert scene.photograph is not None
    crop = Crop.of(scene.photograph, outline, [other for other in scene.regions if other is not region])
    return PhotoRanking(outline, crop, stages.labelled(region.label), MASKED, stages.photographs.weights(MASKED))
