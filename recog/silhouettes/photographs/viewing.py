"""Views of a library's meshes, drawn when they are first needed. Storing them would double a library's size."""

from functools import lru_cache

import numpy as np

from recog.arrays import Array
from recog.describe.layout import surface_of
from recog.geometry.rows import DILATION, ORIGIN_X, SCALE
from recog.geometry.sphere import even_directions, upright_rotations
from recog.models import ModelSet
from recog.render.appearance import ALBEDO, SLOPES_X, VALUES
from recog.render.views import Renderer, View

_DIRECTIONS = even_directions(400)  # about 10 degrees apart
_ROTATIONS = upright_rotations(_DIRECTIONS)
_COLOUR_STEP = 33  # between the directions from which mean colours are taken
_GYRATION = 14.0  # pixels in a coarse view's usual radius of gyration, which gives about 300 samples
_CONTOUR_SPACING = 2.0  # in a coarse view, in pixels
_LARGEST_ZOOM = 120.0  # pixels in a model's radius
_VIEWS_KEPT, _MODELS_KEPT = 4096, 256  # about 130 MB and 30 MB


class Viewer:
    """Threads may share one. What it keeps changes no result."""

    def __init__(self, models: ModelSet) -> None:
        self._models = models
        self._renderer = lru_cache(_MODELS_KEPT)(self._new_renderer)
        self._coarse = lru_cache(_VIEWS_KEPT)(self._new_coarse)

    def coarse(self, models: Array, poses: Array, spread: float) -> list[View]:
        """For each pose, a small view from afar along the nearest of some fixed directions."""
        rays = np.c_[poses[:, ORIGIN_X:DILATION] * spread, np.ones(len(poses))]
        nearest = ((rays[:, None] @ poses[:, :9].reshape(-1, 3, 3))[:, 0] @ _DIRECTIONS.T).argmin(1)
        return list(map(self._coarse, models.tolist(), nearest.tolist()))

    def exact(self, models: Array, poses: Array, spread: float, resolution: float, spacing: float) -> list[View]:
        """Each pose's own view, at `resolution` pixels a scene unit, with contour points `spacing` units apart."""
        views = []
        for model, pose in zip(models.tolist(), poses, strict=True):
            scale, x, y = pose[SCALE:DILATION].tolist()
            zoom, eye = min(scale * resolution, _LARGEST_ZOOM), (x / scale, y / scale, spread * scale)
            views.append(
                self._renderer(model)[0].view(pose[:9].reshape(3, 3), eye, zoom, max(spacing * zoom / scale, 1.0))
            )
        return views

    def colours(self, model: int) -> Array:
        """A model's mean colours (n, 3) from a few sides, as `colour_channels` gives them; none if it has none."""
        views = [self._coarse(model, direction) for direction in range(0, len(_DIRECTIONS), _COLOUR_STEP)]
        means = [
            view.samples[VALUES + ALBEDO : SLOPES_X].mean(1) for view in views if view.is_coloured and view.samples.size
        ]
        return np.array(means).reshape(-1, 3)

    def _new_renderer(self, number: int) -> tuple[Renderer, float]:
        """With the zoom of its coarse views."""
        model = self._models[number]
        zoom = min(_GYRATION / float(np.median(model.arrays["frames"][:, 2])), _LARGEST_ZOOM)
        return Renderer(surface_of(model), model.arrays["vertices"], model.arrays["adjacency"]), zoom

    def _new_coarse(self, model: int, direction: int) -> View:
        renderer, zoom = self._renderer(model)
        return renderer.view(_ROTATIONS[direction], (0.0, 0.0, 0.0), zoom, _CONTOUR_SPACING)
