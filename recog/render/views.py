"""All that a photograph is compared with, of one model from one side."""

from functools import cached_property

import attrs
import numpy as np

from recog.arrays import Array
from recog.render.appearance import Drawing, Surface, draw, surface_samples
from recog.render.contours import scan_contour, view_vertices
from recog.render.edges import inner_edges

BLUR = 1.2  # of a drawing, in pixels
_STRIDE = 2  # pixels between samples of the surface, which that blur allows
_MOST_CONTOUR_POINTS = 1024


@attrs.frozen(eq=False)
class View:
    """Points in the frame of the rotation `base` (9,). They hold for poses within some degrees of it.

    Attributes:
        contour, edges: The occluding contour and the inner edges, as `render.contours` lays them out.
        samples: Of the surface, as `surface_samples` gives them.
        pixel: Of the drawing, in the model's unit.
    """

    base: Array
    contour: Array
    edges: Array
    samples: Array
    pixel: float

    @property
    def cell(self) -> float:
        """The area that a sample stands for."""
        return (_STRIDE * self.pixel) ** 2


def render_view(
    surface: Surface, adjacency: Array, rotation: Array, eye: tuple[float, float, float], zoom: float, spacing: float
) -> View:
    """With `zoom` pixels a unit, and contour points `spacing` pixels apart."""
    drawing = draw(surface, rotation, eye, zoom, BLUR)
    contour = scan_contour(*view_vertices(surface.vertices, rotation, eye, zoom)[:2], adjacency, spacing)
    contour = contour[:, :: contour.shape[1] // _MOST_CONTOUR_POINTS + 1].copy()
    return View(rotation.ravel().copy(), contour, inner_edges(drawing), surface_samples(drawing, _STRIDE), 1 / zoom)
