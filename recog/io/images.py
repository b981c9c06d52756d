"""Pictures from files, Pillow and arrays, upright and with their stored values intact."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import attrs
import cv2
import numpy as np
from PIL import ExifTags, Image, ImageFile

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.io import limits
from recog.io.exif import exif_camera
from recog.io.files import MALFORMED, Blame, PathLike, read_bytes
from recog.io.tiff import deep_files
from recog.pictures import as_photograph

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp"})

# Pillow's readers, by a file's first bytes. Image.open would put its own warning and limit before ours.
_READERS = {b"\x89P": "Png", b"\xff\xd8": "Jpeg", b"II": "Tiff", b"MM": "Tiff", b"BM": "Bmp", b"RI": "WebP"}
_KEPT_MODES = ("L", "P", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16L", "I;16B", "I;16N")
# For each EXIF orientation: whether to transpose, then the steps along rows and columns.
_UPRIGHT = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


@attrs.frozen(eq=False)
class Picture:
    """C-contiguous numbers (h, w) or (h, w, 2 to 4), and the RGBA bytes (256, 4) that they index, if any."""

    pixels: Array
    palette: Array | None = None
    exif_camera: Camera | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]


def read_picture(path: PathLike) -> Array:
    """Any picture file as grey (h, w) or RGB (h, w, 3) bytes, upright."""
    with Blame(path):
        picture = open_picture(path)
        return as_photograph(picture.pixels, picture.palette)


def open_picture(path: PathLike) -> Picture:
    return decode_picture(read_bytes(path))


def decode_picture(data: bytes) -> Picture:
    if (reader := _READERS.get(data[:2])) is None:
        raise InputError("not a PNG, JPEG, TIFF, BMP or WebP picture")
    with _decoding():
        if reader == "Tiff" and (files := deep_files(data)):
            return from_array(np.dstack([_deep_pixels(file) for file in files]))
        image = getattr(import_module(f"PIL.{reader}ImagePlugin"), f"{reader}ImageFile")(io.BytesIO(data))
        limits.PIXELS.check(image.width * image.height)
        if reader == "Png" and image.mode in ("1", "L"):
            return _tagged(_upright(_grey_pixels(image), image), image)
        if reader == "Png" and image.mode in ("RGB", "RGBA") and ";16" in image.tile[0].args:
            image.load()  # for its errors and its EXIF
            return _tagged(_upright(_deep_pixels(data), image), image)
    return from_pillow(image)


def from_pillow(image: Image.Image) -> Picture:
    limits.PIXELS.check(image.width * image.height)
    with _decoding():
        image.load()
        plain = image
        if image.mode not in _KEPT_MODES:
            plain = image.convert("L" if image.mode == "1" else "RGBA" if image.has_transparency_data else "RGB")
        pixels = from_array(_upright(np.asarray(plain), image)).pixels
        if image.mode != "P":
            return _tagged(pixels, image)
        swatch = image.crop((0, 0, 256, 1))
        swatch.frombytes(bytes(range(256)))
        return Picture(pixels, np.asarray(swatch.convert("RGBA"))[0])


def from_array(array: Array) -> Picture:
    """A picture from numbers of any type and layout; it may share their memory."""
    pixels = array[..., 0] if array.ndim == 3 and array.shape[2] == 1 else array
    if not (pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4)) or not pixels.size:
        raise InputError(f"a picture has the shape (height, width) or (height, width, 1 to 4), not {array.shape}")
    limits.PIXELS.check(pixels.shape[0] * pixels.shape[1])
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        row, column = np.unravel_index(np.argmin(np.isfinite(pixels)), pixels.shape)[:2]
        raise InputError(f"the pixel in row {row}, column {column} is not a finite number")
    if pixels.dtype == bool:
        pixels = pixels.view(np.uint8)
    return Picture(np.ascontiguousarray(pixels, np.float32 if pixels.dtype == np.float16 else None))


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (*MALFORMED, OSError, SyntaxError, EOFError, struct.error, cv2.error, Image.DecompressionBombError) as error:
        raise InputError(f"the picture is damaged or cut short ({error})") from None


def _grey_pixels(image: ImageFile.ImageFile) -> Array:
    """Decodes straight into an array: copying out of Pillow would add half as much time again."""
    pixels = np.zeros((image.height, image.width), np.uint8)
    image.im = Image.frombuffer("L", image.size, pixels.data, "raw", "L", 0, 1).im  # type: ignore[arg-type]
    image.load()
    return pixels


def _deep_pixels(data: bytes) -> Array:
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("its samples cannot be decoded")
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]] if pixels.ndim == 3 and pixels.shape[2] > 2 else pixels


def _tagged(upright: Array, image: Image.Image) -> Picture:
    return Picture(upright, exif_camera=exif_camera(image, (upright.shape[1], upright.shape[0])))


def _upright(pixels: Array, image: Image.Image) -> Array:
    """Turned as the EXIF orientation says. Pillow has done so for a TIFF."""
    orientation = image.getexif().get(ExifTags.Base.Orientation) if "exif" in image.info else None
    if orientation in _UPRIGHT:
        transposed, down, across = _UPRIGHT[orientation]
        pixels = (pixels.swapaxes(0, 1) if transposed else pixels)[::down, ::across]
    return np.ascontiguousarray(pixels)
