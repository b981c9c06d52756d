"""Borders and margins: a band of one colour around a picture, as plots, scans and screenshots have."""

from collections.abc import Iterable
from typing import NamedTuple

import attrs
import cv2
import numpy as np

from recog.arrays import Array
from recog.pictures.regions import border
from recog.scene import Region

_TOLERANCES = (0, 6, 24)  # levels of a byte: for a lossless file, a good JPEG and a poor one
_FLAT = 2  # levels: a margin varies no more at the frame, whereas a plain background has grain
_THIN = 4  # pixels: so narrow a border may vary more, since JPEG's ringing reaches the frame
_MOST_OF_EDGE = 0.75  # of the inner picture's edge differs from the margin; the rest may be an object that it cuts
_MARKS = 0.08  # of a margin may be a plot's ticks and labels
_EDGE_LINES = 3  # a plot's axes and a softened edge are at most so many pixels wide
LEAST_SHARE = 0.25  # of the frame: a smaller rectangle is more likely an object than a picture


class Frame(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def of(self, pixels: Array) -> Array:
        return np.ascontiguousarray(pixels[self.y : self.y + self.height, self.x : self.x + self.width])


class Inset(NamedTuple):
    """A picture within a margin. If all has just `two_values`, it may instead be a rectangular object with holes."""

    box: Frame
    two_values: bool
    thin: bool


@attrs.frozen(eq=False)
class Framed(Region):
    """A region of a picture within a margin. That picture's `frame` cuts objects, as the scene's otherwise does.

    If it is `doubtful`, the object may instead be the rest of the frame.
    """

    frame: Frame = attrs.field(kw_only=True)
    doubtful: bool = attrs.field(default=False, kw_only=True)


@attrs.frozen(eq=False)
class Rectangle(Region):
    """An upright rectangle with holes, which may instead be the background of a mask within a margin."""


def inset_picture(pixels: Array) -> Inset | None:
    """The picture within a margin on all sides or, if it has more than two values, on two opposite sides."""
    colour = pixels[0, 0]
    sides = (pixels[[0, -1]], pixels[:, [0, -1]])
    variation = min(float(np.abs(side.astype(float) - colour).max()) for side in sides)
    for tolerance in _TOLERANCES if pixels.dtype == np.uint8 else (0,):
        if variation > tolerance or (box := _rectangle(marked := _differs(pixels, colour, tolerance))) is None:
            continue
        height, width = marked.shape
        margins = box.x, box.y, width - box.x - box.width, height - box.y - box.height
        thin, marks = max(margins) <= _THIN, np.count_nonzero(marked) - np.count_nonzero(box.of(marked))
        if not (_differs(pixels, pixels[box.y, box.x], 0) & marked).any():
            return Inset(box, True, thin) if min(margins) and not marks else None
        area = box.width * box.height
        is_picture = area >= LEAST_SHARE * marked.size and marks <= _MARKS * (marked.size - area)
        if is_picture and area < marked.size and (thin or variation <= _FLAT):
            return Inset(_within_lines(pixels, box), False, thin)
    return None


def framed(regions: Iterable[Region], box: Frame, doubtful: bool = False) -> tuple[Region, ...]:
    """The regions of an inset picture, in the coordinates of the whole."""
    placed = []
    for region in regions:
        inner = region.frame if isinstance(region, Framed) else Frame(0, 0, box.width, box.height)
        frame = inner._replace(x=inner.x + box.x, y=inner.y + box.y)
        placed.append(
            Framed(region.mask, region.x + box.x, region.y + box.y, region.single, frame=frame, doubtful=doubtful)
        )
    return tuple(placed)


def has_corners(mask: Array) -> bool:
    return bool(mask[0, 0] and mask[0, -1] and mask[-1, 0] and mask[-1, -1])


def _differs(pixels: Array, colour: Array, tolerance: int) -> Array:
    if pixels.dtype != np.uint8:
        return np.asarray((np.atleast_3d(pixels) != colour).any(2))
    levels = np.atleast_1d(colour).astype(float)
    return np.asarray(cv2.inRange(pixels, tuple(levels - tolerance), tuple(levels + tolerance)) == 0)


def _rectangle(marked: Array) -> Frame | None:
    """The box of the fullest rows and columns, if marked pixels run all but all around it."""
    spans = []
    for axis in range(2):
        counts = cv2.reduce(marked.view(np.uint8), axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
        spans.append(np.flatnonzero(counts >= counts.max() / 2)[[0, -1]].tolist())
    (left, right), (top, bottom) = spans
    box = Frame(left, top, right - left + 1, bottom - top + 1)
    inner = box.of(marked)
    is_wide = min(inner.shape) > 2 * _EDGE_LINES
    return box if is_wide and has_corners(inner) and border(inner).mean() >= _MOST_OF_EDGE else None


def _within_lines(pixels: Array, box: Frame) -> Frame:
    """Without the outer lines that are unlike the picture just inside them."""
    inner, cuts = np.atleast_3d(box.of(pixels)), []
    across = inner.swapaxes(0, 1)
    for lines in (across, inner, across[::-1], inner[::-1]):
        steps = np.abs(lines[: _EDGE_LINES + 2].astype(float) - lines[_EDGE_LINES]).max(2)
        *outer, _, grain = np.median(steps, axis=1).tolist()
        cuts.append(max((k + 1 for k, step in enumerate(outer) if step > 3 * grain), default=0))
    left, top, right, bottom = cuts
    return Frame(box.x + left, box.y + top, box.width - left - right, box.height - top - bottom)
