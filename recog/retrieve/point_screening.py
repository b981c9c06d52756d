"""Which hits are worth a pose: lay each stored view on its scene group, and see whether nearby points fall in place.

A view near a stored one is g u + h d + s conj(u) + t, where u is a point's x + iy in the stored view and d its depth.
Of the complex numbers g, h, s and t, the tilt h is small, and so is the stretch s of a rigid object.
"""

import math

import numpy as np

from recog.arrays import Array
from recog.jit import kernel, subkernel
from recog.retrieve.point_groups import view_axes

PROBES = 24  # the model points, nearest the group, that are looked for
_NOISE = 0.03  # of a point, as a share of the spacing of the scene's points
_TILT = 0.15  # the spread of h / g
_RIGID_STRETCH, _LINEAR_STRETCH = 0.03, 1.0  # the spread of s / g
_PEAK = math.log(1 / (math.pi * _NOISE**2))  # log odds of a point that falls exactly in place, against clutter

Vector = tuple[complex, complex, complex]
Symmetric = tuple[float, float, float, float, float, float]  # xx, xy, xz, yy, yz, zz


@kernel
def screen(
    scene: Array,
    near: Array,
    spacing: Array,
    anchors: Array,
    groups: Array,
    stretches: bool,
    stored: Array,
    offsets: Array,
    points: Array,
    probes: Array,
    odds: Array,
    places: Array,
) -> None:
    """Log `odds` (queries, hits) that each hit is true, and `places` (queries, PROBES) of the probes of each query's
    best hit: NaN for one that meets no scene point.

    A query is an ordered group of the complex `scene` points, about one of the `anchors`. A hit is a `stored` group
    (queries, hits, k + 1), whose model's `points` and `probes` start at its place in `offsets`; -1 there ends the hits.
    `probes` (points, 3, PROBES) is the way from each point to those nearest it.
    """
    size, room = groups.shape[1], offsets.shape[1] * PROBES
    x, y = np.empty(room, np.float32), np.empty(room, np.float32)
    spread, gain = np.empty(room, np.float32), np.empty(room, np.float32)
    seen, model = np.empty(size, np.complex128), np.empty((size, 3))
    stretch = _LINEAR_STRETCH if stretches else _RIGID_STRETCH
    for query in range(len(groups)):
        centre, unit, count = 0j, _NOISE * spacing[anchors[query]], 0
        for i in range(size):
            centre += scene[groups[query, i]] * (1 / size)
        power = 0.0
        for i in range(size):
            seen[i] = (scene[groups[query, i]] - centre) * (1 / unit)
            power += seen[i].real ** 2 + seen[i].imag ** 2
        for hit in range(offsets.shape[1]):
            offset = offsets[query, hit]
            if offset < 0:
                break
            inner = offset + stored[query, hit, size - 1]
            for i in range(size):
                for axis in range(3):
                    model[i, axis] = points[offset + stored[query, hit, i], axis] - points[inner, axis]
            (cx, cy, cz), moments, target = _moments(model, seen)
            misfit, (u, v, w), doubt = _align(moments, target, power, stored[query, hit, size], stretch)
            odds[query, hit] = -misfit
            f = np.float32
            xx, xy, xz, yy, yz, zz = (
                f(doubt[0]),
                f(2 * doubt[1]),
                f(2 * doubt[2]),
                f(doubt[3]),
                f(2 * doubt[4]),
                f(doubt[5]),
            )
            for i in range(PROBES):
                a, b, c = probes[inner, 0, i] - f(cx), probes[inner, 1, i] - f(cy), probes[inner, 2, i] - f(cz)
                at = np.uint64(count + i)
                x[at] = a * f(u.real) + b * f(v.real) + c * f(w.real)
                y[at] = a * f(u.imag) + b * f(v.imag) + c * f(w.imag)
                spread[at] = f(2) * (
                    f(1 + 1 / size) + a * (xx * a + xy * b + xz * c) + b * (yy * b + yz * c) + zz * c * c
                )
            count += PROBES
        gain.fill(np.inf)
        for other in near[anchors[query]]:
            own = False
            for i in range(size):
                own |= other == groups[query, i]
            if not own:
                place = (scene[other] - centre) * (1 / unit)
                px, py = np.float32(place.real), np.float32(place.imag)
                for i in range(count):
                    gain[i] = min(gain[i], (x[i] - px) ** 2 + (y[i] - py) ** 2)
        for i in range(count):
            root = np.sqrt(np.sqrt(spread[i]))  # 2 (root - 1 / root) is near log(spread), and vectorises
            bid = np.float32(_PEAK) - np.float32(2) * (root - np.float32(1) / root) - gain[i] / spread[i]
            gain[i] = max(bid, np.float32(0))
        best = 0
        for hit in range(count // PROBES):
            total = np.float32(0)
            for i in range(PROBES):
                total += gain[np.uint64(hit * PROBES + i)]
            odds[query, hit] += total
            if odds[query, hit] > odds[query, best]:
                best = hit
        for i in range(PROBES if count else 0):
            at = np.uint64(best * PROBES + i)
            places[query, i] = centre + complex(x[at], y[at]) * unit if gain[at] > 0 else np.nan


@subkernel
def _moments(model: Array, seen: Array) -> tuple[tuple[float, float, float], Symmetric, Vector]:
    """A model group's centre, its second moments, and its products with the centred scene group."""
    cx = cy = cz = xx = xy = xz = yy = yz = zz = 0.0
    bx = by = bz = 0j
    size, share = len(seen), 1 / len(seen)
    for i in range(size):
        cx, cy, cz = cx + model[i, 0] * share, cy + model[i, 1] * share, cz + model[i, 2] * share
    for i in range(size):
        a, b, c = model[i, 0] - cx, model[i, 1] - cy, model[i, 2] - cz
        xx, xy, xz, yy, yz, zz = xx + a * a, xy + a * b, xz + a * c, yy + b * b, yz + b * c, zz + c * c
        bx, by, bz = bx + _scaled(a, seen[i]), by + _scaled(b, seen[i]), bz + _scaled(c, seen[i])
    return (cx, cy, cz), (xx, xy, xz, yy, yz, zz), (bx, by, bz)


@subkernel
def _align(
    moments: Symmetric, target: Vector, power: float, view: int, stretch: float
) -> tuple[float, Vector, Symmetric]:
    """Fit g, h and s in turn, by Gram and Schmidt. `power` is the scene group's sum of squares.

    Returns the misfit, the weights that give a model point's x + iy, and their covariance.
    """
    across, depth = view_axes(view)
    mirrored = (across[0].conjugate(), across[1].conjugate(), across[2].conjugate())
    direct, reverse = _dot(across, target), _dot(mirrored, target)
    if direct.real**2 + direct.imag**2 < reverse.real**2 + reverse.imag**2:
        across, mirrored = mirrored, across
    pull = _times(moments, across)
    first = 1 / _dot(across, pull).real
    prior = 1 / (power * first)
    depth = _plus(depth, _scaled(-first, _dot(pull, depth)), across)
    mirrored = _plus(mirrored, _scaled(-first, _dot(pull, mirrored)), across)
    pull = _times(moments, depth)
    second = 1 / (_dot(depth, pull).real + prior / _TILT**2)
    share = _scaled(second, _dot(pull, mirrored))
    mirrored = _plus(mirrored, -share, depth)
    third = _dot(mirrored, _times(moments, mirrored)).real
    third += prior * ((share.real**2 + share.imag**2) / _TILT**2 + 1 / stretch**2)
    weights = (0j, 0j, 0j)
    xx = xy = xz = yy = yz = zz = 0.0
    for axis, variance in ((across, first), (depth, second), (mirrored, 1 / third)):
        along, (u, v, w) = _dot(axis, target), axis
        weights = _plus(weights, _scaled(variance, along), axis)
        power -= variance * (along.real**2 + along.imag**2)
        xx, xy = xx + variance * (u * u.conjugate()).real, xy + variance * (u * v.conjugate()).real
        xz, yy = xz + variance * (u * w.conjugate()).real, yy + variance * (v * v.conjugate()).real
        yz, zz = yz + variance * (v * w.conjugate()).real, zz + variance * (w * w.conjugate()).real
    return power / 2, weights, (xx, xy, xz, yy, yz, zz)


@subkernel
def _scaled(factor: float, number: complex) -> complex:
    """Half the work of `factor * number`, which would first make the factor complex."""
    return complex(factor * number.real, factor * number.imag)


@subkernel
def _dot(first: Vector, second: Vector) -> complex:
    return first[0].conjugate() * second[0] + first[1].conjugate() * second[1] + first[2].conjugate() * second[2]


@subkernel
def _plus(first: Vector, factor: complex, second: Vector) -> Vector:
    return first[0] + factor * second[0], first[1] + factor * second[1], first[2] + factor * second[2]


@subkernel
def _times(symmetric: Symmetric, vector: Vector) -> Vector:
    (xx, xy, xz, yy, yz, zz), (a, b, c) = symmetric, vector
    return (
        _scaled(xx, a) + _scaled(xy, b) + _scaled(xz, c),
        _scaled(xy, a) + _scaled(yy, b) + _scaled(yz, c),
        _scaled(xz, a) + _scaled(yz, b) + _scaled(zz, c),
    )
