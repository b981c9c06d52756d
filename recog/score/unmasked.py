"""The features of a pose in a photograph that has no mask, and which way each may move the score."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from recog.arrays import Array
from recog.score.appearance import APPEARANCE
from recog.score.clutter import PARTS, Contour, Extent, InnerEdges, Surface
from recog.score.interior import Interior

# The networks that give log odds: for rough poses, for refined ones, and for those drawn in their own views.
ROUGH, REFINED, EXACT = "rough", "refined", "exact"
UNMASKED = "photograph"  # the kind of evidence
_PLENTY = 48.0  # pixels in an object's size beyond which more tell nothing more
_USUAL_SHARE = 0.1  # of a picture's side: an object's size


class Measured(NamedTuple):
    """What `measure` gave for some poses on one canvas.

    Attributes:
        resolution, side: The canvas's pixels in a scene unit, and the root of its area in scene units.
        box: The left, top, right and bottom of a detector's box, if there is one.
    """

    contour: Contour
    inner: InnerEdges
    surface: Surface
    interior: Interior
    extent: Extent
    coloured: Array
    in_colour: Array
    resolution: float
    side: float
    box: Array | None

    @classmethod
    def of(
        cls, table: Array, coloured: Array, is_grey: bool, resolution: float, side: float, box: Array | None
    ) -> "Measured":
        columns = iter(table.T)
        parts = [part(*(next(columns) for _ in part._fields)) for part in PARTS]
        return cls(*parts, coloured, coloured & (not is_grey), resolution, side, box)  # type: ignore[arg-type, call-arg]


_DERIVED: dict[str, Callable[[Measured], Array]] = dict(APPEARANCE)


def _feature(function: Callable[[Measured], Array]) -> Callable[[Measured], Array]:
    _DERIVED[function.__name__] = function
    return function


@_feature
def shading_error(m: Measured) -> Array:
    return np.asarray(np.log(abs(m.interior.value_aa - 2 * m.interior.value_ab + m.interior.value_bb) + 2e-4))


@_feature
def chroma_spread(m: Measured) -> Array:
    """Against what the model's own colours, and shading, would give."""
    vividness = np.hypot(m.interior.seen_red, m.interior.seen_blue)
    return np.asarray(np.log((m.interior.chroma_aa + 1e-4) / (m.interior.chroma_bb + (0.02 + 0.15 * vividness) ** 2)))


@_feature
def has_colours(m: Measured) -> Array:
    return m.coloured.astype(float)


@_feature
def pixels(m: Measured) -> Array:
    """A few pixels suit many models."""
    return np.asarray(np.log(np.minimum(m.extent.size * m.resolution, _PLENTY)))


@_feature
def share_of_picture(m: Measured) -> Array:
    """There are far more places for a small fit to occur by chance than for a large one."""
    return np.asarray(np.log(m.extent.size / m.side / _USUAL_SHARE) * (m.box is None))


@_feature
def in_box(m: Measured) -> Array:
    return np.full(len(m.coloured), float(m.box is not None))


@_feature
def box_covered(m: Measured) -> Array:
    shared, box, _ = _box_areas(m)
    return np.asarray(shared / box)


@_feature
def box_overlap(m: Measured) -> Array:
    shared, box, own = _box_areas(m)
    return np.asarray(shared / (box + own - shared))


def _box_areas(m: Measured) -> tuple[Array, float, Array]:
    low, high = np.array(m.extent[2:4]).T, np.array(m.extent[4:6]).T
    if m.box is None:
        return np.zeros(len(low)), 1.0, np.zeros(len(low))
    shared = (np.minimum(high, m.box[2:]) - np.maximum(low, m.box[:2])).clip(0).prod(1)
    return shared, float((m.box[2:] - m.box[:2]).prod()), (high - low).clip(0).prod(1)


FEATURES = (*Contour._fields, *InnerEdges._fields, *Surface._fields, *_DERIVED)
_AGAINST = {
    *("edge_missing", "clutter", "own_outside", "goes_on", "foreground_outside", "worst_going_on", "unseen"),
    *("inner_clutter", "inner_missing", "flat_edges", "strong_flat_edges", "part_of_region", "region_extra"),
    *("region_lacking", "bright_hollows", "colour_difference", "brightness_difference", "shading_error"),
    *("chroma_spread", "worst_shading", "straightness"),
}
_EITHER_WAY = {"outer_edges", "inner_length", "flat", "usual_slope", "colours_compared", "has_colours", "in_box"}


def direction(name: str) -> int:
    """1 for a feature that may only raise the log odds, -1 for one that may only lower them, and 0 for any other.

    Networks that are held to this carry over from generated pictures to real ones far better than free ones.
    """
    return 0 if name in _EITHER_WAY else -1 if name in _AGAINST else 1


def features(m: Measured) -> Array:
    """A row (n, FEATURES) for each pose. One that has left the picture may have no number; it gets zeros."""
    with np.errstate(all="ignore"):
        columns = [*m.contour, *m.inner, *m.surface, *(feature(m) for feature in _DERIVED.values())]
    return np.nan_to_num(np.array(columns, np.float32).T, posinf=0, neginf=0)
