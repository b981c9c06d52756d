"""Views of a library's meshes, drawn when they are first needed. Storing them would double a library's size."""

from functools import lru_cache

import numpy as np

from recog.arrays import Array
from recog.describe.layout import surface_of
from recog.geometry.rows import DILATION, ORIGIN_X, SCALE
from recog.geometry.sphere import even_directions, upright_rotations
from recog.models import ModelSet
from recog.render.bank import Bank, drawn_bank, single_view
from recog.render.views import Renderer, View
from recog.retrieve.templates import Templates

_DIRECTIONS = even_directions(400)  # about 10 degrees apart
_AXES = np.ascontiguousarray(_DIRECTIONS.T, np.float32)
_ROTATIONS = upright_rotations(_DIRECTIONS)
_AFAR = (0.0, 0.0, 0.0)
_GYRATION = 14.0  # pixels in a coarse view's usual radius of gyration, which gives about 300 samples
_CONTOUR_SPACING = 2.0  # in a coarse view, in pixels
_LARGEST_ZOOM = 120.0  # pixels in a model's radius
_BANK_DIRECTIONS = even_directions(256)  # about 13 degrees apart
_BANK_GYRATION = 20.0  # in pixels
_VIEWS_KEPT, _MODELS_KEPT, _BANKS_KEPT = 4096, 256, 128  # about 130 MB, 30 MB and 380 MB


class Viewer:
    """Threads may share one. What it keeps changes no result."""

    def __init__(self, models: ModelSet) -> None:
        self._models = models
        self._renderer = lru_cache(_MODELS_KEPT)(self._new_renderer)
        self.stored_views = lru_cache(_BANKS_KEPT)(self._stored_views)
        self.bank = lru_cache(_BANKS_KEPT)(self._new_bank)
        self.templates = lru_cache(_BANKS_KEPT)(lambda model: Templates.of(self.bank(model)))
        self._coarse = lru_cache(_VIEWS_KEPT)(self._new_coarse)

    def coarse(self, models: Array, poses: Array, spread: float) -> list[View]:
        """For each pose, a small view from afar along the nearest of some fixed directions."""
        rays = np.c_[poses[:, ORIGIN_X:DILATION] * spread, np.ones(len(poses))]
        nearest = ((rays[:, None] @ poses[:, :9].reshape(-1, 3, 3))[:, 0].astype(np.float32) @ _AXES).argmin(1)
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

    def single(self, model: int, pose: Array, spread: float, resolution: float) -> Bank:
        """A bank of one pose's own view."""
        return single_view(self.exact(np.array([model]), pose[None], spread, resolution, 1.5 / resolution)[0])

    def _stored_views(self, model: int) -> Array:
        """For each view of a model's bank, the one that the library holds from the same side."""
        arrays = self._models[model].arrays
        return np.asarray((_BANK_DIRECTIONS @ arrays["rotations"][arrays["nearness"] == 0, 2].T).argmax(1))

    def _new_bank(self, model: int) -> Bank:
        arrays, stored, (renderer, _) = self._models[model].arrays, self.stored_views(model), self._renderer(model)
        zooms = np.minimum(_BANK_GYRATION / arrays["frames"][stored, 2], _LARGEST_ZOOM).tolist()
        rotations = arrays["rotations"][stored].astype(float)
        return drawn_bank([renderer.view(each, _AFAR, zoom, 1.0) for each, zoom in zip(rotations, zooms, strict=True)])

    def _new_renderer(self, number: int) -> tuple[Renderer, float]:
        """With the zoom of its coarse views."""
        model = self._models[number]
        zoom = min(_GYRATION / float(np.median(model.arrays["frames"][:, 2])), _LARGEST_ZOOM)
        return Renderer(surface_of(model), model.arrays["vertices"], model.arrays["adjacency"]), zoom

    def _new_coarse(self, model: int, direction: int) -> View:
        renderer, zoom = self._renderer(model)
        return renderer.view(_ROTATIONS[direction], _AFAR, zoom, _CONTOUR_SPACING)
