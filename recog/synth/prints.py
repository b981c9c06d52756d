"""Printed matter and other flat clutter, drawn on pictures of RGB bytes."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.synth.colours import as_bytes, random_colour, smooth_noise

_LETTERS = list(string.ascii_letters + string.digits + " " * 10)


def strew(picture: Array, count: int, like: Array, rng: Generator) -> None:
    """Lays sheets and cables on a picture. Some have nearly the colour `like`."""
    side = len(picture)
    for number in range(count):
        if rng.random() < 0.18:
            _cable(picture, rng)
            continue
        width, height = (side * rng.uniform(0.1, 0.6 - 0.3 * number / count, 2)).astype(int)
        sheet = random_sheet((width, height), like, rng)
        warp = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(0, 360), 1)
        warp[:, 2] += rng.uniform(0.05, 0.95, 2) * side - (width / 2, height / 2)
        _paste(picture, sheet, warp)


def random_sheet(size: tuple[int, int], like: Array, rng: Generator) -> Array:
    """A page of (width, height) with markers, text, stripes, shapes or a picture."""
    paper = like * rng.uniform(0.8, 1.15) if rng.random() < 0.15 else random_colour(rng)
    sheet = cv2.merge([np.full(size[::-1], level, np.uint8) for level in as_bytes(paper)])
    designs = [(_markers,), (_text,), (_stripes,), (_shapes, _text), (_picture,), (_picture, _shapes, _text), ()]
    for draw in designs[rng.integers(len(designs))]:
        draw(sheet, rng)
    return sheet


def _paste(picture: Array, sheet: Array, warp: Array) -> None:
    height, width, _ = sheet.shape
    corners = np.array([(0, 0, 1), (width, 0, 1), (0, height, 1), (width, height, 1)]) @ warp.T
    low, high = np.maximum(corners.min(0) - 1, 0).astype(int), (corners.max(0) + 2).astype(int)
    crop = picture[low[1] : high[1], low[0] : high[0]]
    warp = warp - np.column_stack([np.zeros((2, 2)), low])
    alpha = cv2.warpAffine(np.ones((height, width), np.float32), warp, crop.shape[1::-1])
    turned = cv2.warpAffine(sheet, warp, crop.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    crop[:] = cv2.blendLinear(turned, crop, alpha, 1 - alpha)


def _markers(sheet: Array, rng: Generator) -> None:
    """Rows of square fiducials, or a chessboard."""
    cell = int(rng.integers(4, 11))
    rows, columns = (side // (8 * cell) + 1 for side in sheet.shape[:2])
    bits = np.ones((rows, 8, columns, 8), bool)
    if rng.random() < 0.8:
        bits[:, 1:7, :, 1:7] = False
        bits[:, 2:6, :, 2:6] = rng.random((rows, 4, columns, 4)) < 0.45
    else:
        bits[:, :4, :, :4] = bits[:, 4:, :, 4:] = False
    shades = np.array([rng.integers(15, 55), rng.integers(205, 250)], np.uint8)
    board = shades[bits.reshape(8 * rows, -1).view(np.uint8)].repeat(cell, 0).repeat(cell, 1)
    sheet[:] = cv2.cvtColor(board[: sheet.shape[0], : sheet.shape[1]], cv2.COLOR_GRAY2RGB)


def _text(sheet: Array, rng: Generator) -> None:
    y, ink = 0, ((25, 25, 25) if sheet[0, 0].mean() > 110 else (235, 235, 235))
    for _ in range(rng.integers(2, 14)):
        scale = 0.35 + 1.5 * rng.random() ** 4
        y += int(34 * scale)
        words = "".join(rng.choice(_LETTERS, rng.integers(4, 30)))
        colour = random_colour(rng).tolist() if scale > 0.8 else ink
        cv2.putText(
            sheet,
            words,
            (int(rng.integers(3, 25)), y),
            cv2.FONT_HERSHEY_SIMPLEX,
            scale,
            colour,
            int(1 + 1.5 * scale),
            cv2.LINE_AA,
        )


def _stripes(sheet: Array, rng: Generator) -> None:
    """Even stripes, or uneven ones like a bar code."""
    widths = np.full(sheet.shape[0], rng.integers(3, 25)) if rng.random() < 0.5 else rng.integers(2, 16, len(sheet))
    inked = np.repeat(np.arange(len(widths)) % 2 == 1, widths)[: len(sheet)]
    sheet[inked] = as_bytes(random_colour(rng))


def _shapes(sheet: Array, rng: Generator) -> None:
    size = np.array(sheet.shape[1::-1])
    for _ in range(rng.integers(3, 22)):
        centre, radii = rng.random(2) * size, size.min() * 0.03 * 10 ** rng.random() * rng.uniform(0.5, 1, 2)
        colour, thickness = random_colour(rng).tolist(), int(rng.choice([-1, -1, -1, 2, 4]))
        box = (centre.tolist(), (2 * radii).tolist(), rng.uniform(0, 180))
        if rng.random() < 0.4:
            cv2.ellipse(sheet, box, colour, thickness, cv2.LINE_AA)
        else:
            corners = (
                cv2.boxPoints(box) if rng.random() < 0.5 else centre + rng.normal(0, radii, (rng.integers(3, 6), 2))
            )
            cv2.drawContours(sheet, [corners.astype(np.int32)], 0, colour, thickness, cv2.LINE_AA)


def _picture(sheet: Array, rng: Generator) -> None:
    """Ragged, shaded patches of a few colours, as in a printed photograph."""
    shape, grain = sheet.shape[:2], rng.uniform(12, 70)
    detail = smooth_noise(shape, grain / 5, rng)
    levels = cv2.convertScaleAbs(smooth_noise(shape, grain, rng) + 0.25 * detail, alpha=40, beta=128)
    steps = np.sort(rng.uniform(40, 215, 10))
    palette = np.repeat([random_colour(rng) for _ in range(5)], 2, 0) * rng.uniform(0.6, 1.1, (10, 1))
    table = as_bytes(np.column_stack([np.interp(np.arange(256), steps, each) for each in palette.T]))
    sheet[:] = table.take(levels.astype(np.intp), 0)


def _cable(picture: Array, rng: Generator) -> None:
    heading = rng.uniform(0, 2 * np.pi) + np.cumsum(0.12 * smooth_noise((80, 1), 12, rng))
    path = np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), 0) * len(picture) / 70
    path += rng.uniform(0.2, 0.8, 2) * len(picture) - path[40]
    colour, thickness = random_colour(rng, 0.75) * rng.choice([0.3, 1]), int(rng.integers(2, 9))
    for offset, shade, width in (1.5, 0.25 * colour, thickness), (0, colour, thickness), (-0.7, 0.85 * colour + 45, 1):
        cv2.polylines(picture, [((path + offset) * 16).astype(np.int32)], False, shade.tolist(), width, cv2.LINE_AA, 4)
