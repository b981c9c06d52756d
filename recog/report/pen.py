"""Smooth lines, marks and text on RGB arrays, and the colours that all pictures share."""

import unicodedata
from collections.abc import Sequence
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import ArrayLike

from recog.arrays import Array

Colour: TypeAlias = tuple[int, int, int]

# Blue, orange and grey stay apart under every common colour blindness; missing evidence is hatched or hollow besides.
MATCHED: Colour = (58, 150, 221)
MISSING: Colour = (240, 160, 32)
STRAY: Colour = (196, 202, 211)
EDGE: Colour = (70, 255, 200)  # of a model on a photograph, where few things have this colour
GROUND: Colour = (17, 24, 35)
PANEL: Colour = (31, 41, 55)
INK: Colour = (245, 247, 250)
FAINT: Colour = (163, 174, 190)

_FRACTION_BITS = 4  # OpenCV draws at fixed-point coordinates
_STROKE_FONT_SIZE = 33  # pixels at scale 1, by the width of its letters
_FARTHEST = 1e5  # pixels; coordinates beyond are pulled in, so that they fit its integers


class Pen:
    """Draws on `pixels`, in place. `unit` is the width of a thin line."""

    def __init__(self, pixels: Array, unit: float = 1) -> None:
        self.pixels, self.unit = pixels, unit
        # Both are part of OpenCV, so the same everywhere. OpenCV 4 has only the stroke font.
        self._font = cv2.FontFace("sans") if hasattr(cv2, "FontFace") else None

    def lines(self, paths: Sequence[ArrayLike], colour: Colour, closed: bool = False, halo: bool = False) -> None:
        """Polylines. A dark halo keeps them visible on any background."""
        fixed, width = [_fixed(path) for path in paths], max(1, round(self.unit))
        for shade, extra in ((GROUND, 2), (colour, 0))[not halo :]:
            cv2.polylines(self.pixels, fixed, closed, shade, width + extra, cv2.LINE_AA, _FRACTION_BITS)

    def dots(self, centres: ArrayLike, radius: float, colour: Colour) -> None:
        fixed = round(radius * self.unit * 2**_FRACTION_BITS)
        for centre in _fixed(centres).tolist():
            cv2.circle(self.pixels, centre, fixed, colour, cv2.FILLED, cv2.LINE_AA, _FRACTION_BITS)

    def crosses(self, centres: ArrayLike, radius: float, colour: Colour) -> None:
        arms = radius * self.unit * np.array([[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]])
        self.lines(list((np.reshape(centres, (-1, 1, 1, 2)) + arms).reshape(-1, 2, 2)), colour)

    def panel(self, left: float, top: float, width: float, height: float, colour: Colour) -> None:
        cv2.rectangle(self.pixels, (round(left), round(top), round(width), round(height)), colour, cv2.FILLED)

    def blend(self, cover: Array, colours: Array | Colour) -> None:
        """Lays one colour, or a picture, over the pixels. `cover` (h, w) is its opacity, from 0 to 255."""
        touched = cover > 0
        under, over = self.pixels[touched], np.broadcast_to(np.asarray(colours, float), self.pixels.shape)[touched]
        self.pixels[touched] = np.rint(under + (over - under) * (cover[touched, None] / 255))

    def text(self, words: str, x: float, middle: float, size: float, colour: Colour, weight: int = 400) -> float:
        """Writes from `x`, centred on the height `middle`. Returns where the words end."""
        start = round(x), round(middle + 0.36 * size * self.unit)
        if self._font is None:
            face, scale, thickness = self._strokes(size, weight)
            cv2.putText(self.pixels, _ascii(words), start, face, scale, colour, thickness, cv2.LINE_AA)
            return start[0] + self.width(words, size, weight)
        end, _ = cv2.putText(self.pixels, _plain(words), start, colour, self._font, round(size * self.unit), weight)
        return float(end[0])

    def width(self, words: str, size: float, weight: int = 400) -> float:
        if self._font is None:
            return cv2.getTextSize(_ascii(words), *self._strokes(size, weight))[0][0]
        return cv2.getTextSize((0, 0), _plain(words), (0, 0), self._font, round(size * self.unit), weight)[2]

    def shortened(self, words: str, size: float, room: float, weight: int = 400) -> str:
        """The words, without as much of their start as it takes to fit them."""
        kept = words[-200:]
        while self.width(kept, size, weight) > room and len(kept) > 1:
            kept = "…" + kept[1 + max(1, len(kept) // 10) :]
        return kept

    def _strokes(self, size: float, weight: int) -> tuple[int, float, int]:
        pixels = size * self.unit
        return cv2.FONT_HERSHEY_SIMPLEX, pixels / _STROKE_FONT_SIZE, max(1, round(pixels * weight / 6000))


def hatching(shape: Sequence[int], unit: float) -> Array:
    """Diagonal stripes, as a boolean picture."""
    period = max(5, round(6 * unit))
    stripes = np.arange(shape[0] + shape[1] - 1) % period < period * 0.62
    return np.lib.stride_tricks.sliding_window_view(stripes, shape[1])


def _fixed(points: ArrayLike) -> Array:
    within = np.clip(np.nan_to_num(np.reshape(points, (-1, 2)), nan=_FARTHEST), -_FARTHEST, _FARTHEST)
    return np.asarray(np.rint(within * 2**_FRACTION_BITS), np.int32)


def _ascii(words: str) -> str:
    """Without accents, and with "?" for other letters that the stroke font lacks."""
    letters = unicodedata.normalize("NFKD", _plain(words))
    return "".join(each for each in letters if not unicodedata.combining(each)).encode("ascii", "replace").decode()


def _plain(words: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in words)
