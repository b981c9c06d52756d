"""Telling masks, label images and photographs apart."""

from typing import Literal

import cv2
import numpy as np

from recog.arrays import Array
from recog.pictures.labels import label_regions, looks_flat
from recog.pictures.margins import LEAST_SHARE, Rectangle, framed, has_corners, inset_picture
from recog.pictures.masks import exact_mask, halved, of_value, soft_mask
from recog.pictures.regions import cropped, full_frame
from recog.scene import Region

Kind = Literal["auto", "mask", "labels", "photograph"]

_GREY_TINT = 8  # levels by which lossy formats let the channels of a grey picture differ
_CUT_OUT = 0.01  # a smaller transparent share, such as a screenshot's round corners, outlines no object
_OUTLIERS = 0.01  # per cent of pixels at each end of the range that may be dead or hot
_SAMPLED_ROWS = 16
_SAMPLES = 1_000_000


def mask_regions(
    pixels: Array, kind: Kind = "auto", foreground: str = "auto", palette: Array | None = None
) -> tuple[Region, ...] | None:
    """The regions of a mask or label image, or None for a photograph. A border or margin is no part of any.

    Args:
        pixels: C-contiguous finite numbers (h, w) or (h, w, channels): grey or RGB, with or without alpha.
        kind: What the picture is known to be.
        foreground: "auto", "light", "dark" or, in digits, the stored value of the object.
        palette: RGBA bytes (256, 4) that the pixels index.
    """
    if kind == "photograph":
        return None
    regions = _regions(pixels, kind, foreground, palette)
    if not _may_have_margin(pixels, regions):
        return regions
    if (inset := inset_picture(pixels if palette is None else palette[pixels])) is None:
        return regions
    box, is_black = inset.box, not (pixels[0, 0] if palette is None else palette[pixels[0, 0], :3]).any()
    if not inset.two_values:
        inside = mask_regions(box.of(pixels), kind, foreground, palette)
        is_instance = is_black and not inset.thin and regions and regions[0].single and pixels.ndim == 2
        return regions if is_instance else inside and framed(inside, box)
    assert regions is not None
    like_margin = cropped(np.asarray(np.atleast_3d(box.of(pixels) == pixels[0, 0]).all(2)))
    if foreground != "auto" or kind == "labels":
        return framed(like_margin, box) if _spans(regions[0], pixels) else regions
    if not is_black and box.width * box.height >= LEAST_SHARE * pixels.shape[0] * pixels.shape[1]:
        return framed(like_margin, box, doubtful=True)
    return (Rectangle(regions[0].mask, regions[0].x, regions[0].y),) if like_margin else regions


def _may_have_margin(pixels: Array, regions: tuple[Region, ...] | None) -> bool:
    """A quick look, which clears the usual mask: one region that is no rectangle, on black or else small."""
    if regions is None or len(regions) != 1:
        return regions != ()
    mask = regions[0].mask
    return has_corners(mask) or (mask.size >= LEAST_SHARE * pixels.shape[0] * pixels.shape[1] and pixels[0, 0].any())


def _spans(region: Region, pixels: Array) -> bool:
    return bool(region.mask.shape == pixels.shape[:2])


def _regions(pixels: Array, kind: Kind, foreground: str, palette: Array | None) -> tuple[Region, ...] | None:
    if foreground.isdecimal():
        return of_value(pixels if pixels.ndim == 2 else _without_colour(pixels), int(foreground))
    if palette is not None:
        return _palette_regions(pixels, palette, kind, foreground)
    if pixels.ndim == 3:
        if kind != "labels" and (alpha := _cut_out(pixels)) is not None:
            return halved(alpha, "auto")
        pixels = _without_colour(pixels)
    if pixels.ndim == 3:
        return _colour_regions(_as_bytes(pixels), kind, foreground)
    regions = _exact_regions(pixels, kind, foreground)
    return _inexact_regions(pixels, kind, foreground) if regions is None else regions


def as_photograph(pixels: Array, palette: Array | None = None) -> Array:
    """Grey (h, w) or RGB (h, w, 3) bytes of any picture, in a new array. What is transparent becomes black."""
    if palette is not None:
        pixels = palette[pixels]
    photograph = np.array(_as_bytes(pixels if pixels.ndim == 2 else _without_colour(pixels)), order="C")
    if pixels.ndim == 3 and (alpha := _cut_out(pixels)) is not None:
        photograph[alpha == alpha.min()] = 0
    return photograph


def _exact_regions(values: Array, kind: Kind, foreground: str) -> tuple[Region, ...] | None:
    if kind == "labels":
        return label_regions(values, certain=True)
    regions = exact_mask(values, foreground)
    if regions is None and (regions := label_regions(values)) and kind == "mask":
        return _joined(regions, values.shape)
    return regions


def _inexact_regions(grey: Array, kind: Kind, foreground: str) -> tuple[Region, ...] | None:
    return halved(grey, foreground) if kind == "mask" or foreground != "auto" else soft_mask(grey, foreground)


def _joined(regions: tuple[Region, ...], shape: tuple[int, ...]) -> tuple[Region, ...]:
    return cropped(full_frame(regions, (shape[1], shape[0])))


def _colour_regions(colours: Array, kind: Kind, foreground: str) -> tuple[Region, ...] | None:
    grey = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
    if kind == "labels" or looks_flat(colours):
        # One number for each colour, in order of brightness.
        packed = cv2.merge([colours, grey]).view("<u4")[..., 0]
        if (regions := _exact_regions(packed, kind, foreground)) is not None:
            return regions
    if kind == foreground == "auto" and (_is_tinted(_sample(colours)) or _is_tinted(colours)):
        return None
    return _inexact_regions(grey, kind, foreground)


def _palette_regions(indices: Array, palette: Array, kind: Kind, foreground: str) -> tuple[Region, ...] | None:
    """Indices are the truth where they look like labels, since two labels may share a colour."""
    used = np.flatnonzero(cv2.calcHist([indices], [0], None, [256], [0, 256]))
    if len(used) <= 2 and kind != "labels":
        opacity, brightness = palette[used, 3], palette[used, :3].sum(axis=1)
        lightest = used[np.lexsort((brightness, opacity))[-1]]
        return exact_mask((indices == lightest).view(np.uint8), foreground)
    if kind == "labels" or label_regions(indices, indexed=True) is not None:
        return _exact_regions(indices, kind, foreground)
    return _regions(palette[indices], kind, foreground, None)


def _cut_out(pixels: Array) -> Array | None:
    """The alpha channel, if it outlines something."""
    if pixels.shape[2] == 3:
        return None
    alpha, shades = np.ascontiguousarray(pixels[..., -1]), pixels[..., :-1]
    low, high = float(alpha.min()), float(alpha.max())
    if high - low <= high / 2:
        return None
    clear = np.count_nonzero(alpha < (low + high) / 2)
    return alpha if clear >= _CUT_OUT * alpha.size or (shades == shades[0, 0]).all() else None


def _without_colour(pixels: Array) -> Array:
    """Without alpha, and with one channel where all three agree."""
    if pixels.shape[2] == 2 or (_is_grey(_sample(pixels)) and _is_grey(pixels)):
        return np.ascontiguousarray(pixels[..., 0])
    return np.ascontiguousarray(pixels[..., :3])


def _is_grey(pixels: Array) -> bool:
    red, green, blue, *_ = cv2.split(pixels) if pixels.dtype == np.uint8 else np.moveaxis(pixels, 2, 0)
    return np.array_equal(red, green) and np.array_equal(red, blue)


def _is_tinted(colours: Array) -> bool:
    greys = cv2.cvtColor(cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return cv2.norm(colours, greys, cv2.NORM_INF) > _GREY_TINT


def _sample(pixels: Array) -> Array:
    """A few rows, which settle most questions about a photograph."""
    return np.ascontiguousarray(pixels[:: max(1, len(pixels) // _SAMPLED_ROWS)])


def _as_bytes(values: Array) -> Array:
    """Scaled by the bits in use, such as 12 of 16; stretched further where that would leave little contrast."""
    if values.dtype == np.uint8:
        return values
    low, high = np.percentile(values.ravel()[:: values.size // _SAMPLES | 1], [_OUTLIERS, 100 - _OUTLIERS])
    if low == high:
        low, high = float(values.min()), float(values.max())
    white = 2 ** max(1, int(np.ceil(max(high, 0))).bit_length()) - 1
    if low >= 0 and high - low >= white / 2:
        low, high = 0, white
    scaled = (values - np.float32(low)) * np.float32(255 / ((high - low) or 1))
    return np.asarray(np.rint(np.clip(scaled, 0, 255, out=scaled), out=scaled), np.uint8)
