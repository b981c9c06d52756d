"""The ChArUco board: its sheet, and its corners in a photograph.

The board's frame has its origin at the bottom left corner of the squares, x to the right, y up the sheet, and z out
of the printed side.
"""

import math
import os
from pathlib import Path
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from PIL import Image

from recog.arrays import Array
from recog.errors import InputError
from recog.io.files import Blame, PathLike, suffix_of
from recog.io.images import from_array, open_picture
from recog.io.values import numeric
from recog.pictures import as_photograph
from recog.retrieve.corner_features import to_grey

PictureLike: TypeAlias = PathLike | Array

SQUARE = 25.0  # millimetres: the sheet then fits A4 and Letter
COLUMNS, ROWS = 7, 9
SQUARE_PIXELS, MARGIN, FOOT = 250, 100, 300  # of the sheet: the margin at its top and sides, and that at its bottom
_MARKER = 0.72  # of a square
_WINDOW = 0.13  # of a square: a corner is refined within this reach, which keeps clear of the markers
_LEAST_CORNERS, _LEAST_LINES = 12, 3
_REFINE_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-3)
_SHEET_SUFFIXES = (".pdf", ".png")
_MILLIMETRES_AN_INCH = 25.4


class Sighting(NamedTuple):
    """Corners (n, 3) in the board's frame, with a square as the unit; their pixels (n, 2); and the picture's size."""

    points: Array
    pixels: Array
    size: tuple[int, int]


def draw_board(square: float = SQUARE) -> Array:
    """The sheet as grey bytes. Its caption says that a square is so many millimetres."""
    check_square(square)
    squares = _board().generateImage((COLUMNS * SQUARE_PIXELS, ROWS * SQUARE_PIXELS))
    sheet = np.pad(squares, ((MARGIN, FOOT), (MARGIN, MARGIN)), constant_values=255)
    left, bottom = MARGIN, MARGIN + ROWS * SQUARE_PIXELS
    cv2.arrowedLine(sheet, (left, bottom + 50), (left + 200, bottom + 50), (0,), 4)
    cv2.arrowedLine(sheet, (left - 50, bottom), (left - 50, bottom - 200), (0,), 4)
    for text, x, y in (
        ("x", left + 220, bottom + 62),
        ("y", left - 62, bottom - 230),
        (f"Print at 100 %. The {COLUMNS} squares across then measure {COLUMNS * square:g} mm.", left, bottom + 160),
        ("If they do not, give recog calibrate the true side of one as --square.", left, bottom + 230),
    ):
        cv2.putText(sheet, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 1.3, (0,), 2)
    return sheet


def save_board(path: PathLike, square: float = SQUARE, *, force: bool = False) -> None:
    """Writes the sheet as PDF or PNG, at a resolution that prints a square at so many millimetres."""
    sheet = Image.fromarray(draw_board(square) > 127)
    with Blame(path):
        if suffix_of(path) not in _SHEET_SUFFIXES:
            raise InputError(f"a board is written as {' or '.join(_SHEET_SUFFIXES)}")
        check_free(path, force)
        sheet.save(path, dpi=(SQUARE_PIXELS / square * _MILLIMETRES_AN_INCH,) * 2)


def check_free(path: PathLike, force: bool) -> None:
    if Path(path).exists() and not force:
        raise InputError("is there already; --force replaces it")


def check_square(square: float) -> None:
    if not 0 < square < math.inf:
        raise InputError(f"the side of a square must be positive, not {square:g}")


def name_of(picture: PictureLike, otherwise: str) -> str:
    return os.fspath(picture) if isinstance(picture, str | os.PathLike) else otherwise


def sighting(picture: PictureLike) -> Sighting:
    """Raises InputError for a picture that cannot be read, or shows too little of the board."""
    with Blame():
        read = open_picture(picture) if isinstance(picture, str | os.PathLike) else from_array(numeric(picture, "it"))
    grey = to_grey(as_photograph(read.pixels, read.palette))
    corners, ids, _, _ = cv2.aruco.CharucoDetector(_board()).detectBoard(grey)
    if ids is None or not len(ids):
        raise InputError("the board is not found; it must be sharp, well lit and not mirrored")
    rows, columns = np.divmod(np.ravel(ids), COLUMNS - 1)
    if len(rows) < _LEAST_CORNERS or min(len(set(rows)), len(set(columns))) < _LEAST_LINES:
        raise InputError(f"too little of the board shows: {len(rows)} corners of {(COLUMNS - 1) * (ROWS - 1)}")
    pixels: Array = np.array(corners, np.float32).reshape(-1, 2)
    side = np.median(np.sort(np.linalg.norm(pixels[:, None] - pixels, axis=2))[:, 1])
    reach = max(round(_WINDOW * float(side)), 2)
    # Refined here, since the corners of OpenCV 4.10's detector lie half a pixel off.
    pixels = cv2.cornerSubPix(grey, pixels, (reach, reach), (-1, -1), _REFINE_UNTIL).reshape(-1, 2)
    return Sighting(np.c_[columns + 1, ROWS - 1 - rows, 0 * rows].astype(np.float32), pixels, read.size)


def _board() -> cv2.aruco.CharucoBoard:
    markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    return cv2.aruco.CharucoBoard((COLUMNS, ROWS), 1.0, _MARKER, markers)
