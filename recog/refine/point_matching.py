"""Growing a view's inliers one to one, by turns with the linear fit of the algebraic functions of views.

A correspondence gains the log density of its error over that of clutter, and is an inlier if that is positive.
"""

import math

import attrs
import numpy as np

from recog.arrays import Array
from recog.geometry.pose import Pose
from recog.jit import kernel, subkernel
from recog.retrieve.point_correspondences import ScenePoints

_LEAST_NOISE, _MOST_NOISE = 1e-3, 0.05  # of a point, as shares of the object's radius in the scene
_TAILS = 6.0  # errors follow Student's t with so many degrees of freedom
_REACH = 7.0  # standard deviations, beyond which no match is looked for
_MOST_PULL = 0.9  # of a match on its own prediction: at 1, the others would not predict it at all
_SPENT = 0.75  # the weight that a typical match has, and so that each pair of parameters uses up
_PASSES, _SETTLED = 12, 0.003  # growth ends once no match changes, and the noise by less than this share


@attrs.define(eq=False)
class PointAlignment:
    """A view of an aspect, and its inliers.

    Attributes:
        points: The model coordinates (p, 3) of what is matched: the aspect's landmarks, or its corners.
        bounds: For each of those, the rows of `scene` that it may match; `matchable` counts those with any.
        projection: The view (3, 4).
        match, gain: For each point, its row or -1, and what it adds to the log odds; `total_gain` is their sum.
        parameter_cost: What fitting the view's parameters to the inliers could gain by chance.
        pose: The rigid pose that gives the view, or nearly does.
        loosened: Whether the view is of a looser kind than the model's own: affine for rigid, a homography for affine.
    """

    aspect: int
    estimator: str
    scene: ScenePoints
    points: Array
    bounds: Array
    matchable: int
    projection: Array
    match: Array
    gain: Array
    total_gain: float = -math.inf
    parameter_cost: float = 0.0
    pose: Pose | None = None
    loosened: bool = False

    @property
    def inliers(self) -> Array:
        """The rows of `points` that are matched."""
        return np.flatnonzero(self.match >= 0)

    @property
    def sites(self) -> Array:
        """Those of the inliers."""
        return np.asarray(self.scene.sites[self.match[self.match >= 0]])

    @property
    def pairs(self) -> tuple[Array, Array]:
        """The inliers' model points (n, 3) and scene points (n, 2)."""
        matched = self.match >= 0
        return self.points[matched], self.scene.table[self.match[matched], :2]

    def copy(self) -> "PointAlignment":
        """One that may grow on its own."""
        return attrs.evolve(self, projection=self.projection.copy(), match=self.match.copy(), gain=self.gain.copy())

    def grow(self, refit: bool) -> None:
        """Match anew until the inliers settle. The view follows them if `refit`."""
        view, scene = (self.projection, refit, self.pose is not None), self.scene
        self.total_gain, self.parameter_cost = _grow(
            self.points, self.bounds, *view, scene.table, scene.sites, scene.owner, self.match, self.gain
        )


def project(projection: Array, points: Array) -> Array:
    """Scene coordinates (n, 2) of model points (n, 3) in a view (3, 4)."""
    rays = points @ projection[:, :3].T + projection[:, 3]
    return np.asarray(rays[:, :2] / rays[:, 2:])


@kernel
def _grow(
    model: Array,
    bounds: Array,
    projection: Array,
    refine: bool,
    rigid: bool,
    scene: Array,
    sites: Array,
    owner: Array,
    match: Array,
    gain: Array,
) -> tuple[float, float]:
    """Improve `match` (p,), the scene row of each of the `model` points (p, 3) or -1. Returns the sum of the inliers'
    gains, and the cost of the parameters.

    The top rows of `projection` (3, 4) are refitted if `refine`. A `rigid` one has six parameters, not eight.
    `scene` (n, 3) has x, y and the log density of clutter. Each model point may match the rows between its `bounds`
    (p, 2), in which x rises. Rows with the same number in `sites` are one piece of evidence; `owner` has a -1 for each
    site, and is left so. `gain` gets each inlier's.
    """
    count = len(model)
    design, place, weight = np.empty((count, 4)), np.empty((count, 2)), np.ones(count)
    pose, inverse = np.zeros((2, 4)), np.empty((4, 4))
    centre, size = _normalise(model, projection, design, pose)
    radius = _project(design, pose, place)
    if not 0 < radius < np.inf:
        match.fill(-1)
        return -np.inf, 0.0
    noise, matched, spent = radius, 0, _SPENT * (3 if rigid else 4)
    for _ in range(3):
        noise = _noise(place, scene, match, noise, radius, weight, spent)
    for step in range(_PASSES):
        if refine:
            _fit(design, scene, match, weight, (noise / radius) ** 2, pose, inverse)
            radius = _project(design, pose, place)
        before, most = noise, radius * max(_MOST_NOISE, 0.5**step)
        noise = min(_noise(place, scene, match, noise, radius, weight, spent), most)
        matched, changed = _match(
            design, bounds, place, inverse, weight, refine, noise, scene, sites, owner, match, gain
        )
        if matched < 3 or (not changed and abs(noise / before - 1) < _SETTLED and noise <= radius * _MOST_NOISE):
            break
    if matched < 3:
        return -np.inf, 0.0
    _noise(place, scene, match, noise, radius, weight, spent)
    occam, least = _fit(design, scene, match, weight, (noise / radius) ** 2, pose if refine else pose.copy(), inverse)
    _project(design, pose, place)
    total = 0.0
    for i in range(count):
        if match[i] >= 0:
            gain[i] = _gain(place[i, 0], place[i, 1], scene, match[i], noise**2)
            total += gain[i]
    for row in range(2):
        projection[row, 3] = pose[row, 3]
        for axis in range(3):
            projection[row, axis] = pose[row, axis] / size
            projection[row, 3] -= projection[row, axis] * centre[axis]
    return total, occam - least if rigid else occam


@subkernel
def _normalise(model: Array, projection: Array, design: Array, pose: Array) -> tuple[Array, float]:
    """Centre and scale the model, and put its centre at depth 1.

    With each row of `design` over its depth, a view is linear in the `pose`.
    """
    centre, size = np.zeros(3), 0.0
    for i in range(len(model)):
        for axis in range(3):
            centre[axis] += model[i, axis] / len(model)
    for i in range(len(model)):
        for axis in range(3):
            size += (model[i, axis] - centre[axis]) ** 2 / len(model)
    size, middle = math.sqrt(size), projection[2, 3]
    for axis in range(3):
        middle += projection[2, axis] * centre[axis]
    for row in range(3):
        for axis in range(4):
            projection[row, axis] /= abs(middle)
    for i in range(len(model)):
        depth = projection[2, 3]
        for axis in range(3):
            depth += projection[2, axis] * model[i, axis]
        design[i, 3] = 1 / depth if depth > 0 else np.nan
        for axis in range(3):
            design[i, axis] = (model[i, axis] - centre[axis]) / size * design[i, 3]
    for row in range(2):
        pose[row, 3] = projection[row, 3]
        for axis in range(3):
            pose[row, axis] = projection[row, axis] * size
            pose[row, 3] += projection[row, axis] * centre[axis]
    return centre, size


@subkernel
def _project(design: Array, pose: Array, place: Array) -> float:
    """Returns the radius of gyration of the view."""
    spread = 0.0
    for row in range(2):
        total = squares = 0.0
        for i in range(len(design)):
            place[i, row] = 0.0
            for axis in range(4):
                place[i, row] += pose[row, axis] * design[i, axis]
            offset = place[i, row] - place[0, row]
            total, squares = total + offset, squares + offset**2
        spread += squares / len(design) - (total / len(design)) ** 2
    return math.sqrt(spread)


@subkernel
def _noise(place: Array, scene: Array, match: Array, noise: float, radius: float, weight: Array, spent: float) -> float:
    """One step of EM for the scale of the errors, which also weighs each match."""
    total = count = 0.0
    for i in range(len(match)):
        if match[i] >= 0:
            error = (place[i, 0] - scene[match[i], 0]) ** 2 + (place[i, 1] - scene[match[i], 1]) ** 2
            weight[i] = _TAILS / (_TAILS + error / noise**2)
            total, count = total + weight[i] * error, count + weight[i]
    return max(math.sqrt(total / (2 * max(count - spent, 0.5))), _LEAST_NOISE * radius)


@subkernel
def _fit(
    design: Array, scene: Array, match: Array, weight: Array, prior: float, pose: Array, inverse: Array
) -> tuple[float, float]:
    """Weighted least squares, which leaves alone what the matches do not fix.

    Returns the cost of the parameters, log det(I + D'D / prior), and that of the cheapest pair of them.
    """
    pull = np.zeros((2, 4))
    inverse.fill(0.0)
    for i in range(len(match)):
        if match[i] >= 0:
            for row in range(2):
                error = scene[match[i], row]
                for axis in range(4):
                    error -= pose[row, axis] * design[i, axis]
                for axis in range(4):
                    pull[row, axis] += weight[i] * error * design[i, axis]
            for a in range(4):
                for b in range(4):
                    inverse[a, b] += weight[i] * design[i, a] * design[i, b]
    cost, least = 0.0, np.inf
    for k in range(4):
        inverse[k, k] += prior
    for k in range(4):  # Gauss-Jordan elimination in place
        pivot = inverse[k, k]
        cost, least = cost + math.log(pivot / prior), min(least, math.log(pivot / prior))
        inverse[k, k] = 1.0
        for b in range(4):
            inverse[k, b] /= pivot
        for a in range(4):
            if a != k:
                factor, inverse[a, k] = inverse[a, k], 0.0
                for b in range(4):
                    inverse[a, b] -= factor * inverse[k, b]
    for row in range(2):
        for a in range(4):
            for b in range(4):
                pose[row, a] += inverse[a, b] * pull[row, b]
    return cost, least


@subkernel
def _match(
    design: Array,
    bounds: Array,
    place: Array,
    inverse: Array,
    weight: Array,
    refine: bool,
    noise: float,
    scene: Array,
    sites: Array,
    owner: Array,
    match: Array,
    gain: Array,
) -> tuple[int, bool]:
    """Give each model point the scene point that gains most, as the other matches predict it; a scene point goes to
    the higher bidder. Returns how many are matched, and whether any changed."""
    before = match.copy()
    for i in range(len(match)):
        if bounds[i, 0] == bounds[i, 1]:
            continue
        x, y, leverage = place[i, 0], place[i, 1], 0.0
        if refine:
            for a in range(4):
                for b in range(4):
                    leverage += design[i, a] * inverse[a, b] * design[i, b]
            if match[i] >= 0:  # take its own pull out of the fit
                own = min(weight[i] * leverage, _MOST_PULL)
                x += (x - scene[match[i], 0]) * own / (1 - own)
                y += (y - scene[match[i], 1]) * own / (1 - own)
                leverage = min(leverage, _MOST_PULL / weight[i]) / (1 - own)
        variance = noise**2 * (1 + leverage)
        reach, match[i], gain[i] = _REACH * math.sqrt(variance), -1, 0.0
        row, end = bounds[i, 0], bounds[i, 1]
        while row < end:
            middle = (row + end) // 2
            row, end = (middle + 1, end) if scene[middle, 0] < x - reach else (row, middle)
        while row < bounds[i, 1] and scene[row, 0] < x + reach:
            if abs(scene[row, 1] - y) < reach:
                bid = _gain(x, y, scene, row, variance)
                if bid > gain[i] and (owner[sites[row]] < 0 or bid > gain[owner[sites[row]]]):
                    match[i], gain[i] = row, bid
            row += 1
        if match[i] >= 0:
            if owner[sites[match[i]]] >= 0:
                match[owner[sites[match[i]]]] = -1
            owner[sites[match[i]]] = i
    matched, changed = 0, False
    for i in range(len(match)):
        changed |= match[i] != before[i]
        if match[i] >= 0:
            matched, owner[sites[match[i]]] = matched + 1, -1
    return matched, changed


@subkernel
def _gain(x: float, y: float, scene: Array, row: int, variance: float) -> float:
    error = (x - scene[row, 0]) ** 2 + (y - scene[row, 1]) ** 2
    tail = (1 + _TAILS / 2) * math.log1p(error / (_TAILS * variance))
    return float(-math.log(2 * math.pi * variance) - tail - scene[row, 2])
