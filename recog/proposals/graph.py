"""A region adjacency graph: sums over each region's pixels and along each border, which merging only adds up."""

from typing import NamedTuple

import numpy as np

from recog.arrays import Array
from recog.jit import kernel
from recog.proposals.superpixels import CHROMA, Superpixels

# Columns of regions. The last four are minima: the box's left and top, and minus its right and bottom.
AREA, BRIGHT, RED, BLUE, BRIGHT_SQUARED, CHROMA_SQUARED, TEXTURE, RARITY, X, Y, XX, XY, YY, FRAME, BOX = range(15)
REGION_COLUMNS = BOX + 4
# Columns of borders: the slopes on them; the steps between the superpixels to each side; how much of them is faint or
# of one hue; and the brightness of their darker side.
LENGTH, BRIGHT_SLOPE, CHROMA_SLOPE, BRIGHT_STEP, CHROMA_STEP, FAINT, ONE_HUE, DARKER, BORDER_COLUMNS = range(9)
_FAINT_SLOPE, _SAME_HUE = 0.025, 0.04


class Graph(NamedTuple):
    """`pairs` (b, 2) are the regions to each side of each of the `borders`."""

    regions: Array
    pairs: Array
    borders: Array

    @classmethod
    def of(cls, pixels: Superpixels) -> "Graph":
        regions = _region_sums(pixels)
        return cls(regions, *_merged_borders(*_border_elements(pixels, regions), np.arange(len(regions)), len(regions)))

    def merged(self, groups: Array, count: int) -> "Graph":
        """With each region joined to the others of its group (n,), of which there are `count`."""
        return Graph(
            _merged_regions(self.regions, groups, count), *_merged_borders(self.pairs, self.borders, groups, count)
        )


@kernel
def _region_sums(pixels: Superpixels) -> Array:
    labels, colours = pixels.labels, pixels.colours
    height, width = labels.shape
    sums = np.zeros((pixels.total, REGION_COLUMNS))
    for region in range(pixels.total):
        for side in range(4):
            sums[region, BOX + side] = np.inf
    for y in range(height):
        for x in range(width):
            row, bright, red, blue = sums[labels[y, x]], colours[y, x, 0], colours[y, x, 1], colours[y, x, 2]
            row[AREA] += 1
            row[BRIGHT] += bright
            row[RED] += red
            row[BLUE] += blue
            row[BRIGHT_SQUARED] += bright * bright
            row[CHROMA_SQUARED] += red * red + blue * blue
            row[TEXTURE] += min(pixels.slopes[y, x, 0], 0.1)
            row[RARITY] += pixels.rarity[y, x]
            row[X] += x
            row[Y] += y
            row[XX] += x * x
            row[XY] += x * y
            row[YY] += y * y
            row[FRAME] += (x == 0) | (y == 0) | (x == width - 1) | (y == height - 1)
            row[BOX], row[BOX + 1] = min(row[BOX], x), min(row[BOX + 1], y)
            row[BOX + 2], row[BOX + 3] = min(row[BOX + 2], -x), min(row[BOX + 3], -y)
    return sums


@kernel
def _border_elements(pixels: Superpixels, regions: Array) -> tuple[Array, Array]:
    """Pairs and borders with a row for each side between two pixels of different regions."""
    labels, slopes = pixels.labels, pixels.slopes
    height, width = labels.shape
    means = np.empty((len(regions), 3), np.float32)
    for region in range(len(regions)):
        for channel in range(3):
            means[region, channel] = regions[region, BRIGHT + channel] / regions[region, AREA]
    pairs, borders = np.empty((2 * labels.size, 2), np.int32), np.empty((2 * labels.size, BORDER_COLUMNS), np.float32)
    count = 0
    for y in range(height):
        for x in range(width):
            for v, u in ((y, min(x + 1, width - 1)), (min(y + 1, height - 1), x)):
                a, b, row = labels[y, x], labels[v, u], borders[count]
                if a != b:
                    pairs[count, 0], pairs[count, 1], row[LENGTH] = a, b, 1
                    bright, chroma = max(slopes[y, x, 0], slopes[v, u, 0]), max(slopes[y, x, 1], slopes[v, u, 1])
                    step = np.sqrt((means[a, 1] - means[b, 1]) ** 2 + (means[a, 2] - means[b, 2]) ** 2)
                    row[BRIGHT_SLOPE], row[CHROMA_SLOPE] = bright, chroma
                    row[BRIGHT_STEP], row[CHROMA_STEP] = abs(means[a, 0] - means[b, 0]), step
                    row[FAINT] = _FAINT_SLOPE**2 / (_FAINT_SLOPE**2 + bright**2 + (CHROMA * chroma) ** 2)
                    row[ONE_HUE], row[DARKER] = _SAME_HUE**2 / (_SAME_HUE**2 + step**2), min(means[a, 0], means[b, 0])
                    count += 1
    return pairs[:count], borders[:count]


@kernel
def _merged_regions(regions: Array, groups: Array, count: int) -> Array:
    sums = np.zeros((count, REGION_COLUMNS))
    for group in range(count):
        for side in range(4):
            sums[group, BOX + side] = np.inf
    for region in range(len(regions)):
        row = sums[groups[region]]
        for column in range(BOX):
            row[column] += regions[region, column]
        for column in range(BOX, REGION_COLUMNS):
            row[column] = min(row[column], regions[region, column])
    return sums


@kernel
def _merged_borders(pairs: Array, borders: Array, groups: Array, count: int) -> tuple[Array, Array]:
    """Each border is kept in a linked list of one of its two groups."""
    first, following = np.full(count, -1, np.int32), np.empty(len(pairs), np.int32)
    degrees = np.zeros(count, np.int32)
    for k in range(len(pairs)):
        degrees[groups[pairs[k, 0]]] += 1
        degrees[groups[pairs[k, 1]]] += 1
    new_pairs, sums, total = np.empty_like(pairs), np.empty_like(borders), 0
    for k in range(len(pairs)):
        a, b = groups[pairs[k, 0]], groups[pairs[k, 1]]
        if a == b:
            continue
        if (degrees[a], a) > (degrees[b], b):  # the shorter list is searched
            a, b = b, a
        at = first[a]
        while at >= 0 and new_pairs[at, 1] != b:
            at = following[at]
        if at < 0:
            at, total = total, total + 1
            new_pairs[at, 0], new_pairs[at, 1], following[at], first[a] = a, b, first[a], at
            for column in range(BORDER_COLUMNS):
                sums[at, column] = 0
        for column in range(BORDER_COLUMNS):
            sums[at, column] += borders[k, column]
    return new_pairs[:total], sums[:total]
