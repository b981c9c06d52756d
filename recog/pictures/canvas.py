"""A part of a photograph with the lens undone, in which many poses are tried at once."""

import math

import attrs
import cv2
import numpy as np

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.geometry.viewport import Viewport, aimed_at
from recog.pictures.resampling import resampled, source_pixels

Area = tuple[float, float, float, float]  # x, y, width and height, with the picture's first pixel at 0 to 1
_UNITS = 6.0  # scene units along the longer side
_WIDEST = 1.5  # the tangent of the angle from the axis beyond which a flat picture is too stretched to use
_BORDER_POINTS = 9  # along each side, where the lens is undone to find the bounds


@attrs.frozen(eq=False)
class Canvas:
    """Square pixels, `resolution` to a scene unit, from the outer `corner` of the first.

    Attributes:
        rgb: Bytes (h, w, 3).
        sources: The photograph's pixel (h, w, 2) that each shows.
        inside: Which (h, w) lie within the photograph.
        shrink: The photograph's pixels to one of its own.
    """

    viewport: Viewport
    corner: Array
    resolution: float
    rgb: Array
    sources: Array
    inside: Array
    shrink: float

    @classmethod
    def of(
        cls, photograph: Array, camera: Camera | None, area: Area, most_pixels: float, most_zoom: float = 1.0
    ) -> "Canvas":
        """The area may reach beyond the photograph. It is enlarged by at most `most_zoom`."""
        size, start = photograph.shape[1::-1], np.floor(area[:2]) - 0.5
        end = np.ceil(np.add(area[:2], area[2:])) - 0.5
        viewport, low, high = _framed(camera, start, end)
        native = viewport.resolution
        shrink = max(math.sqrt((high - low).prod() / most_pixels) * native, 1 / most_zoom)
        resolution = native / shrink
        shape = np.maximum(np.rint((high - low) * resolution), 4).astype(int)
        sources = source_pixels(viewport, low + 0.5 / resolution, shape, resolution)[: shape[1], : shape[0]].copy()
        rgb = resampled(photograph, sources, shrink, cv2.INTER_CUBIC)
        rgb = rgb if rgb.ndim == 3 else cv2.cvtColor(rgb, cv2.COLOR_GRAY2RGB)
        return cls(viewport, low, resolution, rgb, sources, _within(sources, (0, 0, size[0], size[1])), shrink)

    @property
    def extent(self) -> Array:
        """Its width and height in scene units."""
        return np.asarray(np.divide(self.rgb.shape[1::-1], self.resolution))

    def within(self, area: Area) -> Array:
        """Which pixels (h, w) show this area of the photograph."""
        return np.asarray(self.inside & _within(self.sources, area))

    def bounds(self, area: Area) -> Array:
        """The left, top, right and bottom of an area of the photograph, in scene coordinates."""
        start = np.subtract(area[:2], 0.5)
        return np.concatenate(_bounds(self.viewport, _border(self.viewport.camera, start, start + area[2:])))


def _framed(camera: Camera | None, start: Array, end: Array) -> tuple[Viewport, Array, Array]:
    """A viewport for the pixels between two corners, and their bounds in it.

    It turns to face them only where there is a lens to undo, since otherwise the pixels can stay as they are.
    """
    unit, border = float((end - start).max()) / _UNITS, _border(camera, start, end)
    if camera is None:
        viewport = Viewport(tuple((start + end) / 2), unit)
    else:
        aim = aimed_at(np.r_[camera.normalise(border).mean(0), 1]) if camera.distorted else np.eye(3)
        viewport = Viewport((0.0, 0.0), unit / camera.fx, aim, camera)
    low, high = _bounds(viewport, border)
    reach = _WIDEST / viewport.spread if camera and camera.distorted else np.inf
    return viewport, low.clip(-reach, reach), high.clip(-reach, reach)


def _border(camera: Camera | None, start: Array, end: Array) -> Array:
    """A grid of pixels from corner to corner, without those where the lens cannot be undone."""
    pixels = start + np.indices((_BORDER_POINTS,) * 2).reshape(2, -1).T * (end - start) / (_BORDER_POINTS - 1)
    if camera is not None and not len(pixels := pixels[camera.invertible(pixels)]):
        raise InputError(f"the camera's distortion cannot be undone about pixel ({start[0]:.0f}, {start[1]:.0f})")
    return np.asarray(pixels)


def _bounds(viewport: Viewport, pixels: Array) -> tuple[Array, Array]:
    points = viewport.points(pixels)
    return points.min(0), points.max(0)


def _within(sources: Array, area: Area) -> Array:
    x, y, width, height = map(float, area)
    return np.asarray(cv2.inRange(sources, (x - 0.5, y - 0.5), (x + width - 0.5, y + height - 0.5)) > 0)
