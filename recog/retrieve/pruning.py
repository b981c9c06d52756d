"""The priors, applied early to rows of poses, so that no effort goes to what selection would turn down."""

from functools import cached_property

import numpy as np

from recog.arrays import Array
from recog.core.priors import Priors
from recog.core.world import can_rest, stable_poses_of
from recog.geometry.rows import DILATION, ORIGIN_X, SCALE
from recog.geometry.stable import FREE, Rest
from recog.geometry.viewport import Viewport
from recog.models import ModelSet
from recog.options import Options

_OFF_AXIS = 1.2  # distance over depth, at the side of a picture
_PINNED = 1e6  # a stiffness that nothing overcomes


class Pruner:
    def __init__(self, models: ModelSet, options: Options) -> None:
        self._models, self._balls, self._priors = models, models.column("ball"), Priors(options)
        self.given, self.resting = self._priors.given, options.resting
        self.scale_stiffness = 0.0 if options.scale is None else _PINNED

    def scales(self, models: Array, viewport: Viewport) -> Array:
        """The known scale, as each model's rows hold it."""
        return np.asarray(self._priors.options.scale * self._balls.read(models)[models, 3] / viewport.radius)

    def scale_ranges(self, models: Array, viewport: Viewport) -> tuple[Array, Array]:
        """The least and the greatest scale that each model's rows can have, wherever in the picture it lies."""
        radii, options = self._balls.read(models)[models, 3] / viewport.radius, self._priors.options
        if options.scale is not None:
            return radii * options.scale, radii * options.scale
        near, far = options.distance or (0, np.inf)
        return radii / far, radii / max(near, 1e-100) * _OFF_AXIS

    def rest(self, model: int, viewport: Viewport) -> Rest:
        """How a model can lie. It is free unless parts are said to rest, and it is a mesh."""
        if not (plane := self._plane(viewport)) or not len(stable := stable_poses_of(self._models[model])):
            return FREE
        up, height = plane
        return Rest(np.append(up, -height / self._models[model].arrays["ball"][0, 3]), stable)

    def allow(self, models: Array, rows: Array, viewport: Viewport, rough: bool) -> Array:
        """Which poses agree; `rough` ones are given slack."""
        radii = self._balls.read(models)[models, 3]
        allowed = self._priors.allow(*viewport.measures(rows, radii, self._ups[models]), rough)
        if plane := self._plane(viewport):
            (up, height), scales = plane, rows[:, SCALE] + 1e-100
            heights = (rows[:, ORIGIN_X:DILATION] @ up[:2] + up[2] / viewport.spread) / scales + height / radii
            allowed &= self._priors.near_plane(heights, height / radii, rough) | ~self._meshes[models]
        return allowed

    def _plane(self, viewport: Viewport) -> tuple[Array, float] | None:
        """As `Camera.plane`, in the viewport's frame; None unless parts are said to rest."""
        plane = viewport.camera.plane if self.resting and viewport.camera else None
        return None if plane is None or viewport.aim is None else (viewport.aim @ plane[0], plane[1])

    @cached_property
    def _meshes(self) -> Array:
        return np.array([can_rest(self._models[model]) for model in range(len(self._models))])

    @cached_property
    def _ups(self) -> Array:
        return np.array([self._priors.up(self._models[model]) for model in range(len(self._models))])
