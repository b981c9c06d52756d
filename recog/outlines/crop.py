"""The part of a photograph about one object, resampled into its viewport. Later stages never see the lens."""

import math
from collections.abc import Sequence
from functools import cached_property

import attrs
import cv2
import numpy as np

from recog.arrays import Array
from recog.jit import kernel
from recog.outlines.outline import Outline
from recog.pictures.colour import colour_channels, gradient_tensor, is_grey
from recog.pictures.resampling import resampled, source_pixels
from recog.pictures.sampling import BRIGHTNESS, INNER, INTERIOR_CHANNELS, SLOPE_X, SLOPE_Y, TENSOR, Grid
from recog.scene import Region

f32 = np.float32

# Channels of `Crop.cover`, each from 0 to 1: the object's own mask; outside the picture; another mask; and how likely
# a pixel is the object's, by its colour alone.
OWN, OUTSIDE, OTHER, LIKELY = range(4)

_COARSEST, _FINEST = 14.0, 44.0  # pixels for each scene unit
_MARGIN = 0.9  # scene units about the mask
_SUBPIXEL_BITS = 4
_HISTOGRAM_STEPS, _HISTOGRAM_BINS = np.array([0.25, 0.05, 0.05], f32), 32
_EDGE_CONTRAST = 0.04  # for each pixel: an edge with this slope counts half
_NOISE_SLOPE = 0.004  # for each pixel: slopes under this are noise, even on a plain object


@attrs.frozen(eq=False, slots=False)
class Crop:
    """`colours` (h, w, 3) are as `colour_channels` gives them. `pixel` is the photograph's or the crop's, whichever is
    larger, in scene units.
    """

    grid: Grid
    pixel: float
    colours: Array
    own: Array
    outside: Array
    other: Array
    is_grey: bool
    _interiors: dict[int, Array] = attrs.field(factory=dict, init=False)

    @classmethod
    def of(cls, photograph: Array, outline: Outline, others: Sequence[Region]) -> "Crop":
        """`outline` bounds the object's own pixels, and `others` are other objects'."""
        viewport, points, loops = outline.viewport, outline.points, np.split(outline.points, outline.starts[1:-1])
        low, high = points.min(0) - _MARGIN, points.max(0) + _MARGIN
        native = viewport.resolution
        resolution = min(max(native, _COARSEST), _FINEST)
        places = source_pixels(viewport, low, (high - low) * resolution, resolution)
        rgb = resampled(photograph, places, native / resolution)
        own = np.zeros(places.shape[:2], np.uint8)
        corners = [np.rint((loop - low) * (resolution * 2**_SUBPIXEL_BITS)).astype(np.int32) for loop in loops]
        cv2.fillPoly(own, corners, 1, shift=_SUBPIXEL_BITS)
        cv2.polylines(own, corners, True, 0, shift=_SUBPIXEL_BITS)
        height, width = photograph.shape[:2]
        outside = 1 - cv2.inRange(places, (-0.5, -0.5), (width - 0.5, height - 0.5)) // 255
        other = np.zeros_like(own)
        for region in others:
            shifted = places - np.array([region.x, region.y], f32)
            other[cv2.remap(region.mask.view(np.uint8), shifted, None, cv2.INTER_NEAREST) > 0] = 1
        colours = colour_channels(rgb if rgb.ndim == 3 else cv2.cvtColor(rgb, cv2.COLOR_GRAY2RGB))
        grid = float(low[0]), float(low[1]), resolution
        return cls(grid, 1 / min(native, resolution), colours, own, outside, other, is_grey(colours))

    @cached_property
    def cover(self) -> Array:
        """What lies at each pixel (h, w, 4)."""
        own = cv2.GaussianBlur(self.own.astype(f32), (3, 3), 0)
        return cv2.merge([np.minimum(2 * own, 1), self.outside.astype(f32), self.other.astype(f32), self._likelihood()])

    @cached_property
    def edges(self) -> Array:
        """The edge tensor (h, w, 3) of the whole crop."""
        tensors = np.zeros_like(self.colours)
        _edge_tensors(cv2.GaussianBlur(self.colours, (0, 0), 0.7), _EDGE_CONTRAST, tensors, 0)
        return tensors

    @cached_property
    def inner_edges(self) -> Array:
        """The edge tensor (h, w, 3) of the object's own pixels, in which its outline is no edge."""
        interior = self.interior(1 / self.grid[2])
        return np.asarray(interior[..., TENSOR:] * interior[..., INNER, None] ** 2)

    @cached_property
    def nearness(self) -> Array:
        """How far (h, w, 1) each pixel lies outside the object's mask, in pixels."""
        return cv2.distanceTransform(1 - self.own, cv2.DIST_L2, 3)[..., None]

    def interior(self, blur: float) -> Array:
        """The object's own pixels (h, w, 9), blurred by about so many scene units without any of their surroundings."""
        level = min(max(round(2 * math.log2(blur * self.grid[2])), 0), 6)
        if level not in self._interiors:
            self._interiors[level] = self._interior(2 ** (level / 2))
        return self._interiors[level]

    def _interior(self, blur: float) -> Array:
        interior, usual = _unblended(cv2.GaussianBlur(self._own_colours, (0, 0), blur), self.own, self.grid[2])
        _edge_tensors(interior, 1.5 * usual / self.grid[2] + _NOISE_SLOPE / blur, interior, TENSOR)
        return interior

    @cached_property
    def _own_colours(self) -> Array:
        """Colours and a 1 inside the mask, and zeros outside (h, w, 4)."""
        return cv2.copyTo(cv2.merge([self.colours, self.own.astype(f32)]), self.own)

    def _likelihood(self) -> Array:
        """By histograms of the colours inside the mask and outside it."""
        inside = self.own > 0
        mean = self.colours[inside].mean(0) if inside.any() else 0
        bins = np.rint((self.colours - mean) / _HISTOGRAM_STEPS + _HISTOGRAM_BINS / 2).clip(0, _HISTOGRAM_BINS - 1)
        cells = (bins @ np.array([_HISTOGRAM_BINS**2, _HISTOGRAM_BINS, 1], f32)).astype(int)
        own, rest = (_density(cells[side]) for side in (inside, ~inside & (self.outside == 0)))
        return np.asarray(((own + 1e-6) / (own + rest + 4e-6)).ravel()[cells])


def _density(cells: Array) -> Array:
    counts: Array = np.bincount(cells, minlength=_HISTOGRAM_BINS**3).astype(f32).reshape((_HISTOGRAM_BINS,) * 3)
    counts = cv2.GaussianBlur(counts.reshape(-1, _HISTOGRAM_BINS), (3, 3), 0).reshape(_HISTOGRAM_BINS, -1)
    return np.asarray(cv2.GaussianBlur(counts, (1, 3), 0) / max(len(cells), 1))


@kernel
def _unblended(blurred: Array, own: Array, resolution: float) -> tuple[Array, float]:
    """`Crop.interior` without its tensors, from blurred `_own_colours`; and the usual slope inside the mask."""
    height, width = own.shape
    interior, logs, count = np.zeros((height, width, INTERIOR_CHANNELS), f32), 0.0, 1e-9
    for y in range(height):
        for x in range(width):
            for channel in range(3):
                interior[y, x, channel] = blurred[y, x, channel] / (blurred[y, x, 3] + f32(1e-6))
            interior[y, x, INNER] = own[y, x] * blurred[y, x, 3]
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            dx = (interior[y, x + 1, BRIGHTNESS] - interior[y, x - 1, BRIGHTNESS]) * f32(resolution / 2)
            dy = (interior[y + 1, x, BRIGHTNESS] - interior[y - 1, x, BRIGHTNESS]) * f32(resolution / 2)
            interior[y, x, SLOPE_X], interior[y, x, SLOPE_Y] = dx, dy
            if own[y, x] and (x + y) % 4 == 0:
                logs, count = logs + np.log(dx * dx + dy * dy + f32(1e-6)), count + 1
    return interior, np.exp(logs / count / 2)


@kernel
def _edge_tensors(colours: Array, contrast: float, out: Array, first: int) -> None:
    """Write three channels: the strength s of each pixel's edge, 0 to 1, and s cos 2a and s sin 2a of its normal."""
    height, width, _ = colours.shape
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            xx, xy, yy = gradient_tensor(colours, y, x)
            unit = f32(1) / (xx + yy + f32(contrast * contrast))
            out[y, x, first], out[y, x, first + 1] = (xx + yy) * unit, (xx - yy) * unit
            out[y, x, first + 2] = f32(2) * xy * unit
