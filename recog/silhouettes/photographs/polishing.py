"""The last refinement of a pose in a photograph: on a canvas of its own, at full resolution, in linear light.

A blurred edge lies where light is halfway between its sides. In log brightness, which suits the search, it seems a few
tenths of a pixel nearer the dark side, and that is millimetres of distance.
"""

from collections.abc import Callable
from typing import NamedTuple

import attrs
import numpy as np

from recog.arrays import Array
from recog.geometry import rows
from recog.geometry.stable import FREE
from recog.geometry.viewport import Viewport
from recog.pictures.canvas import Canvas
from recog.pictures.colour import linear_channels
from recog.pictures.pyramid import Pyramid
from recog.refine.gauss_newton import Stiffness
from recog.refine.unmasked import ALL_POINTS, Effort, refine
from recog.results import Detection
from recog.silhouettes.photographs.fits import PhotoFit
from recog.silhouettes.stages import Stages

_PIXELS, _ZOOM = 360 * 360, 2.0  # of the canvas at most; enlarging it places edges between the photograph's pixels
_MARGIN = 0.08  # about the object, as a share of its longer side
_EFFORT = Effort(0.0, ALL_POINTS, np.array([1.2, 1, 1, 0.8, 0.7, 0.7]), 1.0, 1.5, 0.0, 0.0)
# A pose that moves farther has followed details in which the mesh and the object differ. It stays, with more variance.
_MOST_DEGREES, _MOST_GROWTH, _DOUBT = 2.5, 0.015, 4.0
_LEAST_SCORE = 0.2  # a fit that scores less is seldom near enough to the truth to gain
_INDEPENDENT = 9.0  # as how many independent measurements all the lines count, since their errors go together


class Polished(NamedTuple):
    """`information` (6, 6) is the inverse of the row's covariance, in the unknowns of `refine.gauss_newton`."""

    viewport: Viewport
    row: Array
    information: Array


@attrs.define(eq=False, kw_only=True)
class PolishedFit(PhotoFit):
    """Polishing takes some milliseconds, so it waits until the fit is reported."""

    polish: Callable[[], Polished]
    _polished: Polished | None = None

    def detection(self, score: float, lost: Array | None = None) -> Detection:
        if self._polished is None and self.reported is self.row and score > _LEAST_SCORE:
            self._polished = self.polish()
            self.viewport, self.row, self.reported = self._polished.viewport, self._polished.row, self._polished.row
        return super().detection(score, lost)


def polished(photograph: Array, stages: Stages, model: int, viewport: Viewport, row: Array, is_free: bool) -> Polished:
    arrays, verifier = stages.models[model].arrays, stages.photographs
    points = rows.projected(row, arrays["vertices"], viewport.spread)
    corners = viewport.pixels(points[[*points.argmin(0), *points.argmax(0)]]).clip(0, photograph.shape[1::-1])
    low, sides = corners.min(0), np.ptp(corners, axis=0)
    margin = _MARGIN * sides.max() + 5
    canvas = Canvas.of(photograph, viewport.camera, (*(low - margin), *(sides + 2 * margin)), _PIXELS, _ZOOM)
    pyramid = Pyramid(canvas, canvas.inside, np.zeros(canvas.inside.shape, np.float32), linear_channels)
    poses, spread = (
        canvas.viewport.row(viewport.pose(row, arrays["ball"][0]), arrays["ball"][0])[None],
        canvas.viewport.spread,
    )
    bank = verifier.viewer.single(model, poses[0], spread, canvas.resolution)
    rest, stiffness = (
        FREE if is_free else verifier.pruner.rest(model, canvas.viewport),
        Stiffness(1.0, verifier.pruner.scale_stiffness),
    )
    start = poses[0].copy()
    system = refine(bank, poses, spread, pyramid[0], _EFFORT, stiffness, rest, True)[:6, :6]
    moved = (
        rows.degrees_between(start, poses[0]) / _MOST_DEGREES,
        abs(poses[0, rows.SCALE] / start[rows.SCALE] - 1) / _MOST_GROWTH,
    )
    is_kept = max(moved) < 1 and verifier.pruner.allow(np.array([model]), poses, canvas.viewport, rough=False)[0]
    row, trust = (poses[0], _INDEPENDENT) if is_kept else (start, _INDEPENDENT / _DOUBT)
    return Polished(canvas.viewport, row, trust * (np.triu(system) + np.triu(system, 1).T))
