"""What is measured of two adjacent regions, to tell whether they are one object; and of one, to tell if it is whole."""

import numpy as np

from recog.arrays import Array
from recog.jit import kernel
from recog.proposals import graph as g
from recog.proposals.graph import Graph

f32 = np.float32
TRAITS = (
    *("log_area", "brightness", "saturation", "brightness_spread", "chroma_spread", "texture", "rarity"),
    *("frame_share", "raggedness", "hollowness", "elongation"),
)
BORDER_FEATURES = (
    *("log_length", "brightness_slope", "chroma_slope", "brightness_step", "chroma_step", "faint_share"),
    *("one_hue_share", "darkness", "brightness_difference", "chroma_difference", "hue_difference"),
    *("share_of_smaller", "share_of_larger", "hollowness_gained"),
    *(f"{side}_{trait}" for side in ("smaller", "larger") for trait in TRAITS),
)
REGION_FEATURES = (*TRAITS, "mean_border", "weakest_border", "border_deviation", "strongest_merged", "faint_share")
_OWN = len(BORDER_FEATURES) - 2 * len(TRAITS)


@kernel
def region_traits(graph: Graph) -> tuple[Array, Array]:
    """`TRAITS` (n, traits), and perimeters (n,)."""
    perimeters, traits = graph.regions[:, g.FRAME].copy(), np.empty((len(graph.regions), len(TRAITS)), f32)
    for k in range(len(graph.pairs)):
        perimeters[graph.pairs[k, 0]] += graph.borders[k, g.LENGTH]
        perimeters[graph.pairs[k, 1]] += graph.borders[k, g.LENGTH]
    for k in range(len(traits)):
        sums, out = graph.regions[k], traits[k]
        area = sums[g.AREA]
        bright, chroma = sums[g.BRIGHT] / area, (sums[g.RED] ** 2 + sums[g.BLUE] ** 2) / area**2
        out[0], out[1], out[2] = np.log(f32(area)), bright, np.sqrt(np.sqrt(chroma))
        out[3] = np.sqrt(np.sqrt(max(sums[g.BRIGHT_SQUARED] / area - bright**2, 0)))
        out[4] = np.sqrt(np.sqrt(max(sums[g.CHROMA_SQUARED] / area - chroma, 0)))
        out[5], out[6] = np.sqrt(sums[g.TEXTURE] / area), sums[g.RARITY] / area
        out[7], out[8] = np.sqrt(sums[g.FRAME] / perimeters[k]), np.log(f32(perimeters[k] ** 2 / area))
        out[9], out[10] = _shape(area, sums[g.X], sums[g.Y], sums[g.XX], sums[g.XY], sums[g.YY])
    return traits, perimeters


@kernel
def border_features(graph: Graph, traits: Array, perimeters: Array) -> Array:
    """`BORDER_FEATURES` (b, features)."""
    features = np.empty((len(graph.pairs), _OWN + 2 * traits.shape[1]), f32)
    for k in range(len(features)):
        a, b, border, out = graph.pairs[k, 0], graph.pairs[k, 1], graph.borders[k], features[k]
        if traits[a, 0] > traits[b, 0]:
            a, b = b, a
        small, large, length = graph.regions[a], graph.regions[b], border[g.LENGTH]
        out[0] = np.log(length)
        for column in range(g.BRIGHT_SLOPE, g.FAINT):
            out[column] = np.sqrt(border[column] / length)
        out[5], out[6] = border[g.FAINT] / length, border[g.ONE_HUE] / length
        out[7] = min(traits[a, 1], traits[b, 1]) - border[g.DARKER] / length
        out[8] = np.sqrt(abs(traits[a, 1] - traits[b, 1]))
        red, blue = small[g.RED] / small[g.AREA], small[g.BLUE] / small[g.AREA]
        other_red, other_blue = large[g.RED] / large[g.AREA], large[g.BLUE] / large[g.AREA]
        out[9] = np.sqrt(np.sqrt((red - other_red) ** 2 + (blue - other_blue) ** 2))
        one, other = 1 / (traits[a, 2] ** 2 + 0.04), 1 / (traits[b, 2] ** 2 + 0.04)
        out[10] = np.sqrt((red * one - other_red * other) ** 2 + (blue * one - other_blue * other) ** 2)
        out[11], out[12] = length / perimeters[a], np.sqrt(length / perimeters[b])
        area, x, y = small[g.AREA] + large[g.AREA], small[g.X] + large[g.X], small[g.Y] + large[g.Y]
        joined = _shape(area, x, y, small[g.XX] + large[g.XX], small[g.XY] + large[g.XY], small[g.YY] + large[g.YY])[0]
        gained = (joined - traits[b, 9]) * area / small[g.AREA]
        out[13] = gained / (1 + abs(gained))
        for trait in range(traits.shape[1]):
            out[_OWN + trait], out[_OWN + traits.shape[1] + trait] = traits[a, trait], traits[b, trait]
    return features


def region_features(graph: Graph, traits: Array, chances: Array, merged: Array) -> Array:
    """`REGION_FEATURES` (n, features), given each border's chance of parting two objects, and for each region the
    highest such chance among the borders that were merged to make it.
    """
    sides, count = graph.pairs.T.ravel(), len(traits)
    lengths, both = np.tile(graph.borders[:, g.LENGTH], 2), np.tile(chances, 2)
    total = np.bincount(sides, lengths, count) + 1e-9
    mean, square = (np.bincount(sides, lengths * both**power, count) / total for power in (1, 2))
    weakest = np.ones(count, f32)
    np.minimum.at(weakest, sides, both)
    faint = np.bincount(sides, np.tile(graph.borders[:, g.FAINT], 2), count) / total
    return np.column_stack([traits, mean, weakest, np.sqrt(np.maximum(square - mean**2, 0)), merged, faint]).astype(f32)


@kernel
def _shape(area: float, x: float, y: float, xx: float, xy: float, yy: float) -> tuple[float, float]:
    """From moments: the log of the area of their ellipse over the region's, and the log of its elongation."""
    x, y = x / area, y / area
    xx, xy, yy = xx / area - x * x + 1 / 12, xy / area - x * y, yy / area - y * y + 1 / 12
    root = np.sqrt(max(xx * yy - xy * xy, 1e-6))
    return np.log(f32(4 * np.pi * root / area)), np.log(f32((xx + yy) / (2 * root)))
