"""Templates of a model's views, after LINE-2D: a few dozen features, each a cell and what should be found there.

A template is drawn at one size in cells. The picture is cut into cells of many sizes instead.
"""

from typing import NamedTuple

import numpy as np

from recog.arrays import Array
from recog.geometry.stable import Rest, resting_scale
from recog.jit import kernel
from recog.render.bank import CENTRE_X, CENTRE_Y, EDGE_LENGTH, FLAT, SIZE, UNIT, Bank
from recog.render.contours import NX, NY, WEIGHT
from recog.retrieve.lanes import TERMS

CELLS = 7.0  # in a view's size
HALF = 16  # cells from a template's centre to its side
SIDE = 2 * HALF + 1
TILE = 4  # a template is tried at so many cells across and down at once
ROLLS = 24
ANY_ROLL = np.uint32(2**ROLLS - 1)
ORIENTATIONS = FLATNESS = 8  # the channels of a cell: an edge at each of these; then no edge at all
_MOST_EDGES, _EDGE_SPACING = 15, 2.0  # of the inner features, so many may be edges, so many cells apart
_LEAST_FLAT = 6  # samples: with fewer on flat ground, the flattest serve
_SIZE_SLACK, _TILT_SLACK = 0.1, 0.22  # how far from resting a template may be: as a share of its size, and in radians
_ALLOWANCE = 34  # is added to the sum of the inner features, and 1 for each edge, since light hides many of those


class Templates(NamedTuple):
    """Attributes:
    features: Rows of a table of responses (views, ROLLS, 2 TERMS): for the contour, then for what lies inside it.
    allowances: What each view's inner sum is raised by.
    """

    features: Array
    allowances: Array

    @classmethod
    def of(cls, bank: Bank) -> "Templates":
        edges = np.minimum(bank.facts[:, EDGE_LENGTH] / bank.facts[:, SIZE] * CELLS / _EDGE_SPACING, _MOST_EDGES)
        edges = np.minimum(edges.astype(int), np.count_nonzero(bank.edges[:, WEIGHT], 1))
        is_flat = bank.samples[:, FLAT] > UNIT // 2
        few = is_flat.sum(1, keepdims=True) < _LEAST_FLAT
        flats = np.argsort(np.where(few, -bank.samples[:, FLAT], ~is_flat), 1, kind="stable")
        slots = np.arange(TERMS)
        flats = np.take_along_axis(
            flats, (slots - edges[:, None]) % np.maximum(is_flat.sum(1), _LEAST_FLAT)[:, None], 1
        )
        on_contour = slots % np.maximum(np.count_nonzero(bank.contours[:, WEIGHT], 1), 1)[:, None]
        contours = np.take_along_axis(bank.contours, on_contour[:, None], 2)
        samples = np.take_along_axis(bank.samples[:, : WEIGHT + 1], flats[:, None], 2)
        samples[:, NX:] = 0
        inner = np.where(slots < edges[:, None, None], bank.edges[..., :TERMS], samples)
        return cls(_rolled(np.concatenate([contours, inner], 2), bank.facts), (_ALLOWANCE + edges).astype(np.uint16))


def placements(bank: Bank, views: Array, rolls: Array, centres: Array, sizes: Array) -> tuple[Array, Array]:
    """The complex gains and shifts that lay views on a scene, given templates' complex centres and their sizes."""
    facts = bank.facts[views]
    gains = np.exp(2j * np.pi * rolls / ROLLS) * sizes / facts[:, SIZE]
    return gains, centres - gains * (facts[:, CENTRE_X] + 1j * facts[:, CENTRE_Y])


@kernel
def resting_rolls(bank: Bank, rest: Rest, centres: Array, sizes: Array, spread: float) -> Array:
    """For tiles with these centres (n, 2) and sizes, a bit for each roll (n, views) at which a view nearly rests."""
    rolls, n = np.zeros((len(sizes), len(bank.bases)), np.uint32), rest.plane
    for tile in range(len(sizes)):
        x, y = centres[tile, 0] * spread, centres[tile, 1] * spread
        along = (n[0] * x + n[1] * y + n[2]) / np.sqrt(1 + x * x + y * y)  # the plane's normal, as the ray sees it
        across, down = n[0] - x * (along + n[2]) / 2, n[1] - y * (along + n[2]) / 2
        for up in rest.stable:
            scale = resting_scale(n, up[3], centres[tile, 0], centres[tile, 1], spread)
            for view in range(len(bank.bases) if scale > 0 else 0):
                base, ratio = bank.bases[view], sizes[tile] / (scale * bank.facts[view, SIZE])
                c = base[6] * up[0] + base[7] * up[1] + base[8] * up[2]
                if abs(ratio - 1) < _SIZE_SLACK and abs(c - along) < _TILT_SLACK:
                    a, b = (
                        base[0] * up[0] + base[1] * up[1] + base[2] * up[2],
                        base[3] * up[0] + base[4] * up[1] + base[5] * up[2],
                    )
                    straight, crossed, least = (
                        a * across + b * down,
                        a * down - b * across,
                        np.cos(_TILT_SLACK) - c * along,
                    )
                    for roll in range(ROLLS):
                        rolls[tile, view] |= np.uint32(_COS[roll] * straight + _SIN[roll] * crossed > least) << roll
    return rolls


@kernel
def _rolled(points: Array, facts: Array) -> Array:
    """From points (views, 6, n), of which those without a normal ask for flatness."""
    features = np.empty((len(points), ROLLS, points.shape[2]), np.uint16)
    for view in range(len(points)):
        gain = CELLS / facts[view, SIZE]
        for k in range(points.shape[2]):
            x = (points[view, 0, k] / UNIT - facts[view, CENTRE_X]) * gain
            y = (points[view, 1, k] / UNIT - facts[view, CENTRE_Y]) * gain
            nx, ny = float(points[view, NX, k]), float(points[view, NY, k])
            normal = np.arctan2(ny, nx) / np.pi + 1
            for roll in range(ROLLS):
                column = min(max(round(_COS[roll] * x - _SIN[roll] * y), -HALF), HALF) + HALF
                row = min(max(round(_SIN[roll] * x + _COS[roll] * y), -HALF), HALF) + HALF
                channel = round((normal + 2 * roll / ROLLS) * ORIENTATIONS) % ORIENTATIONS if nx or ny else FLATNESS
                features[view, roll, k] = (channel * SIDE + column) * (SIDE + TILE - 1) + row
    return features


_COS, _SIN = np.cos(2 * np.pi * np.arange(ROLLS) / ROLLS), np.sin(2 * np.pi * np.arange(ROLLS) / ROLLS)
