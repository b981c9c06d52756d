"""The term of a photograph's shading: direct alignment under a light that is fitted along with the pose.

Log brightness is regressed on the cues of a G-buffer. The fit weighs slopes as well as values, since a cast shadow or
a change of light moves values far more.
"""

from collections.abc import Sequence

import attrs
import numpy as np

from recog.arrays import Array
from recog.geometry.rows import SCALE
from recog.jit import kernel, subkernel
from recog.outlines.crop import Crop
from recog.pictures.sampling import BRIGHTNESS, INNER, INTERIOR_CHANNELS, SLOPE_X, SLOPE_Y, TENSOR, Grid, locate, sample
from recog.refine.gauss_newton import ALONG_X, ALONG_Y, RESIDUAL, TERM_ROWS, U, V, accumulate, project
from recog.render.appearance import CUES, SLOPES_X, SLOPES_Y, VALUES
from recog.render.views import BLUR, View

f32 = np.float32
# Further rows of a workspace: the picture's interior at each sample; then the brightness that the light predicts, and
# its slopes. All slopes are for each blur's length.
SEEN = TERM_ROWS
PREDICTED, PREDICTED_X, PREDICTED_Y, ROWS = (SEEN + INTERIOR_CHANNELS + k for k in range(4))

_USUAL_LIGHT = np.array([0.0, 0.0, 0.0, -0.05, 0.7])  # what each cue adds to log brightness, if nothing says otherwise
_LIGHT_PRIOR = np.array([0.01, 0.01, 0.01, 0.01, 0.03])  # how firmly, as a variance of the cue
_SLOPE_WEIGHT = 12.0  # of a slope's squared error, against a value's
_NOISE = 0.02  # in log brightness


@attrs.frozen(eq=False)
class ShadingTerm:
    """Implements `Term`, with a view for each pose."""

    crop: Crop
    views: Sequence[View]
    spread: float
    weight: float

    def add_to(self, poses: Array, systems: Array) -> Array:
        costs = np.empty(len(poses))
        for k, view in enumerate(self.views):
            blur = BLUR * view.pixel * poses[k, SCALE]
            pictures = self.crop.interior(blur), self.crop.grid
            costs[k] = _add(view.samples, view.base, poses[k], *pictures, self.spread, blur, self.weight, systems[k])
        return costs


@subkernel
def sample_interior(
    samples: Array, base: Array, pose: Array, interior: Array, grid: Grid, spread: float, work: Array
) -> tuple[float, ...]:
    """Fill in the rows of `work` (ROWS, n) before PREDICTED. Returns what `project` does."""
    turn = project(samples, samples.shape[1], base, pose, spread, work)
    for k in range(samples.shape[1]):
        place = locate(interior, grid, work[U, k], work[V, k])
        for channel in range(INTERIOR_CHANNELS):
            work[SEEN + channel, k] = sample(interior, place, channel)
    return turn


@subkernel
def fit_light(samples: Array, turn: tuple[float, ...], pose: Array, blur: float, work: Array) -> Array:
    """Fill in the other rows. Returns each cue's weight."""
    count, (a, b, d, e) = samples.shape[1], turn
    weights, length = work[SEEN + INNER], f32(blur / pose[SCALE])
    columns, total = np.empty((CUES + 1, 3, count), f32), f32(1e-6)  # values, then slopes in the view's frame
    for k in range(count):
        total += weights[k]
        x, y = work[SEEN + SLOPE_X, k] * f32(blur), work[SEEN + SLOPE_Y, k] * f32(blur)
        work[SEEN + SLOPE_X, k], work[SEEN + SLOPE_Y, k] = x, y
        columns[CUES, 1, k], columns[CUES, 2, k] = a * x + d * y, b * x + e * y
    for cue in range(CUES + 1):
        values, mean = samples[VALUES + cue] if cue < CUES else work[SEEN + BRIGHTNESS], f32(0)
        for k in range(count):
            mean += weights[k] * values[k]
        for k in range(count):
            columns[cue, 0, k] = values[k] - mean / total
        for k in range(count if cue < CUES else 0):
            columns[cue, 1, k] = samples[SLOPES_X + cue, k] * length
            columns[cue, 2, k] = samples[SLOPES_Y + cue, k] * length
    light = _solve(columns, weights, work[SEEN + TENSOR], total)
    for k in range(count):
        value, x, y = work[SEEN + BRIGHTNESS, k] - columns[CUES, 0, k], f32(0), f32(0)  # from the mean
        for cue in range(CUES):
            gain = f32(light[cue])
            value, x, y = (
                value + gain * columns[cue, 0, k],
                x + gain * columns[cue, 1, k],
                y + gain * columns[cue, 2, k],
            )
        work[PREDICTED, k], work[PREDICTED_X, k], work[PREDICTED_Y, k] = value, a * x + b * y, d * x + e * y
    return light


@subkernel
def _solve(columns: Array, weights: Array, strengths: Array, total: np.float32) -> Array:
    """Ridge regression of the last column on the others. The strongest edges, as of highlights, count for less."""
    system = np.zeros((CUES, CUES + 1))
    for row in range(CUES):
        for column in range(row, CUES + 1):
            first, second, sum_ = columns[row], columns[column], f32(0)
            for k in range(len(weights)):
                slopes = first[1, k] * second[1, k] + first[2, k] * second[2, k]
                sum_ += weights[k] * (
                    first[0, k] * second[0, k] + f32(_SLOPE_WEIGHT) * (f32(1.1) - strengths[k]) * slopes
                )
            system[row, column] = sum_ / total
        system[row, row] += _LIGHT_PRIOR[row]
        system[row, CUES] += _LIGHT_PRIOR[row] * _USUAL_LIGHT[row]
    for row in range(CUES):
        for below in range(row + 1, CUES):
            factor = system[row, below] / system[row, row]
            for column in range(below, CUES + 1):
                system[below, column] -= factor * system[row, column]
    light = np.empty(CUES)
    for row in range(CUES - 1, -1, -1):
        rest = system[row, CUES]
        for column in range(row + 1, CUES):
            rest -= system[row, column] * light[column]
        light[row] = rest / system[row, row]
    return light


@kernel
def _add(
    samples: Array,
    base: Array,
    pose: Array,
    interior: Array,
    grid: Grid,
    spread: float,
    blur: float,
    weight: float,
    system: Array,
) -> float:
    work = np.zeros((ROWS, samples.shape[1]), f32)
    fit_light(samples, sample_interior(samples, base, pose, interior, grid, spread, work), pose, blur, work)
    return add_shading(work, spread, blur, weight, system)


@subkernel
def add_shading(work: Array, spread: float, blur: float, weight: float, system: Array) -> float:
    """Add the residuals of a workspace that `fit_light` has filled. Returns their cost."""
    count, total, variance = work.shape[1], 1e-6, 0.0
    for k in range(count):
        total += work[SEEN + INNER, k]
        variance += work[SEEN + INNER, k] * (work[SEEN + BRIGHTNESS, k] - work[PREDICTED, k]) ** 2
    variance = variance / total + _NOISE**2
    for k in range(count):
        error = work[SEEN + BRIGHTNESS, k] - work[PREDICTED, k]
        root = np.sqrt(weight * work[SEEN + INNER, k] / (total * blur * (variance + error * error)))
        work[ALONG_X, k] = root * (work[SEEN + SLOPE_X, k] + work[PREDICTED_X, k]) / 2
        work[ALONG_Y, k] = root * (work[SEEN + SLOPE_Y, k] + work[PREDICTED_Y, k]) / 2
        work[RESIDUAL, k] = root * error * blur
    accumulate(work, count, spread, system)
    return float(weight * blur * np.log(variance / _NOISE**2) / 2)
