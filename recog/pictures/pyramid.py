"""A canvas at sizes half an octave apart, with all that a pose is measured against in one array for each."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from recog.arrays import Array
from recog.jit import kernel
from recog.pictures.canvas import Canvas
from recog.pictures.colour import colour_channels, gradient_tensor, is_grey
from recog.pictures.sampling import BRIGHTNESS, INNER, INTERIOR_CHANNELS, SLOPE_X, SLOPE_Y, TENSOR, Grid

f32 = np.float32
# After the interior's channels, whose tensor is left unscaled: the tensor of thinned edges, each measured against the
# texture about it; that tensor's local mean, which is what chance gives; and how likely the pixel is on any object.
RIDGE, CLUTTER, FOREGROUND, CHANNELS = (INTERIOR_CHANNELS + k for k in (0, 3, 6, 7))
_BLUR, _SURROUNDINGS = 0.65, 19  # in pixels: the colours' deviation, and the side of the box over which texture counts
_NOISE, _TEXTURE = 0.006, 0.6  # an edge counts half at this slope, plus this share of the usual slope about it
_SMALLEST = 8  # pixels along a side


class Level(NamedTuple):
    planes: Array
    grid: Grid


class Pyramid:
    """Levels are made when they are first needed. `known` (h, w) marks the pixels that can show the object."""

    def __init__(
        self, canvas: Canvas, known: Array, foreground: Array, channels: Callable[[Array], Array] = colour_channels
    ) -> None:
        self._channels = channels
        self.canvas, self.known, self._foreground = canvas, known, foreground
        self.is_grey = is_grey(colour_channels(canvas.rgb[::2, ::2]))
        self._levels: dict[int, Level] = {}
        self._last = max(int(2 * np.log2(min(known.shape) / _SMALLEST)), 0)

    def numbers(self, resolutions: Array | float) -> Array:
        """The levels nearest to so many pixels a scene unit."""
        return np.asarray(np.rint(2 * np.log2(self.canvas.resolution / resolutions)).clip(0, self._last), int)

    def __getitem__(self, number: int) -> Level:
        if number not in self._levels:
            self._levels[number] = self._level(2 ** (-number / 2))
        return self._levels[number]

    def hide(self, pixels: Array) -> None:
        """Another object has these (h, w), so they count neither for a pose nor against it."""
        self.known = self.known & ~pixels
        for level in self._levels.values():
            level.planes[..., INNER] = self._known(level.planes.shape[1::-1])

    def _level(self, factor: float) -> Level:
        rgb = cv2.resize(self.canvas.rgb, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
        size, resolution = rgb.shape[1::-1], self.canvas.resolution * factor
        planes, slopes = _gradients(cv2.GaussianBlur(self._channels(rgb), (0, 0), _BLUR), resolution)
        ridges = _ridges(planes, slopes, _local_mean(cv2.sqrt(slopes)))
        foreground = cv2.resize(self._foreground, size, interpolation=cv2.INTER_AREA)
        _complete(planes, ridges, _local_mean(ridges), self._known(size), foreground)
        x, y = (self.canvas.corner + 0.5 / resolution).tolist()
        return Level(planes, (x, y, resolution))

    def _known(self, size: tuple[int, ...]) -> Array:
        """The border stands for all that lies beyond it."""
        known = cv2.resize(self.known.astype(f32), size, interpolation=cv2.INTER_AREA)
        known[[0, -1]] = known[:, [0, -1]] = 0
        return known


def _local_mean(picture: Array) -> Array:
    return cv2.blur(cv2.blur(picture, (_SURROUNDINGS,) * 2), (_SURROUNDINGS,) * 2)


@kernel
def _gradients(colours: Array, resolution: float) -> tuple[Array, Array]:
    """Planes with the interior's channels, and the size of each pixel's slope."""
    height, width, _ = colours.shape
    planes, slopes = np.empty((height, width, CHANNELS), f32), np.empty((height, width), f32)
    half = f32(resolution / 2)
    for row in range(height):
        for column in range(width):
            y, x = min(max(row, 1), height - 2), min(max(column, 1), width - 2)
            xx, xy, yy = gradient_tensor(colours, y, x)
            for channel in range(3):
                planes[row, column, channel] = colours[row, column, channel]
            planes[row, column, SLOPE_X] = (colours[y, x + 1, BRIGHTNESS] - colours[y, x - 1, BRIGHTNESS]) * half
            planes[row, column, SLOPE_Y] = (colours[y + 1, x, BRIGHTNESS] - colours[y - 1, x, BRIGHTNESS]) * half
            planes[row, column, TENSOR], planes[row, column, TENSOR + 1] = xx + yy, xx - yy
            planes[row, column, TENSOR + 2], slopes[row, column] = xy + xy, np.sqrt(xx + yy)
    return planes, slopes


@kernel
def _ridges(planes: Array, slopes: Array, usual_roots: Array) -> Array:
    """Soft non-maximum suppression: a pixel fades as its neighbour across the edge outdoes it."""
    height, width = slopes.shape
    ridges = np.zeros((height, width, 3), f32)
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            slope, straight, diagonal = slopes[y, x], planes[y, x, TENSOR + 1], planes[y, x, TENSOR + 2]
            level, upright = max(slopes[y, x - 1], slopes[y, x + 1]), max(slopes[y - 1, x], slopes[y + 1, x])
            falling = max(slopes[y - 1, x - 1], slopes[y + 1, x + 1])
            rising = max(slopes[y - 1, x + 1], slopes[y + 1, x - 1])
            slanted = slope + ((falling if diagonal > 0 else rising) - slope) * f32(0.71)
            rival = (level if straight > 0 else upright) if abs(straight) > abs(diagonal) else slanted
            share = (slope / max(rival, slope + f32(1e-9))) ** 2
            contrast = f32(_NOISE) + f32(_TEXTURE) * usual_roots[y, x] ** 2
            unit = share * share / (slope * slope + contrast * contrast)
            ridges[y, x, 0], ridges[y, x, 1], ridges[y, x, 2] = slope * slope * unit, straight * unit, diagonal * unit
    return ridges


@kernel
def _complete(planes: Array, ridges: Array, clutter: Array, known: Array, foreground: Array) -> None:
    for y in range(known.shape[0]):
        for x in range(known.shape[1]):
            for k in range(3):
                planes[y, x, RIDGE + k], planes[y, x, CLUTTER + k] = ridges[y, x, k], clutter[y, x, k]
            planes[y, x, INNER], planes[y, x, FOREGROUND] = known[y, x], foreground[y, x]
