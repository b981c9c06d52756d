"""Measuring how poses agree with a photograph that has no mask, mostly by weighted means over a view's points."""

from typing import NamedTuple

import numpy as np

from recog.arrays import Array, Real
from recog.geometry.rows import SCALE
from recog.jit import inlined, kernel, subkernel
from recog.pictures.colour import CHROMA
from recog.pictures.pyramid import CLUTTER, FOREGROUND, RIDGE, Level
from recog.pictures.sampling import INNER, SLOPE_X, SLOPE_Y, TENSOR, edge_along, locate, nearest, sample
from recog.refine.gauss_newton import TERM_ROWS, U, V, project
from recog.refine.palette import LIKE, PALETTE_ROWS, Palette, likeness, own_colours, weigh_samples
from recog.refine.shading import PREDICTED_X, PREDICTED_Y, SEEN, fit_light, sample_interior
from recog.render.bank import AREA, EDGE_LENGTH, FLAT, PIXEL, SIZE, SURE, Bank, nearest_view, room_for, unpack
from recog.render.contours import NX, NY, WEIGHT
from recog.render.views import BLUR
from recog.score.interior import Interior, compare_interior

f32 = np.float32
_NEAR, _BESIDE, _BEYOND = 0.8, 1.9, 3.5  # pixels from an edge: its tolerance; where colours are read; where texture is
_SECTORS, _DIRECTIONS = 8, 4  # the contour is also judged in parts: about its centre, and by which way it runs
_PADDING = 0.02  # of the whole contour is added to each part, so that a short one says little
_OVERLAP = 14.0  # the weight of intersection over union with a region proposal, against its log odds


class Outlined(NamedTuple):
    """The likeliest region proposals of a canvas, here called places.

    Attributes:
        pieces: Each pixel's piece (h, w), from the outer `corner` at `resolution` pixels a scene unit.
        members: 1 where a piece (pieces, n) belongs to a place.
        areas, odds: Each place's pixels, and its log odds of being an object.
    """

    pieces: Array
    corner: tuple[float, float]
    resolution: float
    members: Array
    areas: Array
    odds: Array


class Contour(NamedTuple):
    """Along the part of the occluding contour that can be seen.

    Attributes:
        edge, edge_near, edge_strong, edge_missing: Edges that run its way: on it; close by; those cubed; none at all.
        clutter, edge_excess, outer_edges: Edges of any kind about it; its own beyond chance; and any just outside.
        own_inside, own_outside, own_ends: The object's colour just inside, just outside, and the one without the other.
        own_edge, hidden_edge: Edges where the colour inside is the object's, and where it is not.
        goes_on: The object's colour on both sides, with no edge between.
        contrast, chroma_contrast, polarity: Between the sides; polarity is 1 if one side is always the brighter.
        foreground_inside, foreground_outside, foreground_ends: By the region proposals.
        concave_edge, concave_excess: Edges along bays and holes, which few other shapes would share.
        worst_sector, next_worst_sector, best_sectors, worst_direction: Edges in its parts.
        worst_going_on: The part in which the object most seems to go on.
        unseen: The share that is beyond the picture or the box, or behind an object that has been found.
        straightness: 1 if it all runs one way, as a plate's does edge on. Any streak or cable fits that.
    """

    edge: Array
    edge_near: Array
    edge_strong: Array
    edge_missing: Array
    clutter: Array
    edge_excess: Array
    outer_edges: Array
    own_inside: Array
    own_outside: Array
    own_ends: Array
    own_edge: Array
    hidden_edge: Array
    goes_on: Array
    contrast: Array
    chroma_contrast: Array
    polarity: Array
    foreground_inside: Array
    foreground_outside: Array
    foreground_ends: Array
    concave_edge: Array
    concave_excess: Array
    worst_sector: Array
    next_worst_sector: Array
    best_sectors: Array
    worst_direction: Array
    worst_going_on: Array
    unseen: Array
    straightness: Array


class InnerEdges(NamedTuple):
    """As for the contour. Each counts for less where the model has few; `inner_length` is the log of how many."""

    inner_edge: Array
    inner_edge_near: Array
    inner_own_edge: Array
    inner_clutter: Array
    inner_excess: Array
    inner_missing: Array
    inner_length: Array


class Surface(NamedTuple):
    """Over the samples.

    Attributes:
        own_colour, foreground: The shares in the object's colour, and on any object by the region proposals.
        flat, flat_edges, strong_flat_edges: The share where the model is flat, and the picture's edges there.
        worst_shading: The largest slopes that no light explains, against those that it does.
        region_overlap, region_odds: With the likest region proposal; and the best log odds, less what they differ by.
        region_extra, region_lacking: The shares of that one and of the model that the other leaves uncovered.
        part_of_region: How surely it is only a part of some likely object.
        usual_slope: The log of the picture's.
    """

    own_colour: Array
    foreground: Array
    flat: Array
    flat_edges: Array
    strong_flat_edges: Array
    worst_shading: Array
    region_overlap: Array
    region_odds: Array
    region_extra: Array
    region_lacking: Array
    part_of_region: Array
    usual_slope: Array


class Extent(NamedTuple):
    """The middle of the contour, the size and the box, in scene coordinates."""

    x: Array
    y: Array
    left: Array
    top: Array
    right: Array
    bottom: Array
    size: Array


PARTS = Contour, InnerEdges, Surface, Interior, Extent
_CONTOUR, _INNER, _SURFACE, _INTERIOR, _EXTENT, COLUMNS = np.cumsum(
    [0, *(len(part._fields) for part in PARTS)]
).tolist()
_SUMS = Contour._fields.index("worst_sector")


@kernel
def measure(
    bank: Bank, poses: Array, spread: float, level: Level, counts: tuple[int, int, int], is_grey: bool, places: Outlined
) -> Array:
    """A row (n, COLUMNS) for each pose: the fields of `PARTS`, in turn."""
    points, table = room_for(bank, counts), np.zeros((len(poses), COLUMNS), f32)
    contour, edges, samples = points
    lines = np.empty((TERM_ROWS, max(contour.shape[1], edges.shape[1])), f32)
    work = np.empty((PALETTE_ROWS, samples.shape[1]), f32)
    for n, pose in enumerate(poses):
        view, row = nearest_view(bank, pose, spread), table[n]
        base, facts = bank.bases[view], bank.facts[view]
        unpack(bank, view, points)
        turn = sample_interior(samples, base, pose, level.planes, level.grid, spread, work)
        palette = own_colours(samples, work, bank.is_coloured and not is_grey)
        row[_INTERIOR - 1] = np.log(weigh_samples(samples, work, palette) + 2e-3)
        light = fit_light(samples, turn, pose, BLUR * facts[PIXEL] * pose[SCALE], work)
        _surface(samples, work, level, row[_SURFACE:])
        _regions(samples, work, places, facts[AREA] * (pose[SCALE] * places.resolution) ** 2, row[_SURFACE + 6 :])
        for k, value in enumerate(compare_interior(samples, work, light, turn, BLUR * facts[PIXEL])):
            row[_INTERIOR + k] = value
        project(contour, contour.shape[1], base, pose, spread, lines)
        _extent(contour, lines, row[_EXTENT:])
        _contour(contour, lines, turn, level, palette, row[_EXTENT], row[_EXTENT + 1], row[_CONTOUR:])
        project(edges, edges.shape[1], base, pose, spread, lines)
        _inner_edges(edges, lines, turn, level, palette, facts[EDGE_LENGTH] / facts[SIZE], row[_INNER:])
        row[COLUMNS - 1] = facts[SIZE] * pose[SCALE]
    return table


@inlined
def _pixel(level: Level, work: Array, k: int) -> tuple[np.float32, np.float32]:
    left, top, resolution = level.grid
    return (work[U, k] - f32(left)) * f32(resolution), (work[V, k] - f32(top)) * f32(resolution)


@inlined
def _tensor_along(planes: Array, x: Real, y: Real, nx: Real, ny: Real, first: int) -> tuple[Real, Real]:
    """At the nearest pixel: a tensor's strength, and its part that has this normal."""
    i, j = nearest(planes, x, y)
    return planes[i, j, first], (nx * nx - ny * ny) * planes[i, j, first + 1] + (nx + nx) * ny * planes[i, j, first + 2]


@inlined
def _edges(planes: Array, x: Real, y: Real, nx: Real, ny: Real) -> tuple[Real, Real, Real, Real]:
    """The edge with this normal: signed; the best close by; beyond what chance gives; and the clutter about it."""
    place = locate(planes, (0.0, 0.0, 1.0), x, y)
    signed = edge_along(planes, place, nx, ny, RIDGE)
    best = exact = max(signed + signed - sample(planes, place, RIDGE), f32(0))
    for side in (f32(-_NEAR), f32(_NEAR)):
        strength, along = _tensor_along(planes, x + side * nx, y + side * ny, nx, ny, RIDGE)
        best = max(best, along + along - strength)
    clutter, along = _tensor_along(planes, x, y, nx, ny, CLUTTER)
    return signed, best, exact - f32(0.3) * clutter - f32(0.6) * along, clutter


@inlined
def _colour(planes: Array, x: Real, y: Real) -> tuple[Real, Real, Real, Real]:
    i, j = nearest(planes, x, y)
    return planes[i, j, 0], planes[i, j, 1], planes[i, j, 2], planes[i, j, FOREGROUND]


@subkernel
def _extent(contour: Array, work: Array, out: Array) -> None:
    total, x, y, left, top, right, bottom = 1e-6, 0.0, 0.0, 1e9, 1e9, -1e9, -1e9
    for k in range(contour.shape[1]):
        weight, u, v = contour[WEIGHT, k], work[U, k], work[V, k]
        if weight:
            total, x, y = total + weight, x + weight * u, y + weight * v
            left, top, right, bottom = min(left, u), min(top, v), max(right, u), max(bottom, v)
    out[0], out[1], out[2], out[3], out[4], out[5] = x / total, y / total, left, top, right, bottom


@subkernel
def _contour(
    points: Array, work: Array, turn: tuple[float, ...], level: Level, palette: Palette, u: float, v: float, out: Array
) -> None:
    planes, (a, b, d, e), one = level.planes, turn, f32(1)
    parts, whole, total = np.zeros((3, _SECTORS + _DIRECTIONS), f32), f32(1e-6), f32(1e-6)  # weights, edges, going on
    runs = 0j
    for k in range(points.shape[1]):
        x, y = _pixel(level, work, k)
        weight, whole = points[WEIGHT, k] * planes[(*nearest(planes, x, y), INNER)], whole + points[WEIGHT, k]
        nx, ny, du, dv = (
            a * points[NX, k] + b * points[NY, k],
            d * points[NX, k] + e * points[NY, k],
            work[U, k] - u,
            work[V, k] - v,
        )
        signed, best, excess, clutter = _edges(planes, x, y, nx, ny)
        inner = _colour(planes, x - f32(_BESIDE) * nx, y - f32(_BESIDE) * ny)
        outer = _colour(planes, x + f32(_BESIDE) * nx, y + f32(_BESIDE) * ny)
        inside, outside = (
            likeness(palette, inner[0], inner[1], inner[2]),
            likeness(palette, outer[0], outer[1], outer[2]),
        )
        bright, chroma = inner[0] - outer[0], (inner[1] - outer[1]) ** 2 + (inner[2] - outer[2]) ** 2
        step = bright * bright + f32(CHROMA**2) * chroma
        concave = min(
            max(f32(1.2) - f32(2) * (du * nx + dv * ny) / np.sqrt(du * du + dv * dv + f32(1e-9)), f32(0)), one
        )
        values = (
            signed,
            best,
            best * best * best,
            max(one - f32(3) * best, f32(0)),
            clutter,
            excess,
            planes[(*nearest(planes, x + f32(_BEYOND) * nx, y + f32(_BEYOND) * ny), RIDGE)],
            inside,
            outside,
            inside * (one - outside),
            inside * best,
            (one - inside) * best,
            inside * outside * (one - best),
            step / (step + f32(0.04)),
            chroma / (chroma + f32(0.002)),
            bright / (abs(bright) + f32(0.05)),
            inner[3],
            outer[3],
            (inner[3] - outer[3]) / (inner[3] + outer[3] + f32(0.02)),
            concave * best,
            concave,
        )
        for column in range(_SUMS):
            out[column] += weight * values[column]
        straight, diagonal, total = nx * nx - ny * ny, (nx + nx) * ny, total + weight
        runs += weight * complex(straight, diagonal)
        sector = (du > 0) + 2 * (dv > 0) + 4 * (abs(du) > abs(dv))
        parts[2, sector] += weight * (one - best) * outside * min(outer[3] / (inner[3] + f32(0.05)), one)
        for part in (sector, _SECTORS + (0 + (straight > 0) if abs(straight) > abs(diagonal) else 2 + (diagonal > 0))):
            parts[0, part] += weight
            parts[1, part] += weight * best
    for column in range(_SUMS):
        out[column] /= total
    mean, found, concave = out[1], out[_SUMS - 2], out[_SUMS - 1]
    out[15], out[_SUMS - 2], out[_SUMS - 1] = (
        abs(out[15]),
        (found + _PADDING * mean) / (concave + _PADDING),
        found - 0.3 * concave,
    )
    _sectors(parts, mean, _PADDING * whole, out[_SUMS:])
    out[_SUMS + 5], out[_SUMS + 6] = 1 - total / whole, (abs(runs) / total) ** 4


@subkernel
def _sectors(parts: Array, mean: float, padding: Real, out: Array) -> None:
    worst, next_worst, best, direction, going_on = 1.0, 1.0, 0.0, 1.0, 0.0
    for part in range(parts.shape[1]):
        edge = (parts[1, part] + padding * mean) / (parts[0, part] + padding)
        if part < _SECTORS:
            worst, next_worst, best = min(worst, edge), min(next_worst, max(worst, edge)), best + edge**4 / _SECTORS
            going_on = max(going_on, parts[2, part] / (parts[0, part] + padding))
        else:
            direction = min(direction, edge)
    out[0], out[1], out[2], out[3], out[4] = worst, next_worst, best**0.25, direction, going_on


@subkernel
def _inner_edges(
    points: Array, work: Array, turn: tuple[float, ...], level: Level, palette: Palette, length: Real, out: Array
) -> None:
    planes, (a, b, d, e) = level.planes, turn
    whole = total = own = f32(1e-6)
    for k in range(points.shape[1]):
        x, y = _pixel(level, work, k)
        weight, whole = points[WEIGHT, k] * planes[(*nearest(planes, x, y), INNER)], whole + points[WEIGHT, k]
        signed, best, excess, clutter = _edges(
            planes, x, y, a * points[NX, k] + b * points[NY, k], d * points[NX, k] + e * points[NY, k]
        )
        colour = _colour(planes, x, y)
        like = f32(0.1) + likeness(palette, colour[0], colour[1], colour[2])
        missing = like * points[WEIGHT, k] * max(f32(1) - f32(3) * best, f32(0))
        for column, value in enumerate((signed, best, like * signed, clutter, excess, missing)):
            out[column] += weight * value
        total, own = total + weight, own + weight * like
    length *= total / whole
    enough = length / (length + 0.7)
    out[0], out[1], out[2], out[3] = (
        enough * out[0] / total,
        enough * out[1] / total,
        enough * out[2] / own,
        enough * out[3] / total,
    )
    out[4], out[5], out[6] = np.sqrt(length) * out[4] / total, np.sqrt(length * out[5] / total), np.log1p(length)


@subkernel
def _surface(samples: Array, work: Array, level: Level, out: Array) -> None:
    planes = level.planes
    seen = total = f32(1e-6)
    own = foreground = flat = edges = strong = worst = explained = f32(0)
    for k in range(samples.shape[1]):
        x, y = _pixel(level, work, k)
        i, j = nearest(planes, x, y)
        shown, weight, ridge = samples[SURE, k] * planes[i, j, INNER], work[SEEN + INNER, k], planes[i, j, RIDGE]
        seen, own, foreground = seen + shown, own + shown * work[LIKE, k], foreground + shown * planes[i, j, FOREGROUND]
        total, flat, edges = total + weight, flat + weight * samples[FLAT, k], edges + weight * samples[FLAT, k] * ridge
        strong += weight * samples[FLAT, k] * (ridge * work[SEEN + TENSOR, k]) ** 2
        dx, dy = work[SEEN + SLOPE_X, k] - work[PREDICTED_X, k], work[SEEN + SLOPE_Y, k] - work[PREDICTED_Y, k]
        worst += weight * (dx * dx + dy * dy) ** 2
        explained += weight * (work[PREDICTED_X, k] ** 2 + work[PREDICTED_Y, k] ** 2)
    out[0], out[1], out[2] = own / seen, foreground / seen, flat / total
    out[3], out[4] = edges / (flat + 0.02 * total), np.sqrt(strong / (flat + 0.02 * total))
    out[5] = np.log((np.sqrt(worst / total) + 1e-5) / (explained / total + 1e-4))


@subkernel
def _regions(samples: Array, work: Array, places: Outlined, area: float, out: Array) -> None:
    """`area` is the model's, in the pixels of `places`."""
    counts, seen, whole = np.zeros(len(places.areas), f32), f32(1e-6), f32(1e-6)
    for k in range(samples.shape[1]):
        whole += f32(samples[SURE, k] > 0)
        if work[SEEN + INNER, k] > 0:
            x, y = (
                (work[U, k] - places.corner[0]) * places.resolution,
                (work[V, k] - places.corner[1]) * places.resolution,
            )
            piece, seen = np.uint32(places.pieces[nearest(places.pieces, f32(x - 0.5), f32(y - 0.5))]), seen + f32(1)
            for place in range(len(counts)):
                counts[place] += places.members[piece, place]
    shown, out[1], out[2], out[3] = f32(area) * seen / whole, -12, 1, 1
    for place in range(len(counts)):
        if counts[place]:
            share, size, odds = counts[place] / seen, places.areas[place], places.odds[place]
            shared = min(share * shown, size)
            overlap = shared / (shown + size - shared)
            out[0] = max(out[0], overlap)
            out[4] = max(out[4], share * np.sqrt((1 - shared / size) / (1 + np.exp(-odds - 1))))
            merit = min(odds, 2) - _OVERLAP * (1 - overlap)
            if merit > out[1]:
                out[1], out[2], out[3] = merit, np.sqrt(1.01 - shared / size), np.sqrt(1.01 - share)
