"""Masks with the faults of a segmenter that was prompted with a box."""

import cv2
import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.synth.colours import smooth_noise

f32 = np.float32
_MARGIN = 0.15  # how far a mask may stray beyond the object's box, as a share of its longer side
_MOST_LOST = 0.4  # of the area, by one fault


def rough_mask(instance_map: Array, instance: int, rng: Generator, photograph: Array | None = None) -> Array:
    """A boolean mask (h, w) of one instance, empty only if that is not seen.

    It is mostly right to about a pixel, with round corners and an even swell or shrink. Sometimes holes are filled,
    a part is lost, or a piece of a neighbour, a shadow or specks are added. With the `photograph`, lost parts follow
    its colours and shadows its dark ground; without, they are random.
    """
    rough: Array = instance_map == instance
    left, top, width, height = cv2.boundingRect(rough.astype(np.uint8))
    if not width:
        return rough
    margin = int(_MARGIN * max(width, height)) + 4
    box = np.s_[max(top - margin, 0) : top + height + margin, max(left - margin, 0) : left + width + margin]
    true, instances = rough[box].copy(), instance_map[box]
    colours = None if photograph is None else np.atleast_3d(cv2.blur(photograph[box], (3, 3))).astype(f32)
    mask, size = true, float(np.sqrt(true.sum()))
    if rng.random() < 0.12:
        mask = _without(mask, mask & ~_morphed(mask, cv2.MORPH_OPEN, size * rng.uniform(0.03, 0.1)))
    if rng.random() < 0.12:
        mask = _without(mask, _odd_part(true, colours, size, rng))
    if rng.random() < 0.35:
        mask = _filled(
            _morphed(mask, cv2.MORPH_CLOSE, size * rng.uniform(0, 0.04)), size**2 * 0.01 * 50 ** rng.random()
        )
    if rng.random() < 0.18:
        mask = mask | _piece(true, (instances >= 0) & ~true, size * rng.uniform(0.15, 0.6), rng)
    if rng.random() < 0.12:
        mask = mask | _shadow(true, instances < 0, colours, size, rng)
    mask = _redrawn(mask, size, rng)
    if rng.random() < 0.12:
        specks = smooth_noise(mask.shape, rng.uniform(2, 5), rng) > rng.uniform(2, 2.6)
        mask = mask ^ (specks & _piece(true, np.ones_like(true), size * 0.6, rng, touching=False))
    rough[box] = mask if (mask & true).any() else true
    return rough


def _morphed(mask: Array, operation: int, radius: float) -> Array:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * min(round(radius), 25) + 1,) * 2)
    return np.asarray(cv2.morphologyEx(mask.astype(np.uint8), operation, disc) > 0)


def _without(mask: Array, parts: Array) -> Array:
    """Less the largest of some parts, unless that is much of it."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(parts.astype(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    return mask if count < 2 or areas.max() > _MOST_LOST * mask.sum() else mask & (labels != 1 + areas.argmax())


def _odd_part(mask: Array, colours: Array | None, size: float, rng: Generator) -> Array:
    """The pixels least like the object's usual colour, or else those about some place on its outline."""
    if colours is None:
        return mask & _piece(mask, np.ones_like(mask), size * rng.uniform(0.2, 0.45), rng, touching=False)
    unlike = np.linalg.norm(colours - np.median(colours[mask], 0), axis=2)
    return np.asarray(mask & (unlike > max(0.6 * np.quantile(unlike[mask], 0.97), 30)))


def _filled(mask: Array, largest: float) -> Array:
    """With the holes filled whose area is under `largest`."""
    outside = np.pad(~mask, 1, constant_values=True).astype(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(outside, connectivity=4)
    small = stats[:, cv2.CC_STAT_AREA] < largest
    small[labels[0, 0]] = False
    return np.asarray(mask | small[labels[1:-1, 1:-1].astype(int)])


def _piece(mask: Array, among: Array, radius: float, rng: Generator, touching: bool = True) -> Array:
    """A ragged disc of the pixels `among`, about one on the mask's outline; if `touching`, of that one's component."""
    places = np.argwhere(among & _morphed(mask, cv2.MORPH_GRADIENT, 1))
    if not len(places):
        return np.zeros_like(mask)
    row, column = rng.choice(places)
    rows, columns = np.indices(mask.shape)
    reach = radius * (1 + 0.25 * smooth_noise(mask.shape, radius, rng))
    piece = among & (np.hypot(rows - row, columns - column) <= np.abs(reach))
    if touching:
        labels = cv2.connectedComponents(piece.astype(np.uint8))[1]
        piece &= labels == labels[row, column]
    return np.asarray(piece)


def _shadow(mask: Array, ground: Array, colours: Array | None, size: float, rng: Generator) -> Array:
    """A strip of ground along one side: the darkest, where that is known."""
    if colours is not None and ground.any():
        brightness = colours.mean(2)
        dark = ground & (brightness < 0.8 * np.median(brightness[ground]))
        return _piece(mask, dark & _morphed(mask, cv2.MORPH_DILATE, size * rng.uniform(0.06, 0.2)), size, rng)
    shift = np.column_stack([np.eye(2), rng.normal(0, 0.06 * size, 2)])
    return _piece(mask, ground & (cv2.warpAffine(mask.astype(np.uint8), shift, mask.shape[::-1]) > 0), size, rng)


def _redrawn(mask: Array, size: float, rng: Generator) -> Array:
    """The outline smoothed, wavering and moved evenly in or out."""
    inside, outside = (cv2.distanceTransform(each.astype(np.uint8), cv2.DIST_L2, 5) for each in (mask, ~mask))
    depth = np.clip(np.where(mask, inside - 0.5, 0.5 - outside), -3, 3)
    depth = cv2.GaussianBlur(depth, (0, 0), rng.uniform(0.7, 1.4) + min(size / 250, 1))
    waver = rng.uniform(0.15, 0.5) * smooth_noise(mask.shape, rng.uniform(5, 16), rng)
    return np.asarray(depth + np.clip(waver + rng.normal(0.1, 0.45), -2, 2) > 0)
