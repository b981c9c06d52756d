"""The representation of meshes and posed views."""

from recog.describe.meshes import describe_mesh
from recog.describe.posed_views import describe_posed_views
from recog.geometry.mesh import Mesh
from recog.models import ModelSet
from recog.options import Options
from recog.pictures import segment
from recog.protocols import Description
from recog.scene import Scene
from recog.silhouettes.search import SilhouetteSearch, Stages
from recog.sources import PosedViews, Source


class Silhouettes:
    """Groups are whole outlines and their fragments; verification aligns a model's contour with the scene's outline."""

    name = "silhouettes"
    default_estimators = ("phase",)

    def accepts(self, source: Source) -> bool:
        return isinstance(source, Mesh | PosedViews)

    def describe(self, source: Mesh | PosedViews) -> Description:
        return describe_mesh(source) if isinstance(source, Mesh) else describe_posed_views(source)

    def matcher(self, models: ModelSet, options: Options) -> "_Matcher":
        return _Matcher(models, options)


class _Matcher:
    def __init__(self, models: ModelSet, options: Options) -> None:
        self._stages = Stages.of(models, options)

    def search(self, scene: Scene) -> SilhouetteSearch | None:
        regions = scene.regions or (() if scene.photograph is None or scene.masked else segment(scene.photograph))
        if not regions:
            return None
        self._stages.options.check_camera(scene.camera is not None)
        return SilhouetteSearch(self._stages, scene, regions)
