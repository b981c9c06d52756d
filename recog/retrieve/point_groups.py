"""Small groups of neighbouring points, and codes that a view's similarity or affine map leaves unchanged.

What remains of a pose is then the direction of view, so a model stores each group's code over a hemisphere. The
other hemisphere shows mirror images, which get the same codes. Stored libraries rely on `_encode` and `view_axes`.
"""

import math
from functools import cache, lru_cache
from itertools import combinations

import attrs
import numpy as np

from recog.arrays import Array
from recog.geometry.sphere import even_directions
from recog.jit import kernel, subkernel

_DIMENSIONS = 8  # faiss compares eight numbers faster than seven
_CODE_SCALE = 127  # a group of unit norm fills a signed byte
_SIZE_WEIGHT = 22  # of a group's log size, which clutter shifts by a tenth or so
SPACING_RANKS = (8, 13)  # the spacing of points is measured out to these neighbours
_VIEW_STEPS = 127  # each stereographic coordinate of a direction takes one byte
_ANCHORS = 40  # of a larger aspect, only so many points anchor groups
_GROUPS_AN_ANCHOR, _GROUPS_A_VIEW = 4, 120  # the fewest; with few points, more groups make up for missing ones
_SPARE = 3  # a group of k is an anchor and some of the k + 3 points nearest it in the view
_SHALLOW = 0.1  # the variance of depth, over the squared spacing of points, below which less depth gains little
_STEP = 0.08  # how far a group's points move between two stored codes, as a share of the spacing of points


@attrs.frozen
class Grouping:
    """One kind of code, with an index of its own.

    Attributes:
        size: Points in a group: two more than fix a pose, or its code could not tell apart a hundred models.
        stretches: Whether codes ignore any affine map of the view, not only a similarity.
        views: How many directions on the hemisphere are sampled.
    """

    index: str
    size: int
    stretches: bool
    views: int


RIGID = Grouping("rigid", size=5, stretches=False, views=1800)
LINEAR = Grouping("linear", size=6, stretches=True, views=700)


def encode(groups: Array, spacing: Array, stretches: bool) -> tuple[Array, Array, Array]:
    """Codes (n, 8) of groups of complex points (n, k); the order (n, k) that the codes assume; and how far (n,)
    points move for one unit of code. `spacing` (n, k) is that about each point, or NaN.

    The first 2k - 4 numbers are the group's shape. Unless it `stretches`, the last is its size for its surroundings.
    """
    codes = np.zeros((len(groups), _DIMENSIONS), np.float32)
    order, unit = np.empty(groups.shape, int), np.empty(len(groups))
    _encode(groups.copy(), stretches, codes, order, unit)
    if not stretches:
        codes[:, -1] = _SIZE_WEIGHT * np.log(unit * _CODE_SCALE / np.nanmean(spacing, 1)).clip(-4, 4)
    return codes, order, unit


def model_groups(points: Array, grouping: Grouping) -> tuple[Array, Array]:
    """Codes of distinct points (p, 3), and a row for each code: its points in order, then its packed direction."""
    packed, across, depth = _hemisphere(grouping.views)
    seen, anchors = across @ points.T, spread_out(points, _ANCHORS)
    choices = _choices(min(grouping.size + _SPARE, len(points) - 1), grouping.size)
    chosen = np.empty(
        (
            len(seen),
            len(anchors),
            min(max(_GROUPS_A_VIEW // len(anchors), _GROUPS_AN_ANCHOR), len(choices)),
            grouping.size,
        ),
        int,
    )
    spacing = np.empty(chosen.shape[:2])
    _choose(seen, depth @ points.T, anchors, choices, chosen, spacing)
    view, members = np.indices(chosen.shape[:3])[0].ravel(), chosen.reshape(-1, grouping.size)
    around = np.full(seen.shape, np.nan)
    around[:, anchors] = spacing
    codes, order, unit = encode(seen[view[:, None], members], around[view[:, None], members], grouping.stretches)
    members = np.take_along_axis(members, order, 1)
    identity = (random_keys(len(points))[members] * random_keys(grouping.size)).sum(1)
    kept = np.zeros(len(codes), bool)
    _thin(codes, unit / (_STEP * np.median(spacing)), identity, identity.argsort(kind="stable"), kept)
    return np.rint(codes[kept]).astype(np.int8), np.c_[members[kept], packed[view[kept]]]


def scene_groups(near: Array, size: int, keys: Array) -> tuple[Array, Array, Array]:
    """Every group (n, size) of a point and some of its neighbours, once; the rank of its farthest neighbour; and a key.

    Row i of `near` is point i, then its neighbours, nearest first. A group's key is the sum of its points' `keys`.
    """
    choices = _choices(near.shape[1] - 1, size)
    sums, first = np.unique(sum(keys[near.T][ranks] for ranks in choices.T), return_index=True)
    choice, anchor = np.divmod(first, len(near))
    return near[anchor[:, None], choices[choice]], choices[choice, -1], sums


@lru_cache(8)
def random_keys(count: int) -> Array:
    """Numbers whose sums, which wrap around, identify sets."""
    return np.random.default_rng(0).integers(2**63, size=count)


def spread_out(points: Array, most: int) -> Array:
    """Rows of at most so many points, each as far as can be from those before it."""
    if len(points) <= most:
        return np.arange(len(points))
    chosen, gap = [], np.linalg.norm(points - points.mean(0), axis=1)
    for _ in range(most):
        chosen.append(gap.argmax())
        gap = np.minimum(gap, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return np.array(chosen)


@cache
def _choices(among: int, size: int) -> Array:
    """Ranks (n, size) of every group of a point, which has rank 0, and some of its neighbours; narrow groups first."""
    return np.array([(0, *others) for others in sorted(combinations(range(1, among + 1), size - 1), key=max)])


@cache
def _hemisphere(count: int) -> tuple[Array, Array, Array]:
    """Packed directions, and the two `view_axes` (count, 3) of each."""
    directions = even_directions(2 * count)[:count]
    packed = np.rint((directions[:, :2] / (1 + directions[:, 2:]) + 1) * _VIEW_STEPS).astype(int) @ (256, 1)
    axes = np.array([view_axes(view) for view in packed.tolist()])
    return packed, axes[:, 0], axes[:, 1].real


@kernel
def view_axes(packed: int) -> tuple[tuple[complex, complex, complex], tuple[complex, complex, complex]]:
    """For a packed direction, the weights on a model point that give x + iy, and those that give its depth."""
    a, b = (packed >> 8) / _VIEW_STEPS - 1, (packed & 255) / _VIEW_STEPS - 1
    scale = 1 / (1 + a * a + b * b)
    x, y = 2 * a * scale, 2 * b * scale
    across = (complex(1 - a * x, -a * y), complex(-a * y, 1 - b * y), complex(-x, -y))
    return across, (complex(x), complex(y), complex(2 * scale - 1))


@kernel
def _encode(groups: Array, stretches: bool, codes: Array, order: Array, unit: Array) -> None:
    """Centre each group, in place, and whiten it if it `stretches`. Order its points from the outermost in, turn the
    first to the x axis and mirror the second above it. The code is the other points' Helmert contrasts."""
    size, radii = groups.shape[1], np.empty(groups.shape[1])
    for row in range(len(groups)):
        points, mean, power, skew = groups[row], 0j, 0.0, 0j
        for i in range(size):
            mean += points[i]
        for i in range(size):
            points[i] -= mean * (1 / size)
            power += points[i].real ** 2 + points[i].imag ** 2
            skew += points[i] * points[i]
        unit[row] = math.sqrt(power) / _CODE_SCALE
        if stretches:
            flatness = math.sqrt(max(power**2 - skew.real**2 - skew.imag**2, 0.0))
            unit[row] = flatness / math.sqrt(power + 1e-300) / _CODE_SCALE
            shear, power = skew * (1 / (power + flatness + 1e-300)), 0.0
            for i in range(size):
                points[i] -= shear * points[i].conjugate()
                power += points[i].real ** 2 + points[i].imag ** 2
        for i in range(size):
            radii[i], place = points[i].real ** 2 + points[i].imag ** 2, i
            while place > 0 and radii[order[row, place - 1]] < radii[i]:
                order[row, place] = order[row, place - 1]
                place -= 1
            order[row, place] = i
        first = points[order[row, 0]]
        turn = first.conjugate() * (_CODE_SCALE / (abs(first) * math.sqrt(power) + 1e-300))
        mirror = -1.0 if (points[order[row, 1]] * turn).imag < 0 else 1.0
        total = points[order[row, size - 1]]
        for i in range(1, size - 1):
            point = points[order[row, size - 1 - i]]
            contrast = (i * point - total) * turn * (1 / math.sqrt(i * (i + 1)))
            codes[row, 2 * i - 2], codes[row, 2 * i - 1] = contrast.real, mirror * contrast.imag
            total += point


@subkernel
def _rank(key: float, value: int, keys: Array, values: Array) -> None:
    """Keep the values with the least keys, in order."""
    place = len(keys) - 1
    if key < keys[place]:
        while place > 0 and keys[place - 1] > key:
            keys[place], values[place] = keys[place - 1], values[place - 1]
            place -= 1
        keys[place], values[place] = key, value


@kernel
def _choose(seen: Array, depth: Array, anchors: Array, choices: Array, members: Array, spacing: Array) -> None:
    """For each view and anchor, the groups most worth a code: compact ones, which clutter seldom breaks up, and
    shallow ones, whose code holds over many directions."""
    sight, size = choices[-1, -1], choices.shape[1]
    low, high = min(SPACING_RANKS[0], seen.shape[1] - 1), min(SPACING_RANKS[1], seen.shape[1] - 1)
    gaps, near = np.empty(high + 1), np.empty(high + 1, np.int64)
    costs, best = np.empty(members.shape[2]), np.empty(members.shape[2], np.int64)
    for view in range(len(seen)):
        for a in range(len(anchors)):
            gaps.fill(np.inf)
            costs.fill(np.inf)
            for point in range(seen.shape[1]):
                gap = seen[view, point] - seen[view, anchors[a]]
                _rank(gap.real**2 + gap.imag**2, point, gaps, near)
            area = math.pi * gaps[sight] / sight
            spacing[view, a] = math.sqrt(math.pi * (gaps[low] + gaps[high]) / (low + high))
            for choice in range(len(choices)):
                total = squares = 0.0
                for i in range(1, size):
                    deep = depth[view, near[choices[choice, i]]] - depth[view, anchors[a]]
                    total, squares = total + deep, squares + deep * deep
                last = choices[choice, size - 1]
                crowd = gaps[last] + area * last / math.pi  # the strays to expect within it, and the model's own points
                cost = (squares / size - (total / size) ** 2 + _SHALLOW * area) * crowd * math.sqrt(crowd)
                _rank(cost, choice, costs, best)
            for slot in range(len(best)):
                for i in range(size):
                    members[view, a, slot, i] = near[choices[best[slot], i]]


@kernel
def _thin(codes: Array, unit: Array, identity: Array, order: Array, kept: Array) -> None:
    """Keep each code that lies more than 1 / `unit` from all the codes kept for the same group."""
    chosen, count = np.empty(len(codes), np.int64), 0
    for row in order:
        if count and identity[chosen[0]] != identity[row]:
            count = 0
        fresh = unit[row] > 0
        for i in range(count - 1, -1, -1):
            gap = 0.0
            for axis in range(codes.shape[1]):
                gap += (codes[row, axis] - codes[chosen[i], axis]) ** 2
            if gap * unit[row] ** 2 < 1:
                fresh = False
                break
        if fresh:
            kept[row], chosen[count] = True, row
            count += 1
