"""The part of a photograph about one object, resampled into its viewport. Later stages never see the lens."""

import math
from collections.abc import Sequence
from functools import cached_property

import attrs
import cv2
import numpy as np

from recog.arrays import Array
from recog.geometry.viewport import Viewport
from recog.jit import inlined, kernel
from recog.outlines.outline import Outline
from recog.pictures.colour import colour_channels
from recog.scene import Region

f32 = np.float32
Grid = tuple[float, float, float]  # the scene coordinates of the first pixel, and the pixels for each scene unit
Place = tuple[np.uint32, np.uint32, np.float32, np.float32]  # a pixel's row and column, and the shares of the next ones

# Channels of `Crop.cover`, each from 0 to 1: the object's own mask; outside the picture; another mask; and how likely
# a pixel is the object's, by its colour alone.
OWN, OUTSIDE, OTHER, LIKELY = range(4)
# Channels of `Crop.interior`: the three of `colour_channels`; the slopes of brightness; how far inside the mask the
# pixel lies; and an edge tensor.
BRIGHTNESS, SLOPE_X, SLOPE_Y, INNER, TENSOR, INTERIOR_CHANNELS = 0, 3, 4, 5, 6, 9

COARSEST, FINEST = 14.0, 44.0  # pixels for each scene unit
_MARGIN = 0.9  # scene units about the mask
_NODE_STEP = 8  # pixels between the places that are mapped exactly
_CHROMA = 2.0  # the weight of a step in colour, against one in log brightness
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
    def of(cls, photograph: Array, outline: Outline, others: Sequence[Region], finest: float = FINEST) -> "Crop":
        """`outline` bounds the object's own pixels, and `others` are other objects'. `finest` bounds the resolution."""
        viewport, points, loops = outline.viewport, outline.points, np.split(outline.points, outline.starts[1:-1])
        low, high = points.min(0) - _MARGIN, points.max(0) + _MARGIN
        middle, across, down = viewport.pixels(np.array([[0, 0], [0.1, 0], [0, 0.1]]))
        native = 10 * math.sqrt(math.dist(across, middle) * math.dist(down, middle))
        resolution = min(max(native, COARSEST), finest)
        places = _places(viewport, low, np.ceil((high - low) * resolution / _NODE_STEP).astype(int), resolution)
        rgb = _resampled(photograph, places, native / resolution)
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
        is_grey = bool(abs(colours[..., 1:]).max() < 0.02)
        grid = float(low[0]), float(low[1]), resolution
        return cls(grid, 1 / min(native, resolution), colours, own, outside, other, is_grey)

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


def _places(viewport: Viewport, low: Array, nodes: Array, resolution: float) -> Array:
    """The photograph's pixel (h, w, 2) for each of the crop's. The map is smooth, so it is interpolated."""
    steps = (np.indices((nodes[::-1] + 2).tolist())[::-1].reshape(2, -1).T - 0.5) * _NODE_STEP - 0.5
    coarse = viewport.pixels(low + steps / resolution).reshape(*nodes[::-1] + 2, 2).astype(f32)
    fine = cv2.resize(coarse, None, fx=_NODE_STEP, fy=_NODE_STEP)
    return np.ascontiguousarray(fine[_NODE_STEP:-_NODE_STEP, _NODE_STEP:-_NODE_STEP])


def _resampled(photograph: Array, places: Array, shrink: float) -> Array:
    """Only the part that is needed is averaged down, so that the cost does not follow the picture's size."""
    size, flat = np.array(photograph.shape[1::-1]), places[::_NODE_STEP, ::_NODE_STEP].reshape(-1, 2)
    factor = max(round(shrink), 1)
    start = (flat.min(0) - 2 * _NODE_STEP * factor).clip(0, size - 1).astype(int)
    end = (flat.max(0) + 2 * _NODE_STEP * factor).clip(start + 1, size).astype(int)
    part = photograph[start[1] : end[1], start[0] : end[0]]
    smaller = np.maximum((end - start) // factor, 1)
    part = cv2.resize(part, smaller.tolist(), interpolation=cv2.INTER_AREA)
    gains = smaller / (end - start)
    places = cv2.transform(places, np.c_[np.diag(gains), (0.5 - start) * gains - 0.5])
    return cv2.remap(part, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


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
            xx = xy = yy = f32(0)
            for channel in range(3):
                gain = f32(_CHROMA / 2 if channel else 0.5)
                dx = gain * (colours[y, x + 1, channel] - colours[y, x - 1, channel])
                dy = gain * (colours[y + 1, x, channel] - colours[y - 1, x, channel])
                xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
            unit = f32(1) / (xx + yy + f32(contrast * contrast))
            out[y, x, first], out[y, x, first + 1] = (xx + yy) * unit, (xx - yy) * unit
            out[y, x, first + 2] = f32(2) * xy * unit


@inlined
def locate(picture: Array, grid: Grid, u: float, v: float) -> Place:
    """Where scene coordinates lie in one of a crop's pictures, whose border goes on for ever."""
    x, y = (f32(u) - f32(grid[0])) * f32(grid[2]), (f32(v) - f32(grid[1])) * f32(grid[2])
    x = min(x, f32(picture.shape[1]) - f32(1.001)) if x > 0 else f32(0)
    y = min(y, f32(picture.shape[0]) - f32(1.001)) if y > 0 else f32(0)
    row, column = np.uint32(y), np.uint32(x)
    return row, column, y - f32(row), x - f32(column)


@inlined
def sample(picture: Array, place: Place, channel: int) -> float:
    """One channel there, interpolated."""
    row, column, y, x = place
    right, below = column + np.uint32(1), row + np.uint32(1)
    upper = picture[row, column, channel] + x * (picture[row, right, channel] - picture[row, column, channel])
    lower = picture[below, column, channel] + x * (picture[below, right, channel] - picture[below, column, channel])
    return upper + y * (lower - upper)  # type: ignore[no-any-return]


@inlined
def edge_along(tensors: Array, place: Place, nx: float, ny: float) -> float:
    """From 1 for a strong edge with this normal, through 0 for none, to -1 for one across it."""
    return (nx * nx - ny * ny) * sample(tensors, place, 1) + (nx + nx) * ny * sample(tensors, place, 2)
