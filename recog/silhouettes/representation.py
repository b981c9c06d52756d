"""The representation of meshes and posed views."""

import attrs

from recog.describe.layout import is_mesh
from recog.describe.meshes import describe_mesh
from recog.describe.posed_views import describe_posed_views
from recog.errors import InputError
from recog.fits import Fit
from recog.geometry.mesh import Mesh
from recog.models import ModelSet
from recog.options import Options
from recog.pictures import segment
from recog.pictures.backlight import is_backlit
from recog.protocols import Description
from recog.results import Detection
from recog.scene import Scene
from recog.silhouettes.schedule import Schedule
from recog.silhouettes.search import JoinedPlans, MaskPlan, Plan, SilhouetteSearch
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

    def search(self, scene: Scene) -> SilhouetteSearch | None:
        plan = self._plan(scene)
        if plan is None:
            return None
        self._stages.options.check_camera(scene.camera is not None)
        return SilhouetteSearch(self._stages, plan)

    def refine(self, scene: Scene, model: int, start: Detection) -> list[Fit]:
        from recog.silhouettes.starts import refined_fits

        regions = scene.regions
        if scene.photograph is None and scene.points is not None and not regions:
            raise InputError(f"{start.model} is found in masks and photographs, not in points")
        if scene.photograph is not None and not regions:
            plain = segment(scene.photograph)
            if is_backlit(scene.photograph, plain) or not is_mesh(self._stages.models[model]):
                scene, regions = attrs.evolve(scene, photograph=None), plain
        self._stages.options.check_camera(scene.camera is not None)
        return refined_fits(attrs.evolve(scene, regions=regions), self._stages, model, start)

    def _plan(self, scene: Scene) -> Plan | None:
        """Modules for photographs are imported late, since masks need not wait for them."""
        stages, regions = self._stages, scene.regions
        if scene.photograph is not None and (regions or scene.boxes or not scene.masked):
            from recog.silhouettes.photographs.masked import MaskedSchedule
            from recog.silhouettes.photographs.unmasked import UnmaskedSchedule

            if regions or scene.boxes:
                return JoinedPlans(
                    MaskedSchedule(scene, stages), UnmaskedSchedule(attrs.evolve(scene, masked=True), stages, ())
                )
            regions = segment(scene.photograph)
            if stages.any_mesh and not is_backlit(scene.photograph, regions):
                return UnmaskedSchedule(scene, stages, regions)
        return MaskPlan(Schedule(scene, regions, stages.models), stages) if regions else None
