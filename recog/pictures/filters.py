"""Small operations on float pictures (h, w, channels) and boolean masks (h, w)."""

import cv2
import numpy as np

from recog.arrays import Array
from recog.jit import kernel
from recog.pictures.regions import square

_FINEST_MEAN = 2  # pyramid level: means over about 8 pixels, which average grain away and still follow clouds


def blur(picture: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(picture, (0, 0), sigma).reshape(picture.shape)


def resized(picture: Array, shape: tuple[int, ...]) -> Array:
    """With the height and width of `shape`, by averaging when smaller and interpolating when larger."""
    if picture.shape[:2] == shape[:2]:
        return picture
    method = cv2.INTER_AREA if shape[0] < len(picture) else cv2.INTER_LINEAR
    return cv2.resize(picture, (shape[1], shape[0]), interpolation=method).reshape(*shape[:2], *picture.shape[2:])


def mixed(picture: Array, matrix: Array) -> Array:
    """With every pixel multiplied by a square matrix."""
    return cv2.transform(picture, matrix).reshape(picture.shape)


def length(picture: Array) -> Array:
    """The root mean square (h, w) over channels."""
    if picture.ndim == 2 or picture.shape[2] == 1:
        return np.abs(picture.reshape(picture.shape[:2]))
    return np.sqrt(cv2.transform(picture * picture, np.full((1, 3), 1 / 3)))


def slope(picture: Array) -> Array:
    """Levels (h, w) by which the picture changes from one pixel to the next."""
    across, down = (length(cv2.Sobel(picture, cv2.CV_32F, *order, scale=1 / 8)) for order in ((1, 0), (0, 1)))
    return cv2.magnitude(across, down)


def grown(mask: Array, radius: int) -> Array:
    return cv2.dilate(mask.view(np.uint8), square(radius)).view(bool)


def pieces_of(mask: Array, connectivity: int = 4) -> tuple[int, Array]:
    """How many connected pieces there are, counting what is outside the mask as piece 0, and each pixel's piece."""
    return cv2.connectedComponents(mask.view(np.uint8), connectivity=connectivity)


def touching(mask: Array, seeds: Array) -> Array:
    """The connected pieces of a mask that hold a seed."""
    count, pieces = pieces_of(mask)
    return painted(_seeded(count, pieces, seeds & mask), pieces)


@kernel
def _seeded(count: int, pieces: Array, seeds: Array) -> Array:
    seeded = np.zeros(count, np.bool_)
    for y in range(pieces.shape[0]):
        for x in range(pieces.shape[1]):
            if seeds[y, x]:
                seeded[np.uint32(pieces[y, x])] = True
    return seeded


@kernel
def painted(values: Array, pieces: Array) -> Array:
    """Each pixel with its piece's value. numpy would first copy the pieces' numbers to 64 bits."""
    picture = np.empty(pieces.shape, values.dtype)
    for y in range(pieces.shape[0]):
        for x in range(pieces.shape[1]):
            picture[y, x] = values[np.uint32(pieces[y, x])]
    return picture


def spread(values: Array, known: Array) -> Array:
    """Local means of the known values, continued smoothly over the rest: each scale fills the gaps of a finer one."""
    weights = known.astype(np.float32)
    pyramid: list[Array] = [cv2.merge([values * weights[..., None], weights])]
    while max(pyramid[-1].shape[:2]) > 1:
        pyramid.append(cv2.pyrDown(pyramid[-1]))
    top = pyramid.pop()
    filled = top[..., :-1] / top[..., -1:]
    for level in reversed(pyramid[_FINEST_MEAN:]):
        coarse = cv2.pyrUp(filled, dstsize=level.shape[1::-1]).reshape(*level.shape[:2], -1)
        sums, weights = level[..., :-1], level[..., -1:]
        filled = coarse + (sums - weights * coarse) / np.maximum(weights, 0.5)
    return resized(filled, values.shape)


def means(values: Array, pieces: Array, where: Array, count: int) -> Array:
    """For each of `count` numbered pieces, the mean of its values within a mask; 0 where it has none."""
    numbers = pieces[where]
    return np.asarray(np.bincount(numbers, values[where], count) / np.maximum(np.bincount(numbers, minlength=count), 1))
