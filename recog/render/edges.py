"""The edges inside a view's silhouette: creases, steps in depth and steps in colour."""

import numpy as np

from recog.arrays import Array
from recog.jit import kernel, subkernel
from recog.render.appearance import ALBEDO, COVER, HOLLOW, Drawing, unproject
from recog.render.contours import NX, NY, WEIGHT

f32 = np.float32
# How much a step in each channel of a G-buffer typically changes log brightness.
CHANNEL_GAINS = np.array([0.4] * HOLLOW + [0.4] + [1.0] + [2.0] * (COVER - ALBEDO - 1), f32)
_FAINTEST, _PLAIN = 0.03, 0.08  # slopes for each pixel: of the faintest edge kept, and of one that counts half
_LEAST_STEP = 0.07  # a gentler slope of HOLLOW is a slant or a fold, and no step in depth
_INSIDE = 0.9  # of a pixel's blur must lie on the model, or the occluding contour has the edge already


@kernel
def inner_edges(drawing: Drawing) -> Array:
    """Points on them, as the rows of a contour (6, n). The sign of a normal means nothing."""
    channels, depths = drawing.channels, drawing.depths
    height, width = depths.shape
    tensors = np.zeros((height, width, 3), f32)
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            if channels[y, x, COVER] > 0.3:
                xx = xy = yy = f32(0)
                for channel in range(COVER):
                    gain = f32(0.5) * CHANNEL_GAINS[channel]
                    dx = gain * (channels[y, x + 1, channel] - channels[y, x - 1, channel])
                    dy = gain * (channels[y + 1, x, channel] - channels[y - 1, x, channel])
                    if channel == HOLLOW and dx * dx + dy * dy < _LEAST_STEP**2:
                        continue
                    xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
                tensors[y, x, 0], tensors[y, x, 1], tensors[y, x, 2] = np.sqrt(xx + yy), xx - yy, 2 * xy
    found, count = np.empty((WEIGHT + 1, height * width), f32), 0
    for y in range(2, height - 2):
        for x in range(2, width - 2):
            peak = tensors[y, x, 0]
            if peak > _FAINTEST and channels[y, x, COVER] > _INSIDE and not np.isnan(depths[y, x]):
                angle = np.arctan2(tensors[y, x, 2], tensors[y, x, 1]) / 2
                nx, ny = np.cos(angle), np.sin(angle)
                dx, dy = (1, 0) if abs(nx) > abs(ny) else (0, 1)
                before, after = tensors[y - dy, x - dx, 0], tensors[y + dy, x + dx, 0]
                if before < peak >= after:
                    offset = (after - before) / (2 * (2 * peak - before - after))
                    point = unproject(drawing.lens, x + dx * offset, y + dy * offset, _nearest(depths, x, y))
                    found[0, count], found[1, count], found[2, count] = point
                    found[NX, count], found[NY, count] = nx, ny
                    found[WEIGHT, count] = peak * peak / (peak * peak + _PLAIN * _PLAIN)
                    count += 1
    return found[:, :count].copy()


@subkernel
def _nearest(depths: Array, x: int, y: int) -> float:
    """At a step in depth, the edge moves with the nearer side."""
    least = depths[y, x]
    for other in (depths[y - 1, x], depths[y + 1, x], depths[y, x - 1], depths[y, x + 1]):
        least = other if other < least else least
    return float(least)
