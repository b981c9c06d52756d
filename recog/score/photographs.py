"""The features of a pose in a photograph with a mask. Each gives a value for every pose of a `Comparison`.

The small constants that are added to variances are the noise of a camera and of a model: they keep a plain surface
from agreeing with anything by chance.
"""

from collections.abc import Callable

import numpy as np

from recog.arrays import Array
from recog.score.comparison import Comparison

# The names of the sets of weights that take these features. Two rank the poses of one object: rough ones by coarse
# views, and refined ones by their own. Two give the log odds that the best is right: on a given mask, and on a region
# that the search chose. One gives the log odds that a region, at a glance, shows the model.
SCREENING, RANKING = "photograph, screening", "photograph, ranking"
MASKED, UNMASKED, PROMISE = "photograph and mask", "photograph", "photograph, promise"
BEHIND = "behind"  # a further feature of log odds: by how much a pose trails the best in the ranking

FEATURES: dict[str, Callable[[Comparison], Array]] = {}


def _feature(function: Callable[[Comparison], Array]) -> Callable[[Comparison], Array]:
    FEATURES[function.__name__] = function
    return function


def features(comparison: Comparison) -> dict[str, Array]:
    return {name: feature(comparison) for name, feature in FEATURES.items()}


@_feature
def extra_area(c: Comparison) -> Array:
    """The share of the mask that the model leaves unexplained, as a root, since the first per cent say most."""
    return np.asarray(np.sqrt(1.02 - np.minimum(c.areas.inside / c.mask_area, 1)))


@_feature
def hidden_area(c: Comparison) -> Array:
    return 1 - _share(c, c.areas.inside)


@_feature
def area_behind_masks(c: Comparison) -> Array:
    return _share(c, c.areas.behind)


@_feature
def hidden_area_in_own_colours(c: Comparison) -> Array:
    """What the segmenter may have missed."""
    return _share(c, c.areas.alike)


@_feature
def area_beyond_picture(c: Comparison) -> Array:
    return np.asarray(c.areas.outside / (c.areas.whole + 1e-9))


@_feature
def contour_cost(c: Comparison) -> Array:
    return np.asarray(np.log(c.outlines.cost + 0.1))


@_feature
def tight_inliers(c: Comparison) -> Array:
    return c.outlines.tight


@_feature
def inliers(c: Comparison) -> Array:
    return c.outlines.near


@_feature
def parallel_inliers(c: Comparison) -> Array:
    return c.outlines.parallel


@_feature
def convex_inliers(c: Comparison) -> Array:
    return c.outlines.convex


@_feature
def concave_inliers(c: Comparison) -> Array:
    """Many shapes have one convex hull, but few also have the same bays and holes."""
    return np.asarray(np.sqrt((c.outlines.near - c.outlines.convex * c.mask_convex).clip(0)))


@_feature
def inlier_length(c: Comparison) -> Array:
    return np.asarray(np.log1p(c.outlines.parallel * c.mask_length / c.pixel / 50))


@_feature
def contour_inliers(c: Comparison) -> Array:
    return c.outlines.followed


@_feature
def covered_contour(c: Comparison) -> Array:
    return c.outlines.covered


@_feature
def contour_edges(c: Comparison) -> Array:
    return c.outlines.edges


@_feature
def hidden_contour_edges(c: Comparison) -> Array:
    return c.outlines.hidden_edges


@_feature
def inner_edges(c: Comparison) -> Array:
    """How well the model's inner edges are found. A few pixels of them prove little."""
    return np.asarray(c.inner_edges / (c.inner_length + 10))


@_feature
def inner_edge_length(c: Comparison) -> Array:
    """How much inner edge is found, beyond the share that chance gives."""
    return np.asarray(np.log1p((c.inner_edges - 0.15 * c.inner_length).clip(0) / 5))


@_feature
def shaded_detail(c: Comparison) -> Array:
    """Slopes that agree say more where the model has much relief or pattern than where it is plain."""
    return np.asarray(slope_correlation(c) * np.sqrt(c.interior.orientation_bb))


@_feature
def shading_gain(c: Comparison) -> Array:
    """The log of how much the fitted light lowers the variance of brightness."""
    return _gain(c.interior.value_aa, c.interior.value_ab, c.interior.value_bb, 2e-4)


@_feature
def slope_gain(c: Comparison) -> Array:
    return _gain(c.interior.slope_aa, c.interior.slope_ab, c.interior.slope_bb, 2e-5)


@_feature
def shading_correlation(c: Comparison) -> Array:
    return _correlation(c.interior.value_aa, c.interior.value_ab, c.interior.value_bb, 1e-6)


@_feature
def slope_correlation(c: Comparison) -> Array:
    return _correlation(c.interior.direction_aa, c.interior.direction_ab, c.interior.direction_bb, 1e-3)


@_feature
def edge_orientation_correlation(c: Comparison) -> Array:
    return _correlation(c.interior.orientation_aa, c.interior.orientation_ab, c.interior.orientation_bb, 1e-2)


@_feature
def edge_strength_correlation(c: Comparison) -> Array:
    """High where the photograph is flat just where the model is."""
    return _correlation(c.interior.strength_aa, c.interior.strength_ab, c.interior.strength_bb, 3e-3)


@_feature
def bright_hollows(c: Comparison) -> Array:
    """Real hollows are dark."""
    return np.asarray(np.tanh(6 * c.interior.hollow))


@_feature
def colour_correlation(c: Comparison) -> Array:
    aa, ab, bb = c.interior.chroma_aa + 2e-4, c.interior.chroma_ab, c.interior.chroma_bb + 2e-4
    return np.asarray(c.in_colour * _correlation(aa, ab, bb, 0))


@_feature
def colour_difference(c: Comparison) -> Array:
    """Between the mean colours."""
    seen, model = c.interior.seen_red + 1j * c.interior.seen_blue, c.interior.model_red + 1j * c.interior.model_blue
    return np.asarray(c.in_colour * colour_mismatch(seen, model))


@_feature
def brightness_difference(c: Comparison) -> Array:
    return np.asarray(c.coloured * np.log1p((2 * (c.interior.seen_brightness - c.interior.model_brightness)) ** 2))


@_feature
def colours_compared(c: Comparison) -> Array:
    """So that a model with colours, which can only lose by their difference, is on a level with one without."""
    return np.asarray(c.in_colour, float)


@_feature
def shared_hue(c: Comparison) -> Array:
    """A vivid colour that agrees says more than a grey that does."""
    vividness = np.tanh(4 * np.hypot(c.interior.model_red, c.interior.model_blue))
    return np.asarray(c.in_colour * vividness * np.exp(-colour_difference(c)))


@_feature
def smallness(c: Comparison) -> Array:
    """A mask of few pixels suits many models. This falls to 0 at some thousands."""
    return np.full(len(c.coloured), np.log1p(600 * c.pixel**2 / c.mask_area))


def colour_mismatch(seen: Array, model: Array) -> Array:
    """Between colours given as redness + i blueness. Cameras differ more about vivid ones."""
    return np.asarray(np.log1p((abs(seen - model) / (0.06 + (abs(seen) + abs(model)) / 4)) ** 2))


def _share(c: Comparison, area: Array) -> Array:
    """Of the model's silhouette within the picture."""
    return np.asarray(np.minimum(area / (c.areas.whole - c.areas.outside + 1e-9), 1))


def _gain(aa: Array, ab: Array, bb: Array, noise: float) -> Array:
    return np.asarray(-np.log(((aa - 2 * ab + bb + noise) / (aa + noise)).clip(0.05, 2)))


def _correlation(aa: Array, ab: Array, bb: Array, noise: float) -> Array:
    return np.asarray(ab / np.sqrt(aa * bb + noise**2))
