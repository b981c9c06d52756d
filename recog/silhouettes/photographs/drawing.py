"""The outline that a model has in a pose, to stand in for a mask."""

import numpy as np

from recog.geometry.camera import Camera
from recog.geometry.pose import Pose
from recog.geometry.raster import fill
from recog.geometry.rows import DILATION, SCALE
from recog.geometry.viewport import Viewport
from recog.models import Model
from recog.outlines.outline import Outline
from recog.outlines.tracing import trace
from recog.render.contours import view_vertices

_RADIUS = 80.0  # of the drawing, in pixels, whatever the picture's size


def drawn_outline(model: Model, pose: Pose, camera: Camera | None) -> Outline | None:
    """None where the model vanishes, as a plate does edge on. Raises InputError for a pose that draws no picture."""
    ball = model.arrays["ball"][0]
    viewport = Viewport.about(pose, ball, camera)
    row = viewport.row(pose, ball)
    scale, x, y = row[SCALE:DILATION].tolist()
    eye = x / scale, y / scale, viewport.spread * scale
    _, pixels, (left, top, width, height) = view_vertices(model.arrays["vertices"], row[:9].reshape(3, 3), eye, _RADIUS)
    points, starts = trace(fill(pixels, model.arrays["adjacency"], int(width) + 1, int(height) + 1))
    if len(points) < _RADIUS / 2:
        return None
    return Outline.of(viewport.pixels((points + np.array([left, top])) * (scale / _RADIUS)), starts, camera)
