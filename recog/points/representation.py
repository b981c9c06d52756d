"""The representation that the `points` plugin registers."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

import attrs
import numpy as np

from recog.arrays import Array
from recog.fits import Fit
from recog.models import ModelSet
from recog.options import Options
from recog.protocols import Description, Search
from recog.results import Detection
from recog.retrieve.point_aspects import Aspects
from recog.scene import Scene
from recog.sources import PointCloud, ReferenceViews, Source

if TYPE_CHECKING:
    from recog.points.verification import PointVerifier


@attrs.frozen
class Points:
    """Models of interest points, found in lists of points and in photographs."""

    name = "points"
    default_estimators = ("svd", "pnp")

    def accepts(self, source: Source) -> bool:
        return isinstance(source, ReferenceViews | PointCloud)

    def describe(self, source: ReferenceViews | PointCloud) -> Description:
        from recog.describe.point_models import describe

        return describe(source)

    def matcher(self, models: ModelSet, options: Options) -> "_Matcher":
        return _Matcher(models, options)


@attrs.frozen(eq=False, slots=False)
class _Matcher:
    """Implements `Matcher` and `Refiner`. It imports scipy and the kernels late, since masks need not wait for them."""

    models: ModelSet
    options: Options

    @cached_property
    def _aspects(self) -> Aspects:
        return Aspects(self.models)

    @cached_property
    def _allowed(self) -> Array:
        return np.isin(self.models.names, self.options.models or self.models.names)[self._aspects.model]

    def search(self, scene: Scene) -> Search | None:
        if (scene.points is None and scene.photograph is None) or not self._allowed.any():
            return None
        from recog.points.search import PointSearch

        return PointSearch(self._verifier(scene), self._allowed, self.options, scene)

    def refine(self, scene: Scene, model: int, start: Detection) -> Sequence[Fit]:
        from recog.points.starts import refined_fits

        retrieve = partial(self.models.retrieve, allowed=np.array([model]))
        return refined_fits(self._verifier(scene), retrieve, scene, model, start)

    def _verifier(self, scene: Scene) -> "PointVerifier":
        from recog.points.verification import PointVerifier
        from recog.retrieve.point_detection import Lens

        self.options.check_camera(scene.camera is not None)
        choices = max(int(self._allowed.sum()), 1)
        return PointVerifier(self._aspects, Lens(scene.camera), choices, self.options.refine, scene.points is not None)
