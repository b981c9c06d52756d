"""All that a photograph is compared with, of one model from one side."""

import attrs

from recog.arrays import Array
from recog.render.appearance import Surface, draw, surface_samples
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
        pixel, spacing: Of the drawing and of the contour's points, in the model's unit.
    """

    base: Array
    contour: Array
    edges: Array
    samples: Array
    pixel: float
    spacing: float
    is_coloured: bool

    @property
    def cell(self) -> float:
        """The area that a sample stands for."""
        return (_STRIDE * self.pixel) ** 2


@attrs.frozen(eq=False)
class Renderer:
    """Draws one model. Its contours come from the mesh of `vertices` and `adjacency`, which keeps them best."""

    surface: Surface
    vertices: Array
    adjacency: Array

    def view(self, rotation: Array, eye: tuple[float, float, float], zoom: float, spacing: float) -> View:
        """With `zoom` pixels a unit, and contour points `spacing` pixels apart. For `eye`, see `view_vertices`."""
        drawing = draw(self.surface, rotation, eye, zoom, BLUR)
        contour = scan_contour(*view_vertices(self.vertices, rotation, eye, zoom)[:2], self.adjacency, spacing)
        step = contour.shape[1] // _MOST_CONTOUR_POINTS + 1
        inside = inner_edges(drawing), surface_samples(drawing, _STRIDE)
        return View(
            rotation.ravel().copy(),
            contour[:, ::step].copy(),
            *inside,
            1 / zoom,
            step * spacing / zoom,
            bool(len(self.surface.colours)),
        )
