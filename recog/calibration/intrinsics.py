"""Focal lengths, principal point and distortion, by OpenCV's calibration, from pictures that are enough to fix them."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import attrs
import cv2
import numpy as np

from recog.arrays import Array
from recog.calibration.board import COLUMNS, ROWS, PictureLike, Sighting, name_of, sighting
from recog.errors import InputError
from recog.geometry.camera import Camera

_LEAST_PICTURES = 5
_SAME_VIEW = 0.01  # of the diagonal: a board whose corners move less on average has not moved
_LEAST_TILT = 20.0  # degrees between the board's two most different tilts
_MOST_DOUBT = 0.01  # of the focal length: the standard deviation of fx, fy, cx and cy
_MOST_ERROR, _MOST_ERROR_SHARE = 1.0, 5e-4  # pixels, or of the diagonal if that is more
_ODD_RATIO, _ODD_ERROR = 3.0, 0.5  # a picture is left out that has so many times the usual error, and so many pixels
_ADVICE = "tilt the board by about 30 degrees in several directions, and take it to every corner of the picture"


@attrs.frozen
class Calibration:
    """A camera, and how well it is known.

    Attributes:
        rms: The root mean square distance between the corners and their projections, in pixels.
        focal_deviation: The standard deviation of the focal length, in pixels.
        coverage: The share of the picture within the convex hull of all corners. Outside it, distortion is a guess.
        used, unused: The names of the pictures, and for those left out the cause.
    """

    camera: Camera
    rms: float
    focal_deviation: float
    coverage: float
    used: tuple[str, ...]
    unused: Mapping[str, str]


class _Solution(NamedTuple):
    """`deviations` are those of fx, fy, cx and cy. `normals` and `errors` have a row for each picture."""

    rms: float
    matrix: Array
    distortion: Array
    deviations: Array
    normals: Array
    errors: Array


def calibrate(pictures: Iterable[PictureLike]) -> Calibration:
    """From photographs of the board, as paths or arrays. Raises InputError where they do not fix the camera."""
    seen, unused = _sightings(pictures)
    while True:
        if len(seen) < _LEAST_PICTURES:
            causes = "".join(f"\n  {name}: {cause}" for name, cause in unused.items())
            raise InputError(
                f"calibration needs at least {_LEAST_PICTURES} different pictures of the board, and has {len(seen)}"
                + causes
            )
        solved = _solved(list(seen.values()))
        if (error := solved.errors.max()) <= max(_ODD_RATIO * float(np.median(solved.errors)), _ODD_ERROR):
            break
        del seen[worst := list(seen)[solved.errors.argmax()]]
        unused[worst] = f"its corners are {error:.1f} pixels off; was the board bent, or the lens refocused?"
    width, height = size = next(iter(seen.values())).size
    _check(solved, size)
    (fx, _, cx), (_, fy, cy), _ = solved.matrix
    camera = Camera(fx, fy, cx, cy, solved.distortion, size)
    if not camera.invertible(np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * (width - 1.0, height - 1.0)).all():
        raise InputError("the distortion is not known in the corners of the picture; add pictures of the board there")
    covered = cv2.contourArea(cv2.convexHull(np.vstack([each.pixels for each in seen.values()])))
    return Calibration(camera, solved.rms, float(solved.deviations[0]), covered / (width * height), tuple(seen), unused)


def most_error(size: tuple[int, int]) -> float:
    """The largest root mean square error, in pixels, of a flat board before a lens that the model suits."""
    return max(_MOST_ERROR, _MOST_ERROR_SHARE * math.hypot(*size))


def _sightings(pictures: Iterable[PictureLike]) -> tuple[dict[str, Sighting], dict[str, str]]:
    """The distinct ones of the commonest size, and why each other picture is of no use."""
    found, kept, unused = dict[str, Sighting](), dict[str, Sighting](), dict[str, str]()
    for number, picture in enumerate(pictures):
        name = name_of(picture, f"picture {number}")
        try:
            found[name] = sighting(picture)
        except InputError as error:
            unused[name] = str(error)
    sizes = Counter(each.size for each in found.values())
    for name, each in found.items():
        if each.size != (usual := sizes.most_common(1)[0][0]):
            unused[name] = "it is {} x {}, and the others are {} x {}".format(*each.size, *usual)
        elif twin := next((other for other, earlier in kept.items() if _is_same_view(each, earlier)), None):
            unused[name] = f"it is too similar to {twin}"
        else:
            kept[name] = each
    return kept, unused


def _is_same_view(first: Sighting, second: Sighting) -> bool:
    ours, theirs = [each.points @ (1, COLUMNS * ROWS, 0) for each in (first, second)]
    _, here, there = np.intersect1d(ours, theirs, return_indices=True)
    moves = np.linalg.norm(first.pixels[here] - second.pixels[there], axis=1)
    return bool(len(moves) and moves.mean() < _SAME_VIEW * math.hypot(*first.size))


def _solved(seen: list[Sighting]) -> _Solution:
    """With k1, k2, p1 and p2. A free k3 would bend the corners of the picture, where few boards reach."""
    solve: Any = cv2.calibrateCameraExtended
    points, pixels = [each.points for each in seen], [each.pixels for each in seen]
    try:
        rms, matrix, distortion, turns, _, deviations, _, errors = solve(
            points, pixels, seen[0].size, None, None, flags=cv2.CALIB_FIX_K3
        )
    except cv2.error:
        raise InputError(f"the pictures are too similar to fix the camera; {_ADVICE}") from None
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in turns])
    return _Solution(rms, matrix, distortion, deviations.ravel()[:4], normals, errors.ravel())


def _check(solved: _Solution, size: tuple[int, int]) -> None:
    tilt = math.degrees(math.acos(np.clip((solved.normals @ solved.normals.T).min(), -1, 1)))
    doubt = solved.deviations.max() / abs(solved.matrix[0, 0])
    if not tilt >= _LEAST_TILT:
        raise InputError(f"the pictures are too similar: the board's tilt differs by {tilt:.0f} degrees; {_ADVICE}")
    if not solved.rms <= most_error(size):
        raise InputError(
            f"no camera explains the pictures: the error is {solved.rms:.1f} pixels; the board must be flat, the zoom "
            "and focus fixed, and the lens no fisheye"
        )
    if not doubt <= _MOST_DOUBT:
        raise InputError(f"the pictures are too similar: they fix the camera only to {doubt:.1%}; {_ADVICE}")
