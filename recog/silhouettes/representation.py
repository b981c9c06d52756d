"""The representation of meshes and posed views."""

from collections.abc import Sequence
from functools import partial

import attrs

from recog.describe.layout import has_surface
from recog.describe.meshes import describe_mesh
from recog.describe.posed_views import describe_posed_views
from recog.errors import InputError
from recog.fits import Fit
from recog.geometry.mesh import Mesh
from recog.models import ModelSet
from recog.options import Options
from recog.pictures import segment
from recog.pictures.backlight import is_backlit
from recog.protocols import Description, Search
from recog.results import Detection
from recog.scene import Region, Scene
from recog.silhouettes.schedule import Schedule
from recog.silhouettes.search import JoinedSearches, MaskPlan, SilhouetteSearch
from recog.silhouettes.stages import Stages
from recog.sources import PosedViews, Source


class Silhouettes:
    """Groups are whole outlines and their fragments; verification compares a model with a mask or a photograph."""

    name = "silhouettes"
    default_estimators = ("phase",)

    def accepts(self, source: Source) -> bool:
        return isinstance(source, Mesh | PosedViews)

    def describe(self, source: Mesh | PosedViews) -> Description:
        return describe_mesh(source) if isinstance(source, Mesh) else describe_posed_views(source)

    def matcher(self, models: ModelSet, options: Options) -> "_Matcher":
        return _Matcher(models, options)


class _Matcher:
    """Implements `Matcher` and `Refiner`."""

    def __init__(self, models: ModelSet, options: Options) -> None:
        self._stages = Stages.of(models, options)

    def search(self, scene: Scene) -> Search | None:
        search = self._search(scene)
        if search is not None:
            self._stages.options.check_camera(scene.camera is not None)
        return search

    def refine(self, scene: Scene, model: int, start: Detection) -> list[Fit]:
        from recog.silhouettes.starts import refined_fits

        regions = scene.regions
        if scene.photograph is None and scene.points is not None and not regions:
            raise InputError(f"{start.model} is found in masks and photographs, not in points")
        if scene.photograph is not None and not regions:
            plain = segment(scene.photograph)
            if is_backlit(scene.photograph, plain) or not has_surface(self._stages.models[model]):
                scene, regions = attrs.evolve(scene, photograph=None), plain
        self._stages.options.check_camera(scene.camera is not None)
        return refined_fits(attrs.evolve(scene, regions=regions), self._stages, model, start)

    def _search(self, scene: Scene) -> Search | None:
        """Modules for photographs are imported late, since masks need not wait for them."""
        stages, regions = self._stages, scene.regions
        if scene.photograph is not None and (regions or scene.boxes or not scene.masked):
            from recog.silhouettes.photographs.masked import MaskedSchedule
            from recog.silhouettes.photographs.unmasked import UnmaskedSearch, beside_meshes

            if regions or scene.boxes:
                boxed = UnmaskedSearch(attrs.evolve(scene, masked=True), stages)
                return JoinedSearches(SilhouetteSearch(stages, MaskedSchedule(scene, stages)), boxed)
            regions, size = segment(scene.photograph), scene.photograph.shape[1::-1]
            if len(stages.surfaces) and not is_backlit(scene.photograph, regions):
                posed_views = self._on_masks(scene, () if stages.all_meshes else regions)
                return JoinedSearches(
                    posed_views, UnmaskedSearch(scene, stages, regions), partial(beside_meshes, size=size)
                )
        return self._on_masks(scene, regions) if regions else None

    def _on_masks(self, scene: Scene, regions: Sequence[Region]) -> SilhouetteSearch:
        return SilhouetteSearch(self._stages, MaskPlan(Schedule(scene, regions, self._stages.models), self._stages))
