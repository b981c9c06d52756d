"""Corners and junctions of a photograph, and codes for their surroundings. Stored libraries rely on `_codes`."""

import math

import attrs
import cv2
import numpy as np

from recog.arrays import Array

_LEAST_SIDE = 48  # pixels: the pyramid ends here
_QUALITY = 0.01  # the weakest corner, as a share of the strongest
_GAP = 5  # the least distance between corners, in pixels of their level
_BLUR = 0.9  # of each level, in its pixels
_SAMPLES, _SAMPLE_STEP = 14, 1.8  # across a patch, and pixels between them
_CELLS = 4  # across a patch
_CODE_SCALE = 400  # codes have unit length; a component seldom passes 255 / 400

_TICKS = (np.arange(_SAMPLES) - (_SAMPLES - 1) / 2) * _SAMPLE_STEP
_GRID = (_TICKS + 1j * _TICKS[:, None]).ravel().astype(np.complex64)
_LEVER = (_GRID * np.maximum(1 - abs(_GRID / _TICKS[-1]) ** 2, 0)).astype(np.complex64).view(np.float32).reshape(-1, 2)
_SHARES = np.maximum(1 - abs(np.linspace(-0.4, _CELLS - 0.6, _SAMPLES - 2)[:, None] - np.arange(_CELLS)), 0)
_POOL = np.kron(_SHARES, _SHARES).astype(np.float32)


@attrs.frozen(eq=False)
class Features:
    """Complex `places` (n,) in pixels; complex `frames` (n,), a pixel of the patch's x axis; and `codes` (n, 64)."""

    places: Array
    frames: Array
    codes: Array

    @property
    def pixels(self) -> Array:
        """The places as (n, 2)."""
        return self.places.view(float).reshape(-1, 2)

    def only(self, kept: Array) -> "Features":
        return Features(self.places[kept], self.frames[kept], self.codes[kept])


def to_grey(photograph: Array) -> Array:
    return cv2.cvtColor(photograph, cv2.COLOR_RGB2GRAY) if photograph.ndim == 3 else photograph


def shrunk(grey: Array, factor: float) -> tuple[Array, Array]:
    """A picture about so many times smaller, and the exact factors in x and y."""
    size = np.maximum(np.rint(np.array(grey.shape[::-1]) / factor), 1).astype(int)
    small = grey
    while small.shape[1] >= 2 * size[0] and small.shape[0] >= 2 * size[1]:  # halving averages, and is quick
        small = cv2.resize(small, (small.shape[1] // 2, small.shape[0] // 2))
    return cv2.resize(small, size.tolist()), grey.shape[::-1] / size


def corners(grey: Array, most: int, mask: Array | None = None, gap: float = _GAP) -> Array:
    """The strongest corners (n, 2) first, by Shi and Tomasi's measure."""
    found = cv2.goodFeaturesToTrack(grey, most, _QUALITY, gap, mask=mask, blockSize=5)
    return np.empty((0, 2), np.float32) if found is None else found.reshape(-1, 2)


def features(grey: Array, finest: float, step: float, most: int, mask: Array | None = None) -> Features:
    """Over a pyramid that starts `finest` times smaller than the picture, with at `most` so many in that level."""
    places, frames, patches = [np.empty(0, complex)], [np.empty(0, complex)], [np.empty((0, _GRID.size), np.uint8)]
    base, base_factors = shrunk(grey, finest)
    for number in range(math.ceil(math.log(max(min(base.shape) / _LEAST_SIDE, 1), step))):
        level, factors = shrunk(base, step**number)
        level, factors = cv2.GaussianBlur(level, (5, 5), _BLUR), factors * base_factors
        allowed = None if mask is None else cv2.resize(mask, level.shape[::-1], interpolation=cv2.INTER_NEAREST)
        found = corners(level, math.ceil(most / step**number), allowed)
        if len(found):
            centres = found.view(np.complex64)
            pull = (sample(level, centres + _GRID) @ _LEVER).view(np.complex64)  # towards the brighter side
            turn = np.exp(1j * np.angle(pull)).astype(np.complex64)
            patches.append(sample(level, centres + turn * _GRID))
            places.append(((found + 0.5) * factors - 0.5) @ (1, 1j))
            frames.append(turn[:, 0] * factors.mean())
    return Features(np.concatenate(places), np.concatenate(frames), _codes(np.concatenate(patches)))


def sample(picture: Array, places: Array) -> Array:
    """The values at complex `places` (rows, columns), in single precision."""
    return cv2.remap(picture, places.real.copy(), places.imag.copy(), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _codes(patches: Array) -> Array:
    """How much the brightness rises in each of four directions in each cell; the square root evens out contrast."""
    patches = patches.reshape(-1, _SAMPLES, _SAMPLES).astype(np.float32)
    slopes = np.stack([patches[:, 1:-1, 2:] - patches[:, 1:-1, :-2], patches[:, 2:, 1:-1] - patches[:, :-2, 1:-1]], 1)
    slopes = slopes.reshape(-1, len(_POOL))
    size, net = abs(slopes) @ _POOL, slopes @ _POOL
    rises = np.maximum(np.hstack([size + net, size - net]), 0).reshape(-1, 4 * _CELLS**2)
    return np.asarray(np.minimum(np.sqrt(rises / (rises.sum(1, keepdims=True) + 1)) * _CODE_SCALE, 255), np.uint8)
