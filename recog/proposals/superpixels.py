"""Superpixels: the watershed basins of a photograph's gradient, whose borders lie on its edges."""

from typing import NamedTuple

import cv2
import numpy as np

from recog.arrays import Array
from recog.jit import kernel
from recog.pictures.colour import colour_channels

f32 = np.float32
_DENOISING, _RIDGE_BLUR = 0.7, 0.7  # pixels
CHROMA = 2.5  # the weight of a step in colour, against one in log brightness
_BIN_SIZES, _BINS = np.array([0.3, 0.06, 0.06], f32), 24  # of the histogram that says which colours are common


class Superpixels(NamedTuple):
    """`labels` (h, w) run from 0 to under `total`.

    Attributes:
        colours: (h, w, 3), as `colour_channels` gives them.
        slopes: (h, w, 2), of brightness and of colour.
        rarity: (h, w), minus the log of the share of the picture that has each pixel's colour.
    """

    labels: Array
    total: int
    colours: Array
    slopes: Array
    rarity: Array


def superpixels(rgb: Array) -> Superpixels:
    colours = cv2.GaussianBlur(colour_channels(rgb), (0, 0), _DENOISING)
    slopes, heights = _slopes(colours)
    labels, count = _basins(cv2.GaussianBlur(heights, (0, 0), _RIDGE_BLUR), colours)
    return Superpixels(labels, count, colours, slopes, _rarity(colours))


@kernel
def _slopes(colours: Array) -> tuple[Array, Array]:
    """Also the length of the two together."""
    height, width, _ = colours.shape
    slopes, both = np.empty((height, width, 2), f32), np.empty((height, width), f32)
    for y in range(height):
        above, row, below = colours[max(y - 1, 0)], colours[y], colours[min(y + 1, height - 1)]
        for x in range(width):
            left, right = max(x - 1, 0), min(x + 1, width - 1)
            bright = (row[right, 0] - row[left, 0]) ** 2 + (below[x, 0] - above[x, 0]) ** 2
            chroma = (row[right, 1] - row[left, 1]) ** 2 + (below[x, 1] - above[x, 1]) ** 2
            chroma += (row[right, 2] - row[left, 2]) ** 2 + (below[x, 2] - above[x, 2]) ** 2
            slopes[y, x, 0], slopes[y, x, 1] = np.sqrt(bright) * f32(0.5), np.sqrt(chroma) * f32(0.5)
            both[y, x] = np.sqrt(bright + f32(CHROMA**2) * chroma)
    return slopes, both


@kernel
def _basins(heights: Array, colours: Array) -> tuple[Array, int]:
    """Each pixel drains to the lower neighbour that is likest in colour. On a plateau, earlier pixels are lower."""
    height, width = heights.shape
    drain, count = np.empty(height * width, np.int32), 0
    for y in range(height):
        for x in range(width):
            best, least = -1, f32(np.inf)
            for dy, dx in ((-1, 0), (0, -1), (0, 1), (1, 0)):
                v, u = y + dy, x + dx
                if 0 <= v < height and 0 <= u < width:
                    rise = heights[v, u] - heights[y, x]
                    apart = (colours[v, u, 1] - colours[y, x, 1]) ** 2 + (colours[v, u, 2] - colours[y, x, 2]) ** 2
                    apart = f32(CHROMA**2) * apart + (colours[v, u, 0] - colours[y, x, 0]) ** 2
                    takes = ((rise < 0) | ((rise == 0) & (dx + dy < 0))) & (apart < least)
                    best, least = v * width + u if takes else best, apart if takes else least
            count += best < 0
            drain[y * width + x] = best if best >= 0 else -count
    for pixel in range(len(drain)):
        end = pixel
        while drain[end] >= 0:
            end = drain[end]
        on = pixel
        while drain[on] >= 0:
            onward = drain[on]
            drain[on], on = drain[end], onward
    for pixel in range(len(drain)):
        drain[pixel] = -1 - drain[pixel]
    return drain.reshape(height, width), count


@kernel
def _rarity(colours: Array) -> Array:
    height, width, _ = colours.shape
    cells, counts = np.empty((height, width), np.int32), np.zeros(_BINS**3, f32)
    for y in range(height):
        for x in range(width):
            cell = 0
            for channel in range(3):
                cell = cell * _BINS + min(max(int(colours[y, x, channel] / _BIN_SIZES[channel] + 12.5), 0), _BINS - 1)
            cells[y, x] = cell
            counts[cell] += 1
    for cell in range(len(counts)):
        counts[cell] = -np.log((counts[cell] + 1) / cells.size)
    rarity = np.empty((height, width), f32)
    for y in range(height):
        for x in range(width):
            rarity[y, x] = counts[cells[y, x]]
    return rarity
