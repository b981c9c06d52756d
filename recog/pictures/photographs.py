"""Segmenting photographs on a plain or smooth background.

The background is the smooth area that reaches the frame. Continued behind the objects, it gives every pixel a
contrast. Edges say roughly where the objects are; the outline is then placed at half of the contrast nearby, which
is where a blurred step has its true edge.
"""

import functools
import math

import cv2
import numpy as np

from recog.arrays import Array
from recog.pictures.background import Background, find_background
from recog.pictures.filters import blur, grown, length, means, mixed, painted, pieces_of, resized, slope, touching
from recog.pictures.margins import framed, inset_picture
from recog.pictures.regions import border, cropped, square
from recog.scene import Region

_WORKING_PIXELS = 640 * 480  # of a larger picture, only the outline is placed at full size
_TILE = 512  # pixels at full size that are turned into floats at a time
_LEAST_SIDE = 16
_SHADE_DISCOUNT = 10  # on a fully coloured background, brightness counts this many times less than hue
_NEAR_BLACK = 32  # levels: the hue of a darker background says little
_DENOISING = 0.7  # pixels
_DIFFERENT = 4.0  # times the background's mean contrast with its own estimate
_LEAST_CONTRAST = 3.0  # levels
_LEAST_AREA = 16  # pixels
_EDGE_MARGIN = 5  # pixels between the smooth background and the middle of an edge
_FAINT = 0.15  # of the sharpest outline: softer pieces are clouds and stains
_FAINT_AT_FRAME = 0.6  # the same for pieces that the frame cuts, which are more often the table's end than an object
_WIDEST_BLUR = 12  # pixels
_WEAK = 0.25  # of an object's contrast: what is attached with less is background, unless an edge encloses it
_HOLE = 0.4  # of that weak contrast: so close must a flat patch come to the background to be a hole
_SHADOW = 2  # times that weak contrast: the darkest shadow
_PENUMBRA = 4  # pixels over which a shadow deepens by no more than the weak contrast
_EVEN = 0.15  # relative spread of contrast up to which an object is a plain silhouette, as on a backlight
_THIN = 0.4  # of a plain silhouette's contrast: blur keeps thin parts from reaching it, and their own half is too wide
_NEVER, _ALWAYS = 512, -1  # as limits on contrast


def segment(photograph: Array) -> tuple[Region, ...]:
    """One region with all object pixels of grey or RGB bytes; none where no background is plain or nothing is on it."""
    if (inset := inset_picture(photograph)) and not inset.two_values:
        return framed(segment(inset.box.of(photograph)), inset.box)
    full = np.atleast_3d(photograph)
    if min(full.shape[:2]) < _LEAST_SIDE:
        return ()
    shrink = max(1, math.sqrt(full.shape[0] * full.shape[1] / _WORKING_PIXELS))
    small = resized(full, tuple(max(round(side / shrink), _LEAST_SIDE) for side in full.shape[:2]))
    unshading = _unshading(small)
    picture = mixed(small.astype(np.float32), unshading)
    if (background := find_background(picture)) is None:
        return ()
    difference = blur(picture - background.colours, _DENOISING)
    contrast = length(difference)
    floor = max(_DIFFERENT * float(np.mean(contrast[background.seen])), _LEAST_CONTRAST)
    pieces = _sharp_pieces(contrast, floor, background)
    if not pieces.any():
        return ()
    limits = _limits(contrast, functools.reduce(np.maximum, cv2.split(difference)) < 0, floor, pieces, background)
    if small is not full:
        return cropped(_at_full_size(full, unshading, background.colours, limits))
    # Denoising wears thin parts down, so it decides only where the pixel itself is in doubt.
    own = length(picture - background.colours)
    return cropped(np.where(np.abs(own - limits) > floor, own, contrast) > limits)


def _unshading(picture: Array) -> Array:
    """A change of colours that plays down shadows and folds, as far as the background has a hue to tell them by."""
    colour = np.median(border(picture), axis=0) + 1
    shade = colour / np.linalg.norm(colour)
    saturation = np.ptp(colour) / (colour.max() + _NEAR_BLACK)
    discount = 1 + (_SHADE_DISCOUNT - 1) * saturation**2
    return np.asarray(np.eye(len(colour)) - (1 - 1 / discount) * np.outer(shade, shade))


def _sharp_pieces(contrast: Array, floor: float, background: Background) -> Array:
    """Numbers the pieces that the background does not reach, leaving 0 for it and for those with a soft outline."""
    count, pieces = pieces_of(~background.seen, 8)
    outline = grown(background.seen, 1) & ~background.seen
    sharpness = means(cv2.dilate(background.slopes, square(_EDGE_MARGIN)), pieces, outline, count)
    sharpness[np.bincount(pieces[contrast > floor], minlength=count) < _LEAST_AREA] = 0
    share = np.full(count, _FAINT)
    share[border(pieces)] = _FAINT_AT_FRAME
    sharp = sharpness > np.maximum(share * sharpness.max(), background.edge)
    return painted(np.where(sharp, np.arange(count, dtype=np.int32), 0), pieces)


def _limits(contrast: Array, darker: Array, floor: float, pieces: Array, background: Background) -> Array:
    """For each pixel, the contrast above which it is object. Markings inside an object are kept whatever theirs."""
    rough, count = pieces > 0, int(pieces.max()) + 1
    reach = _blur_reach(contrast, grown(~rough, 1) & rough)
    peak = cv2.dilate(contrast, square(reach))
    body = rough & (peak > 2 * floor) & (contrast > np.maximum(peak / 2, floor))
    mean, mean_square = means(peak, pieces, body, count), means(peak * peak, pieces, body, count)
    # Weighted by contrast, so that an attached shadow counts for little.
    strength = painted((mean_square / np.maximum(mean, floor)).astype(np.float32), pieces)
    even = painted(mean_square < (1 + _EVEN**2) * mean**2, pieces)
    weak = np.maximum(_WEAK * strength, floor)
    outside = _outside(rough, contrast, darker, weak, floor, background)
    # The brightest pixel nearby owes part of its contrast to noise.
    half = np.maximum((peak - floor / _DIFFERENT) / 2, np.maximum(weak, _THIN * strength * even))
    fringe = touching(outside | (grown(outside, reach + 2) & (contrast < half)), outside)
    limits = np.where(grown(fringe, 1) | even, half, np.float32(_ALWAYS))
    limits[~rough | (outside & (contrast > half))] = _NEVER
    return limits


def _outside(rough: Array, contrast: Array, darker: Array, weak: Array, floor: float, background: Background) -> Array:
    """The background, flat holes that match it, and what they reach through faint areas and soft shadows."""
    flat = (background.slopes < background.edge) & (contrast < np.maximum(_HOLE * weak, floor))
    faint = (contrast < weak) & (background.slopes < 2 * background.edge)
    shadow = darker & (contrast < _SHADOW * weak) & (background.slopes < np.maximum(weak / _PENUMBRA, background.edge))
    return touching(~rough | faint | shadow, ~rough | ~grown(~flat, 1))


def _blur_reach(contrast: Array, outline: Array) -> int:
    """Within how many pixels of an edge the contrast is whole: a step's height over its slope."""
    heights, slopes = (cv2.dilate(values, square(_WIDEST_BLUR))[outline] for values in (contrast, slope(contrast)))
    return int(np.clip(np.median(heights / np.maximum(slopes, 1e-3)), 2, _WIDEST_BLUR))


def _at_full_size(full: Array, unshading: Array, colours: Array, limits: Array) -> Array:
    """Holds a large picture's own pixels against the background and the limits that were found at working size."""
    mask = np.zeros(full.shape[:2], bool)
    step_y, step_x = limits.shape[0] / full.shape[0], limits.shape[1] / full.shape[1]
    coarse = cv2.merge([colours, limits])
    for top in range(0, full.shape[0], _TILE):
        for left in range(0, full.shape[1], _TILE):
            tile = np.s_[top : top + _TILE, left : left + _TILE]
            x, y = (left + 0.5) * step_x - 0.5, (top + 0.5) * step_y - 0.5
            nearby = limits[max(int(y), 0) : int(y + _TILE * step_y) + 2, max(int(x), 0) : int(x + _TILE * step_x) + 2]
            if nearby.min() < _NEVER:
                pixels = mixed(full[tile].astype(np.float32), unshading)
                to_coarse, size = np.array([[step_x, 0, x], [0, step_y, y]]), pixels.shape[1::-1]
                flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
                fine = cv2.warpAffine(coarse, to_coarse, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
                mask[tile] = length(blur(pixels - fine[..., :-1], _DENOISING)) > fine[..., -1]
    return mask
