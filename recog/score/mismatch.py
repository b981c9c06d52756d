"""Where two aligned outlines differ by more than noise, and how much of that an occluder explains.

An occluder can only take area away. It is taken to stand where the mask falls farthest short, and it explains whatever
is lacking in plain sight of that place. Lengths are in noise scales.
"""

from typing import NamedTuple

import numpy as np

from recog.arrays import Array
from recog.jit import kernel, subkernel
from recog.outlines.outline import Outline
from recog.outlines.tracing import loop_moments
from recog.refine.contour import DISTANCE, MODEL_NX, MODEL_NY, SHARE
from recog.refine.gauss_newton import U, V

f32 = np.float32
_LAG = 6.0  # errors of a ragged edge are independent this far apart
_WINDOW, _LONG_WINDOW = 14.0, 40.0  # along the outline: the first averages most noise away, and the second all but all
_LEAST_NOISE = 0.12  # what rounding to pixels leaves after smoothing
_ROUNDING = 0.29  # pixels: what it leaves along a row or column, where smoothing averages nothing away
_UPRIGHT = 0.02  # radians from a row or column
_NOISE_PER_ROUGHNESS = 3.5  # the deviation of a noisy edge is at most so many times its roughness
_WORST_TOLERANCES = 2.0  # a visual hull is typically off by its tolerance, and in places by much more
_CORNER, _DEVIATIONS = 0.35, 3.0  # an outlier lies farther off than smoothing moves a corner, plus so many deviations
_DEEPEST = 6.0  # past the outlier threshold: a point counts as at most this far off
_MOST_OCCLUDERS = 3
_OCCLUDER_DEPTH = 2.0  # outlier thresholds: what is shallower is a difference of shape
_LOOP_POINTS = 384  # about so many of the outline's points tell its inside from its outside
_SLIVER_WIDTH = 1.2  # plus the noise: a mask may well lose a part, or close a crack, that is no wider

# Kinds of point. The scene's are extra, missing, or on a hole that the model lacks. The contour's are covered by the
# mask, hidden outside it, enclosed by one of its holes, on a sliver, or beyond a false edge. Either may be occluded.
_INLIER, _EXTRA, _MISSING, _HOLE, _COVERED, _HIDDEN, _ENCLOSED, _SLIVER, _BEYOND, _OCCLUDED = range(10)


class Mismatch(NamedTuple):
    """Areas lie between the outlines, past the outlier threshold, where no occluder explains them.

    Attributes:
        noise: The deviation of the edge's own noise, with the model's tolerance.
        drift, long_drift: The root mean square of the errors' running mean, over a short and a long window.
        matched: The length of outline that lies on the model's.
        bends, concavities: How far the model's contour turns there, and how far inward, in radians.
        extra, missing: The areas of the mask outside the model, and of the model outside the mask.
        holes, covered: Those around the mask's holes inside the model, and around the model's contour inside the mask.
        occluders, occluded: How many occluders it takes, and the share of the contour behind them or the frame.
        bulge: The most that the outline turns outward along an occluder, in radians.
    """

    noise: float
    drift: float
    long_drift: float
    matched: float
    bends: float
    concavities: float
    extra: float
    missing: float
    holes: float
    covered: float
    occluders: float
    occluded: float
    bulge: float


def mismatch(pairs: Array, outline: Outline, tolerance: float) -> Mismatch:
    """From the workspace that `icp` left. `tolerance` is how far the model's own outline may be off."""
    loops = outline.points, outline.starts, outline.ignored
    scales = outline.noise_scale, outline.length, outline.roughness, outline.noise_pixels, tolerance
    return Mismatch(*_measure(pairs, outline.fine, *loops, *scales))


@kernel
def _measure(
    pairs: Array,
    scene: Array,
    points: Array,
    starts: Array,
    ignored: Array,
    unit: float,
    length: float,
    roughness: float,
    noise_pixels: float,
    tolerance: float,
) -> tuple[float, ...]:
    count, total = scene.shape[1], pairs.shape[1]
    first, spacing = total - count, length / unit / count
    errors, places = np.empty(total), np.empty((2, total), np.float32)
    for k in range(total):
        errors[k] = pairs[DISTANCE, k] / unit
        places[0, k] = pairs[U, k] if k < first else scene[0, k - first]
        places[1, k] = pairs[V, k] if k < first else scene[1, k - first]
    noise = max(min(_jitter(errors[first:], spacing), _NOISE_PER_ROUGHNESS * roughness), _LEAST_NOISE)
    noise = max(noise, _ROUNDING * np.sqrt(_upright_share(scene)) / noise_pixels)
    noise = np.sqrt(noise**2 + (_WORST_TOLERANCES * tolerance) ** 2)
    threshold = _CORNER + _DEVIATIONS * noise
    kinds = _classify(pairs, places, errors, first, threshold, points, starts, ignored)
    for k in range(first):
        if kinds[k] != _INLIER and _is_sliver(pairs, first, k, (_SLIVER_WIDTH + noise) * unit, 1.5 * spacing * unit):
            kinds[k] = _SLIVER
    occluders = _occlude(kinds, places, errors, first, _OCCLUDER_DEPTH * threshold, 0.6 * spacing * unit)
    _follow_cuts(kinds[first:], errors[first:], noise)

    areas, occluded = np.zeros(_OCCLUDED + 1), 0.0
    for k in range(total):
        share = 2 * pairs[SHARE, k]
        areas[kinds[k]] += share * count * spacing * min(abs(errors[k]) - threshold, _DEEPEST)
        occluded += share * (k < first and kinds[k] >= _BEYOND)
    drift = _drift(errors[first:], kinds[first:], threshold, _WINDOW / spacing)
    long_drift = _drift(errors[first:], kinds[first:], threshold, _LONG_WINDOW / spacing)
    inliers, bends, concavities, bulge = _course(pairs, scene, kinds, spacing * unit)
    missing = areas[_MISSING] + areas[_HIDDEN] + areas[_ENCLOSED]
    unexplained = areas[_EXTRA], missing, areas[_HOLE], areas[_COVERED]
    return (noise, drift, long_drift, inliers * spacing, bends, concavities, *unexplained, occluders, occluded, bulge)


@subkernel
def _jitter(errors: Array, spacing: float) -> float:
    """The deviation of what changes quickly along the outline. Changes far above their own mean are left out."""
    lag, limit, mean = min(max(1, int(_LAG / spacing + 0.5)), len(errors) // 2), 3.0, 0.0
    for _ in range(3):
        total, count = 0.0, 1e-9
        for k in range(len(errors)):
            change = abs(errors[k] - errors[k - lag])
            if change < limit:
                total, count = total + change, count + 1
        mean = total / count
        limit = 3.5 * mean
    return float(mean * np.sqrt(np.pi) / 2)


@subkernel
def _upright_share(scene: Array) -> float:
    """Of the edge, how much runs along a row or a column for three points on end."""
    count = run = 0
    for k in range(scene.shape[1]):
        run = run + 1 if abs(scene[2, k] * scene[3, k]) < _UPRIGHT else 0
        count += run >= 3
    return float(count / scene.shape[1])


@subkernel
def _classify(
    pairs: Array,
    places: Array,
    errors: Array,
    first: int,
    threshold: float,
    points: Array,
    starts: Array,
    ignored: Array,
) -> Array:
    """The kind of each point. Pairing goes by normals too, so an outlier's side is found anew."""
    kinds, loops = np.zeros(len(errors), np.int8), np.empty((0, 0), np.float32)
    for k in range(len(errors)):
        if abs(errors[k]) <= threshold:
            continue
        if not len(loops):
            loops = _thinned(points, starts, ignored)
        x, y = places[0, k], places[1, k]
        if k < first:
            in_pieces, in_holes = _windings(loops, x, y)
            kinds[k] = _COVERED if in_pieces > in_holes else _ENCLOSED if in_pieces else _HIDDEN
            if loops[5, _nearest(loops, x, y)]:
                kinds[k] = _BEYOND
        elif not _is_in_model(pairs, first, x, y):
            kinds[k] = _EXTRA
        else:
            kinds[k] = _HOLE if loops[4, _nearest(loops, x, y)] else _MISSING
    return kinds


@subkernel
def _is_sliver(pairs: Array, count: int, point: int, width: float, reach: float) -> bool:
    """Whether the contour faces the other way within `width` across from a point, and `reach` along."""
    x, y, nx, ny, found = pairs[U, point], pairs[V, point], pairs[MODEL_NX, point], pairs[MODEL_NY, point], 0
    for k in range(count):
        dx, dy = pairs[U, k] - x, pairs[V, k] - y
        opposite = nx * pairs[MODEL_NX, k] + ny * pairs[MODEL_NY, k] < f32(-0.8)
        found += opposite & (abs(dx * nx + dy * ny) < f32(width)) & (abs(dx * ny - dy * nx) < f32(reach))
    return found > 0


@subkernel
def _thinned(points: Array, starts: Array, ignored: Array) -> Array:
    """Sides of the loops, as rows: x and y of each end, whether it bounds a hole, and whether it is no real edge."""
    stride, areas = len(points) // _LOOP_POINTS + 1, loop_moments(points, starts)
    sides, count = np.empty((6, len(points) // stride + len(starts)), np.float32), 0
    for loop in range(len(starts) - 1):
        for k in range(starts[loop], starts[loop + 1], stride):
            after = k + stride if k + stride < starts[loop + 1] else starts[loop]
            sides[0, count], sides[1, count] = points[k, 0], points[k, 1]
            sides[2, count], sides[3, count] = points[after, 0], points[after, 1]
            sides[4, count], sides[5, count] = areas[loop, 0] < 0, ignored[k]
            count += 1
    return sides[:, :count].copy()


@subkernel
def _windings(sides: Array, x: float, y: float) -> tuple[float, float]:
    """How many pieces lie around a point, and how many holes."""
    pieces = holes = f32(0)
    for k in range(sides.shape[1]):
        ax, ay, bx, by = sides[0, k] - x, sides[1, k] - y, sides[2, k] - x, sides[3, k] - y
        downward = f32(by > 0) - f32(ay > 0)
        crossing = downward * f32((ax * by - ay * bx) * downward > 0)
        pieces, holes = pieces + crossing * (f32(1) - sides[4, k]), holes - crossing * sides[4, k]
    return float(pieces), float(holes)


@subkernel
def _nearest(sides: Array, x: float, y: float) -> int:
    best, least = 0, f32(np.inf)
    for k in range(sides.shape[1]):
        square = (sides[0, k] - x) ** 2 + (sides[1, k] - y) ** 2
        if square < least:
            best, least = k, square
    return best


@subkernel
def _is_in_model(pairs: Array, count: int, x: float, y: float) -> bool:
    """The contour's points are in no order, so each votes by its normal, the near ones most."""
    votes = f32(0)
    for k in range(count):
        dx, dy = pairs[U, k] - x, pairs[V, k] - y
        square = dx * dx + dy * dy + f32(1e-9)
        votes += (dx * pairs[MODEL_NX, k] + dy * pairs[MODEL_NY, k]) / (square * square)
    return bool(votes > 0)


@subkernel
def _occlude(kinds: Array, places: Array, errors: Array, first: int, least_depth: float, clearance: float) -> float:
    """Mark what occluders explain, and return their number."""
    for occluders in range(_MOST_OCCLUDERS):
        seed, deepest = -1, least_depth
        for k in range(len(kinds)):
            if (kinds[k] == _HIDDEN or kinds[k] == _MISSING) and abs(errors[k]) > deepest:
                seed, deepest = k, abs(errors[k])
        if seed < 0:
            return float(occluders)
        for k in range(len(kinds)):
            lacking = kinds[k] == _HIDDEN or kinds[k] == _MISSING
            if lacking and _is_in_sight(places, kinds, first, seed, k, f32(clearance)):
                kinds[k] = _OCCLUDED
    return float(_MOST_OCCLUDERS)


@subkernel
def _follow_cuts(kinds: Array, errors: Array, noise: float) -> None:
    """An occluder's edge goes on, both ways along the outline, until it has all but met the model's."""
    count = len(kinds)
    for k in range(2 * count):
        here, before = (k, k - 1) if k < count else (2 * count - 1 - k, (2 * count - k) % count)
        if kinds[before] == _OCCLUDED and kinds[here] == _INLIER and errors[here] > noise:
            kinds[here] = _OCCLUDED


@subkernel
def _is_in_sight(places: Array, kinds: Array, first: int, seed: int, target: int, width: np.float32) -> bool:
    """Whether the line between two points keeps `width` clear of the object's own edge, save near its end."""
    x, y = places[0, seed], places[1, seed]
    dx, dy = places[0, target] - x, places[1, target] - y
    reach, blocked = np.sqrt(dx * dx + dy * dy) + f32(1e-9), 0
    dx, dy, end = dx / reach, dy / reach, reach - f32(3) * width
    for k in range(first, len(kinds)):
        u, v = places[0, k] - x, places[1, k] - y
        along = u * dx + v * dy
        blocked += (kinds[k] <= _EXTRA) & (abs(u * dy - v * dx) < width) & (along > 0) & (along < end)
    return blocked == 0


@subkernel
def _drift(errors: Array, kinds: Array, threshold: float, points: float) -> float:
    """For a window of so many points, where nothing hides the object. An outlier counts as lying at the threshold."""
    count = len(errors)
    window, kept, used = min(max(1, int(points + 0.5)), count // 4), np.empty(count), 0
    for k in range(count):
        if kinds[k - 1] != _OCCLUDED and kinds[k] != _OCCLUDED and kinds[(k + 1) % count] != _OCCLUDED:
            kept[used] = min(max(errors[k], -threshold), threshold)
            used += 1
    if used <= window:
        return threshold
    squares = running = 0.0
    for k in range(used - window, used):
        running += kept[k] / window
    for k in range(used):
        running += (kept[k] - kept[k - window if k >= window else k - window + used]) / window
        squares += running**2
    return float(np.sqrt(squares / used))


@subkernel
def _course(pairs: Array, scene: Array, kinds: Array, spacing: float) -> tuple[float, float, float, float]:
    """The number of inliers, `bends`, `concavities` and `bulge`."""
    count = scene.shape[1]
    first, inliers, bends, concavities, turn, bulge = len(kinds) - count, 0.0, 0.0, 0.0, 0.0, 0.0
    for j in range(count):
        i = j - 1 if j else count - 1
        kind = kinds[first + j]
        is_near = (scene[0, j] - scene[0, i]) ** 2 + (scene[1, j] - scene[1, i]) ** 2 < (2 * spacing) ** 2
        goes_on = is_near and kinds[first + i] == kind
        inliers += kind == _INLIER
        if goes_on and kind == _INLIER:
            ax, ay = pairs[MODEL_NX, first + i], pairs[MODEL_NY, first + i]
            bx, by = pairs[MODEL_NX, first + j], pairs[MODEL_NY, first + j]
            bends += np.sqrt((bx - ax) ** 2 + (by - ay) ** 2)
            concavities += max(bx * ay - by * ax, 0)
        outward = scene[2, i] * scene[3, j] - scene[3, i] * scene[2, j]
        turn = max(turn + outward, 0.0) if goes_on and kind == _OCCLUDED else 0.0
        bulge = max(bulge, turn)
    return inliers, bends, concavities, bulge
