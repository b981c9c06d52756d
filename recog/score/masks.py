"""How much a fit says that the object is this model."""

import math
from collections.abc import Sequence

from recog.outlines.outline import Outline
from recog.score.residuals import Residuals

_SMOOTH, _RAGGED = 0.11, 0.15  # the roughness of a drawn edge, and of one that noise has moved by half a pixel
_SMOOTH_COST, _RAGGED_COST = 0.06, 0.21  # the most that the true pose is usually charged on each
_PIXEL_COST = 0.045  # what rounding to pixels alone may cost, even along a straight edge
_INDEPENDENT = 1.25  # the persistence of noise is below this

_SHARP_ERROR = 0.7  # noise scales: a model whose own outline is less sure than this is judged at a coarser noise scale
TINY_SIZE = 7  # noise scales of gyration, or about 20 across: a smaller outline is only ever a guess
_SMALL_SIZE, _TELLING_SIZE = (
    16,
    22,
)  # noise scales: under the first, any fit is suspect; over the second, no exact one is
_TELLING_EDGE = 250  # noise scales: where the outline is cut, less real edge than this counts for less
_CHANCE_COSTS, _CHANCE_SIZE, _CHANCE_POWER = (0.1, 0.65), 30, 0.66  # what wrong models reach, and how it grows


def is_noise(own: Residuals, outline: Outline, leniency: float = 1.0) -> bool:
    """Whether the edge's own noise accounts for the errors."""
    ragged = _clipped((outline.roughness - _SMOOTH) / (_RAGGED - _SMOOTH), 0, 1)
    limit, cost = _SMOOTH_COST + ragged * (_RAGGED_COST - _SMOOTH_COST), own.cost / leniency
    return cost < _PIXEL_COST or (cost < limit and own.persistence < _INDEPENDENT * leniency)


def evidence(own: Residuals, rivals: Sequence[Residuals], outline: Outline, tolerance: float) -> float:
    """The log odds that the object is the model, and not an unknown one. `rivals` are wrong fits if so.

    A small error alone proves little, since a simple or small outline suits many shapes. So a fit is also weighed
    against what wrong models achieve here. The weights are a logistic regression's; docs/silhouettes.md says on what.
    """
    blur = max(1.0, tolerance / _SHARP_ERROR)
    size = outline.size / blur
    if size > _TELLING_SIZE and is_noise(own, outline):
        rivals = ()  # any that fits as well has the same silhouette, and is an alternative
    rival = Residuals(*map(min, zip(Residuals(), *rivals, strict=True)))  # the best of each measure
    least, most = (cost * (size / _CHANCE_SIZE) ** _CHANCE_POWER for cost in _CHANCE_COSTS)
    shortfall = max(_SMALL_SIZE / size, _TELLING_EDGE * blur / outline.telling_edge if outline.is_cut else 1, 1)
    weight = (
        0.25
        - 6.2 * math.log(own.cost / blur + 0.12)  # the mean error
        - 1.4 * math.log(own.error / blur + 0.3)  # the median error
        + 1.2 * math.log(_clipped(own.persistence, 1, 4))  # for the same cost, a few blunders beat errors all round
        + 13.7
        * min(own.covered, 0 if outline.is_cut else 0.15)  # filled holes are charged, but segmenters do fill them
        + 3.2 * math.log(_clipped(rival.cost / blur, least, most))  # how badly the best other model fits
        + 2.2 * math.log(_clipped(rival.error / own.error, 0.5, 2))  # the lead in the median error
        + 2.2 * math.log(_clipped(rival.unlikeness / (own.unlikeness + 1e-9), 0.5, 1.5))  # and in the normals
        - 1.5 * math.log(size)  # other models fit worse on any large outline
        - 6.3 * math.log(shortfall)  # too little outline to tell
    )
    return weight if size > TINY_SIZE else min(weight, math.log(size / TINY_SIZE) - 1)


def _clipped(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value
