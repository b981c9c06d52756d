"""The features of a pose in a photograph with a mask. Each gives a value for every pose of a `Comparison`."""

from collections.abc import Callable

import numpy as np

from recog.arrays import Array
from recog.score.appearance import APPEARANCE
from recog.score.comparison import Comparison

# The names of the sets of weights that take these features. Two rank the poses of one object: rough ones by coarse
# views, and refined ones by their own. One gives the log odds that the best is right.
SCREENING, RANKING, MASKED = "photograph, screening", "photograph, ranking", "photograph and mask"
BEHIND = "behind"  # a further feature of log odds: by how much a pose trails the best in the ranking

FEATURES: dict[str, Callable[[Comparison], Array]] = dict(APPEARANCE)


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
def smallness(c: Comparison) -> Array:
    """A mask of few pixels suits many models. This falls to 0 at some thousands."""
    return np.full(len(c.coloured), np.log1p(600 * c.pixel**2 / c.mask_area))


def _share(c: Comparison, area: Array) -> Array:
    """Of the model's silhouette within the picture."""
    return np.asarray(np.minimum(area / (c.areas.whole - c.areas.outside + 1e-9), 1))
