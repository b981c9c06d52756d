"""The camera that a photograph's EXIF tags describe."""

import math
import struct
from contextlib import suppress

from PIL import ExifTags, Image

from recog.geometry.camera import Camera
from recog.io.files import MALFORMED

_TAG = ExifTags.Base
_FILM_DIAGONAL = math.hypot(36, 24)  # millimetres
_SENSOR_SHAPES = (5 / 4, 4 / 3, 3 / 2, 16 / 9)  # a picture of any other shape has been cropped
_SAME_SHAPE = 0.015
_MILLIMETRES = {2: 25.4, 3: 10.0, 4: 1.0}  # in each FocalPlaneResolutionUnit
_SHORTEST, _LONGEST = 13, 2000  # focal lengths on 35 mm film: shorter lenses may be fisheyes


def exif_camera(image: Image.Image, size: tuple[int, int]) -> Camera | None:
    """For the upright picture of this size, which may have been scaled. None if it shows signs of a crop or zoom."""
    if "exif" not in image.info:
        return None
    with suppress(*MALFORMED, ArithmeticError, OSError, SyntaxError, struct.error):  # bad tags cost only the camera
        tags = image.getexif().get_ifd(ExifTags.IFD.Exif)
        taken = tags.get(_TAG.ExifImageWidth, size[0]), tags.get(_TAG.ExifImageHeight, size[1])
        shapes = [max(sides) / min(sides) for sides in (size, taken)]
        whole = any(all(math.isclose(each, usual, rel_tol=_SAME_SHAPE) for each in shapes) for usual in _SENSOR_SHAPES)
        if not whole or float(tags.get(_TAG.DigitalZoomRatio, 1)) > 1:  # makers differ on whether zoom is counted in
            return None
        if not (on_film := float(tags.get(_TAG.FocalLengthIn35mmFilm, 0))):
            pitch = _MILLIMETRES[tags.get(_TAG.FocalPlaneResolutionUnit, 2)] / float(tags[_TAG.FocalPlaneXResolution])
            sensor = pitch * math.hypot(tags[_TAG.ExifImageWidth], tags[_TAG.ExifImageHeight])
            on_film = float(tags[_TAG.FocalLength]) * _FILM_DIAGONAL / sensor
        if _SHORTEST <= on_film <= _LONGEST:
            focal = on_film / _FILM_DIAGONAL * math.hypot(*size)
            return Camera(focal, focal, (size[0] - 1) / 2, (size[1] - 1) / 2, size=size)
    return None
