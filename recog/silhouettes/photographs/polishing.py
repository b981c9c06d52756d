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
_LEAST_SCORE = 0.1  # a fit that scores less is seldom near enough to the truth to gain
# As how many independent measurements all the lines count, since their errors go together. What they share is mostly
# size and tilt, so they count for more where a plane gives those.
_INDEPENDENT, _INDEPENDENT_HELD = 6.5, 18.0


class Polished(NamedTuple):
    """`information` (6, 6) is as `MeshFit.pose_information` gives it."""

    viewport: Viewport
    row: Array
    information: Array


@attrs.define(eq=False, kw_only=True)
class PolishedFit(PhotoFit):
    """Polishing takes some milliseconds, so it waits until the fit is reported."""

    polish: Callable[[bool], Polished]
    _polished: Polished | None = None

    def detection(self, score: float, lost: Array | None = None) -> Detection:
        if score > _LEAST_SCORE:
            self._finish(self.reported is self.row)
        return super().detection(score, lost)

    def covariance(self) -> Array | None:
        if self.viewport.camera is not None:
            self._finish(False)
        return super().covariance()

    def pose_information(self) -> Array | None:
        return self._polished.information if self._polished else None

    def _finish(self, may_move: bool) -> None:
        if self._polished is None:
            self._polished = viewport, row, _ = self.polish(may_move)
            ball, is_refined = self.model.arrays["ball"][0], self.reported is self.row
            self.reported = row if is_refined else viewport.row(self.viewport.pose(self.reported, ball), ball)
            self.viewport, self.row = viewport, row


def polished(
    photograph: Array, stages: Stages, model: int, viewport: Viewport, row: Array, is_free: bool, may_move: bool
) -> Polished:
    """If it `is_free`, no plane holds it. Unless it `may_move`, only its information is wanted."""
    arrays, viewer, pruner = stages.models[model].arrays, stages.photographs.viewer, stages.photographs.pruner
    canvas = _canvas_about(rows.projected(row, arrays["vertices"], viewport.spread), viewport, photograph)
    level = Pyramid(canvas, canvas.inside, np.zeros(canvas.inside.shape, np.float32), linear_channels)[0]
    own, ball = canvas.viewport, arrays["ball"][0]
    start = own.row(viewport.pose(row, ball), ball)
    bank, poses = viewer.single(model, start, own.spread, canvas.resolution), start[None].copy()
    rest = FREE if is_free else pruner.rest(model, own)
    system = refine(bank, poses, own.spread, level, _EFFORT, Stiffness(1.0, pruner.scale_stiffness), rest, True)[:6, :6]
    information = system * (_INDEPENDENT_HELD if len(rest.stable) else _INDEPENDENT)
    degrees, growth = rows.degrees_between(start, poses[0]), abs(poses[0, rows.SCALE] / start[rows.SCALE] - 1)
    is_near = degrees < _MOST_DEGREES and growth < _MOST_GROWTH
    if may_move and is_near and pruner.allow(np.array([model]), poses, own, rough=False)[0]:
        return Polished(own, poses[0], information)
    return Polished(own, start, information / _DOUBT)


def _canvas_about(points: Array, viewport: Viewport, photograph: Array) -> Canvas:
    corners = viewport.pixels(points[[*points.argmin(0), *points.argmax(0)]]).clip(0, photograph.shape[1::-1])
    margin = _MARGIN * np.ptp(corners, axis=0).max() + 5
    (x, y), (width, height) = corners.min(0) - margin, np.ptp(corners, axis=0) + 2 * margin
    return Canvas.of(photograph, viewport.camera, (x, y, width, height), _PIXELS, _ZOOM)
