"""The features of a fit to a mask, each a named function. Lengths are in noise scales.

A plain mask is judged by the noise that its own edge shows. A rough one may be wrong in places, so only its typical
error counts. No feature looks at other models' fits, save `behind`, which can only lower a score.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from recog.outlines.outline import Outline
from recog.score.mismatch import Mismatch
from recog.score.pixels import ramp
from recog.score.residuals import Residuals

PLAIN, ROUGH = "mask", "rough mask"  # the kinds of evidence
BEHIND = "behind"
TINY_SIZE = 7  # of gyration, or about 20 across: a smaller outline is only ever a guess
PIXEL_SIZES = 55, 25  # of gyration: pixels count under the first, and in full under the second; no real part is exact

_SHARP_TOLERANCE = 0.7  # a model whose own outline is less sure than this makes any comparison a rough one
_TIED_RATIO, _TIED_MARGIN = 1.2, 0.008  # a cost within this factor, plus this, of the least is as good
_SMOOTH, _RAGGED = 0.11, 0.15  # the roughness of a drawn edge, and of one that noise has moved by half a pixel
_SMOOTH_COST, _RAGGED_COST = 0.06, 0.21  # the most that the true pose usually costs on each
_PIXEL_COST = 0.045  # what rounding to pixels alone may cost, even along a straight edge
_INDEPENDENT = 1.25  # the persistence of noise is below this
_TELLING_EDGE = 250  # a cut outline with less real edge than this suits many poses
_SLIGHT_AREA, _SLIGHT_SHARE = 20.0, 0.05  # unexplained area, and hidden contour, that corners and thin tips may leave
_HOLE_AREA = 100.0  # times the noise: about what a hole of a few pixels adds, and pinholes do not
_NOISE_DRIFT = 0.55  # of its deviation: the most that the running mean of noise keeps
_NOISE_MEDIAN, _NOISE_LONG_DRIFT = 0.5, 0.15  # of its deviation: the least that noise leaves, so less proves nothing
_CONVEX_BENDS = 10.0  # radians: an outline that turns less is all but convex
_LINE_LENGTH, _LINE_STRAIGHTNESS = 8.2, 0.8  # radii of gyration round a bar of 1 by 5; how well its normals agree
_LINE_WIDTH = 12.0  # of a wider bar, the ends have a shape
_CORNER_TURN = 1.2  # radians: noise turns the edge along an occluder outward by less


class Surroundings(NamedTuple):
    """What else is in an outline's mask.

    Attributes:
        unexplained: Where it was cut from a larger piece, the share of that piece that no detection accounts for.
        clutter: The number of other pieces that are no detection, over one more than the number of those that are.
    """

    unexplained: float = 0.0
    clutter: float = 0.0


class Measures(NamedTuple):
    """What is known of one alignment. `tolerance` is how far the model's own outline may be off."""

    outline: Outline
    residuals: Residuals
    mismatch: Mismatch
    dilation: float
    tolerance: float
    pixel_misfit: float
    surroundings: Surroundings = Surroundings()


class Feature(NamedTuple):
    """`sign` says whether more of it speaks for a fit or against; the weights are fitted under that constraint."""

    measure: Callable[[Measures], float]
    sign: int


def matched_length(fit: Measures) -> float:
    """How much of the outline lies on the model's."""
    return math.log(fit.mismatch.matched + 10)


def size(fit: Measures) -> float:
    return math.log(fit.outline.size)


def visible(fit: Measures) -> float:
    """The share of the model's contour that lies on the outline."""
    return fit.residuals.visible


def concavities(fit: Measures) -> float:
    """How far the matched outline turns inward."""
    return math.log(fit.mismatch.concavities + 0.5)


def simplicity(fit: Measures) -> float:
    """How little the matched outline turns. Many things show a convex outline, or a part of one."""
    return max(math.log(_CONVEX_BENDS / (fit.mismatch.bends + 1)), 0.0)


def line(fit: Measures) -> float:
    """How thin a straight bar of even width is. Any scratch looks like a plate seen edge on."""
    outline = fit.outline
    if outline.length > _LINE_LENGTH or outline.is_cut or outline.straightness < _LINE_STRAIGHTNESS:
        return 0.0
    return max(math.log(_LINE_WIDTH / outline.width), 0.0)


def tiny(fit: Measures) -> float:
    return float(fit.outline.size < TINY_SIZE)


def noise(fit: Measures) -> float:
    """The more noise, the more shapes lie within it."""
    return math.log(fit.mismatch.noise)


def roughness(fit: Measures) -> float:
    """How much noise the edge shows by itself, with no model to compare."""
    return math.log(fit.outline.roughness + 0.05)


def misplaced_pixels(fit: Measures) -> float:
    """How plainly a small mask's pixels are not the model's, though its edge is as clean as a drawing."""
    return fit.pixel_misfit * ramp(fit.outline.size, *PIXEL_SIZES)


def false_edge(fit: Measures) -> float:
    """The share of the outline that lies on the frame, on a neighbour or on a cut."""
    return float(fit.outline.ignored.mean()) if fit.outline.is_cut else 0.0


def openness(fit: Measures) -> float:
    """How little a cut outline's real edge fixes a pose, by facing one way or two opposite ways."""
    outline = fit.outline
    return min(math.log(outline.length * outline.size / outline.telling_edge), 3.0) if outline.is_cut else 0.0


def tolerance(fit: Measures) -> float:
    return math.log1p(fit.tolerance)


def median_error(fit: Measures) -> float:
    return math.log(fit.residuals.error + 0.05)


def relative_error(fit: Measures) -> float:
    """The median error over the noise."""
    return math.log(max(fit.residuals.error / fit.mismatch.noise, _NOISE_MEDIAN))


def drift(fit: Measures) -> float:
    """By how much the errors keep their sign longer than noise does."""
    return math.log(max(fit.mismatch.drift / fit.mismatch.noise / _NOISE_DRIFT, 1.0))


def long_drift(fit: Measures) -> float:
    return math.log(max(fit.mismatch.long_drift / fit.mismatch.noise, _NOISE_LONG_DRIFT))


def dilation(fit: Measures) -> float:
    """How fat or thin the mask must be to fit."""
    return math.log(abs(fit.dilation) / fit.mismatch.noise + 0.3)


def extra_area(fit: Measures) -> float:
    return math.log1p(fit.mismatch.extra / fit.mismatch.noise / _SLIGHT_AREA)


def missing_area(fit: Measures) -> float:
    """What the mask lacks where no occluder could be."""
    return math.log1p(fit.mismatch.missing / fit.mismatch.noise / _SLIGHT_AREA)


def extra_holes(fit: Measures) -> float:
    return math.log1p(fit.mismatch.holes / fit.mismatch.noise / _HOLE_AREA)


def filled_holes(fit: Measures) -> float:
    """The model's holes and notches that the mask covers."""
    return math.log1p(fit.mismatch.covered / fit.mismatch.noise / _HOLE_AREA)


def further_occluders(fit: Measures) -> float:
    """How many it takes after the first, if they hide more than a few tips."""
    return max(fit.mismatch.occluders - 1, 0.0) * min(fit.mismatch.occluded / (2 * _SLIGHT_SHARE), 1.0)


def concave_occluder(fit: Measures) -> float:
    """How far the mask bulges into an occluder, up to a half turn. A shorter nose bulges; a hidden one does not."""
    return min(max(fit.mismatch.bulge, _CORNER_TURN), math.pi) - _CORNER_TURN


def unexplained_piece(fit: Measures) -> float:
    """Whether the outline was cut from a larger piece, whose rest is no detection."""
    return min(fit.surroundings.unexplained / _SLIGHT_SHARE, 1.0)


def clutter(fit: Measures) -> float:
    """The odds against any one piece of a mask being known. Among many blotches, some one fits a model by chance."""
    return math.log(max(fit.surroundings.clutter, 1.0))


def _table(
    supporting: list[Callable[[Measures], float]], opposing: list[Callable[[Measures], float]]
) -> dict[str, Feature]:
    signed = [Feature(each, 1) for each in supporting] + [Feature(each, -1) for each in opposing]
    return {each.measure.__name__: each for each in signed}


_ALWAYS_OPPOSING = [simplicity, line, tiny, false_edge, openness, noise, extra_area, unexplained_piece, clutter]
_STRICT = [relative_error, drift, long_drift, dilation, misplaced_pixels, missing_area, extra_holes, filled_holes]
FEATURES = {
    PLAIN: _table([matched_length, roughness], [*_ALWAYS_OPPOSING, *_STRICT, further_occluders, concave_occluder]),
    ROUGH: _table([matched_length, size, visible, concavities], [*_ALWAYS_OPPOSING, median_error, tolerance]),
}


def evidence(is_rough: bool, model_tolerance: float) -> str:
    return ROUGH if is_rough or model_tolerance > _SHARP_TOLERANCE else PLAIN


def features(kind: str, fit: Measures) -> dict[str, float]:
    """For a fit that is behind no other."""
    return {name: feature.measure(fit) for name, feature in FEATURES[kind].items()} | {BEHIND: 0.0}


def behind(cost: float, least: float) -> float:
    """It grows with the log of a runner-up's cost: 0 at the least cost, and 1 where it ceases to be as good."""
    tied = _TIED_RATIO * least + _TIED_MARGIN
    own_gap, tied_gap = (math.log((each + _TIED_MARGIN) / (least + _TIED_MARGIN)) for each in (cost, tied))
    return own_gap / tied_gap


def is_noise(fit: Measures, leniency: float = 1.0) -> bool:
    """Whether the edge's own noise accounts for all errors, on an outline that says enough. No weight enters this."""
    outline, left = fit.outline, fit.mismatch
    if outline.size < TINY_SIZE or (outline.is_cut and outline.telling_edge < _TELLING_EDGE):
        return False
    if left.extra + left.missing + left.holes + left.covered > _SLIGHT_AREA * leniency or left.occluded > _SLIGHT_SHARE:
        return False
    return is_slight(fit.residuals, outline, leniency)


def is_slight(errors: Residuals, outline: Outline, leniency: float = 1.0) -> bool:
    """Whether the cost is no more than the true pose's usually is on so rough an edge."""
    ragged = min(max((outline.roughness - _SMOOTH) / (_RAGGED - _SMOOTH), 0), 1)
    limit, cost = _SMOOTH_COST + ragged * (_RAGGED_COST - _SMOOTH_COST), errors.cost / leniency
    return cost < _PIXEL_COST or (cost < limit and errors.persistence < _INDEPENDENT * leniency)
