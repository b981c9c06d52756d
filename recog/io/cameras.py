"""Cameras from files. A key that could change the projection is understood, or is an error that names it."""

import logging
import math
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, TypeAlias

import attrs
import numpy as np
import orjson

from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.io.camera_keys import COEFFICIENTS, meanings, squeezed
from recog.io.camera_text import parsed
from recog.io.files import Blame, PathLike, read_text

CameraLike: TypeAlias = Camera | PathLike | None

_log = logging.getLogger("recog")
_PLACE_KEYS = (("rotation", "translation"), ("camrw2c", "camtw2c"))
_ORDINARY = re.compile(
    r"none|plumbbob|rationalpolynomial|radtan[458]?|radialtangential|(full)?opencv|brown(conrady)?|(simple)?radial"
)
_FISHEYE = re.compile(r"(opencv)?fisheye|equi(distant)?|kannalabrandt[48]?|kb4")
_PINHOLE = re.compile(r"(simple)?pinhole|perspective")  # may go with either kind of distortion
_PLAIN_IF_ZERO = re.compile(r"(inverse|modified)brownconrady")  # RealSense's
_PRODUCT = re.compile(r"(?!.*(fish|kannala|kb|rad|poly|brown|dist|theta))(?=.*[a-z]).*\d.*")  # such as D435
_WIDEST_RAY = math.tan(math.radians(80))  # no pinhole lens sees further from its axis
_LEAST_FOCAL_LENGTH = 10  # pixels; less is millimetres, or a share of the picture's width
_MOST_SKEW = 1e-3  # of the focal length: under a pixel across a picture
_MOST_TANGENTIAL = 0.05  # real lenses have a tenth of this, so larger p1 and p2 may be a fisheye's k3 and k4
_WIDE_ANGLE = 1.2  # half the width in focal lengths; an ordinary lens then sees 100 degrees
_FARTHEST_CENTRE = 0.9  # of a side; a camera for a picture twice the size has its principal point near 1


def as_camera(value: CameraLike) -> Camera | None:
    if value is None or isinstance(value, Camera):
        return value
    if isinstance(value, str | os.PathLike):
        return read_camera(value)
    raise InputError(f"the camera must be a recog.Camera or a file's path, not {type(value).__name__}")


def read_camera(path: PathLike) -> Camera:
    """The camera of a JSON, YAML or XML file, or of a bare 3 x 3 matrix. Raises InputError, naming the file."""
    with Blame(path, "as a camera"):
        fields = parsed(read_text(path).strip())
        if not isinstance(fields, dict) or not fields:
            raise InputError("holds no camera")
        if not all(str(key).isdecimal() for key in fields):
            return camera_from(fields)
        cameras = set(map(camera_from, fields.values()))  # BOP's scene_camera.json
        if len(cameras) > 1:  # one camera that moves has no place
            cameras = {attrs.evolve(camera, rotation=None, translation=None) for camera in cameras}
        if len(cameras) > 1:
            raise InputError("its images have different cameras; give the BOP folder as the scene, and no camera")
        return cameras.pop()


def camera_json(camera: Camera) -> bytes:
    """The content of a file that `read_camera` reads."""
    given = attrs.asdict(camera, filter=lambda _, value: value not in (None, ()))
    return orjson.dumps(given, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def camera_from(given: Mapping[str, Any]) -> Camera:
    fields = _Fields(given)
    fx, fy, cx, cy = _intrinsics(fields)
    distortion, fisheye = _lens(fields, abs(cx) > _WIDE_ANGLE * abs(fx) or "fisheye" in str(given).lower())
    camera = _windowed(Camera(fx, fy, cx, cy, distortion, _size(fields, cx, cy), fisheye=fisheye), fields)
    if min(fx, fy) < _LEAST_FOCAL_LENGTH or max(abs(cx) / fx, abs(cy) / fy) > _WIDEST_RAY:
        raise InputError(f"a focal length of {min(fx, fy):g} is impossible; give it in pixels, as cx and cy are")
    return _placed(camera, given)


def check_size(camera: Camera | None, size: tuple[int, int] | None) -> None:
    """Refuse a picture whose size is not the one that its camera states."""
    if camera is None or camera.size is None or size is None or tuple(camera.size) == tuple(size):
        return
    turned = " (pictures are turned upright by their EXIF orientation)" if tuple(camera.size) == size[::-1] else ""
    raise InputError(
        f"the picture is {size[0]} x {size[1]}, but the camera is for {camera.size[0]} x {camera.size[1]}{turned}"
    )


def check_centre(camera: Camera, size: tuple[int, int] | None) -> None:
    """Refuse a camera that states no size, and whose principal point shows that it is for a larger picture."""
    if camera.size is None and size and max(camera.cx / size[0], camera.cy / size[1]) > _FARTHEST_CENTRE:
        raise InputError(
            f"the camera's principal point ({camera.cx:g}, {camera.cy:g}) suits a larger picture than "
            f"{size[0]} x {size[1]}; scale the camera, or for a crop state this size in it"
        )


class _Fields:
    """A camera file's values by their meanings. Several keys may have one meaning, if they agree."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.entries: dict[str, dict[str, Any]] = defaultdict(dict)
        for meaning, key, value in meanings(given):
            self.entries[meaning][key] = value

    def key(self, *wanted: str) -> str:
        return " and ".join(key for meaning in wanted for key in self.entries[meaning])

    def numbers(self, meaning: str, *counts: int) -> list[float]:
        """Empty where no key has this meaning."""
        first, *others = [_numbers(key, value) for key, value in self.entries[meaning].items()] or [[]]
        if any(other != first for other in others):
            raise InputError(f"{self.key(meaning)} differ; keep one camera in the file")
        if first and counts and len(first) not in counts:
            wanted = " or ".join(map(str, counts))
            raise InputError(f"{self.key(meaning)} must be {wanted} number{'s' * (counts != (1,))}, not {len(first)}")
        return first

    def named(self, *names: str) -> dict[str, float]:
        return {name: number for name in names for number in self.numbers(name, 1)}


def _numbers(key: str, value: Any) -> list[float]:
    try:
        numbers = np.array(re.findall(r"[^\s,;x\[\]()]+", value) if isinstance(value, str) else value, float).ravel()
    except (ValueError, TypeError):
        numbers = np.array([math.nan])
    if not np.isfinite(numbers).all():
        raise InputError(f"{key} must hold finite numbers, not {str(value)[:60]}")
    return list(numbers.tolist())


def _intrinsics(fields: _Fields) -> list[float]:
    """fx, fy, cx and cy."""
    names, skews = ("fx", "fy", "cx", "cy"), fields.named("skew")
    matrix, values = fields.numbers("matrix"), fields.named(*names)
    if len(matrix) == 9 and matrix[2] == matrix[5] == 0 and any(matrix[6:8]):  # by columns, as Open3D writes it
        matrix = [matrix[place] for place in (0, 3, 6, 1, 4, 7, 2, 5, 8)]
    if len(matrix) == 9 and matrix[6:] == [0, 0, 1] and not matrix[3]:
        skews[fields.key("matrix")], matrix = matrix[1], [matrix[place] for place in (0, 4, 2, 5)]
    if len(matrix) == 4:  # as Kalibr writes it, too
        for name, value in zip(names, matrix, strict=True):
            if not math.isclose(values.get(name, value), value, abs_tol=0.5):
                raise InputError(f"{fields.key('matrix', name)} differ; keep one camera in the file")
            values[name] = value
    elif matrix:
        _lens(fields)  # an unknown model says more
        raise InputError(f"{fields.key('matrix')} must be the matrix [fx, 0, cx, 0, fy, cy, 0, 0, 1]")
    if "fx" not in values and (focal := fields.numbers("focal", 1, 2)):  # beside fx, it is in millimetres
        if len(focal) == 1 and "fy" not in values and fields.numbers("aspect") not in ([], [1]):
            raise InputError(f"{fields.key('aspect')} is not understood; give fx and fy")
        values = {"fx": focal[0], "fy": focal[-1]} | values
    values = dict(zip(("cx", "cy"), fields.numbers("centre", 2), strict=False)) | values
    if missing := [name for name in names if name not in values]:
        raise InputError(f"no {', '.join(missing)}; a camera needs fx, fy, cx and cy, or cam_K or camera_matrix")
    for key, skew in skews.items():
        if abs(skew) > _MOST_SKEW * abs(values["fx"]):
            raise InputError(f"{key} gives a skew of {skew:g}, which is not supported")
    return [values[name] for name in names]


def _lens(fields: _Fields, wide: bool = False) -> tuple[list[float], bool]:
    """The distortion coefficients, and whether they are a fisheye's. `wide` says that something else hints at one."""
    listed, named = fields.numbers("distortion"), fields.named(*COEFFICIENTS)
    if listed and named:
        if any(named.values()) and not all(value in listed for value in named.values() if value):
            raise InputError(f"{fields.key('distortion', *named)} differ; keep one camera in the file")
        named = {}
    fisheye = _is_fisheye(fields, any(listed) or any(named.values()))
    if fisheye:
        radial = listed[:4] or [named.pop(name, 0) for name in ("k1", "k2", "k3", "k4")]
        if any(listed[4:]) or any(named.values()):
            raise InputError("a fisheye lens has the distortion k1, k2, k3 and k4, and no other")
        return radial, True
    four_radial = named.get("k4") and named.keys().isdisjoint({"k5", "k6"})
    if fisheye is None and (
        four_radial or (len(listed) == 4 and any(listed) and (wide or max(map(abs, listed[2:])) > _MOST_TANGENTIAL))
    ):
        raise InputError('the distortion may be a fisheye\'s; add "distortion_model": "fisheye" or "opencv"')
    if not named:
        return listed, False
    values = [named.get(name, 0) for name in COEFFICIENTS]
    return next(values[:count] for count in (5, 8, 12, 14) if not any(values[count:])), False


def _is_fisheye(fields: _Fields, distorted: bool) -> bool | None:
    """None where the file does not say."""
    said = {key: squeezed(value) not in ("0", "false", "no") for key, value in fields.entries["fisheye"].items()}
    for key, value in (fields.entries["model"] | fields.entries["kind"]).items():
        name = squeezed(value).removeprefix("rs2").removeprefix("distortion").removeprefix("pinhole") or "pinhole"
        if _FISHEYE.fullmatch(name) or _ORDINARY.fullmatch(name) or (_PLAIN_IF_ZERO.fullmatch(name) and not distorted):
            said[key] = bool(_FISHEYE.fullmatch(name))
        elif not (_PINHOLE.fullmatch(name) or ("distortion" not in key.lower() and _PRODUCT.fullmatch(name))):
            advice = "undistort the pictures first" + ", or remove the key if it names the device" * (
                key in fields.entries["kind"]
            )
            raise InputError(f"{key}: the lens model {value!r} is not supported; {advice}")
    switched_on = any(said[key] for key in fields.entries["fisheye"])  # as beside nerfstudio's "OPENCV"
    if len(set(said.values())) > 1 and not switched_on:
        raise InputError(f"{' and '.join(said)} name different lens models")
    return any(said.values()) if said else None


def _size(fields: _Fields, cx: float, cy: float) -> tuple[int, int] | None:
    resolution = fields.numbers("resolution", 2, 3)[:2]
    if resolution:  # the principal point tells which side comes first
        offsets = [math.dist((2 * cx, 2 * cy), sides) for sides in (resolution, resolution[::-1])]
        resolution = resolution[::-1] if 2 * offsets[1] < offsets[0] else resolution
    sides = fields.numbers("width", 1) + fields.numbers("height", 1)
    size, *others = [each for each in (sides, fields.numbers("size", 2), resolution) if any(each)] or [[]]
    if size and (len(size) != 2 or min(size) < 1 or any(other != size for other in others)):
        keys = fields.key("width", "height", "size", "resolution")
        raise InputError(f"{keys} must give the picture's width and height in pixels")
    return (int(size[0]), int(size[1])) if size else None


def _placed(camera: Camera, given: Mapping[str, Any]) -> Camera:
    """The camera where the file says that it stands. Other programs mean other things by these keys: no error."""
    fields = {squeezed(key): value.get("data") if isinstance(value, dict) else value for key, value in given.items()}
    for keys in _PLACE_KEYS:
        if any(fields.get(key) for key in keys):
            try:
                rotation, translation = (_numbers(key, fields.get(key) or []) for key in keys)
                return attrs.evolve(camera, rotation=rotation, translation=translation)
            except InputError as error:
                _log.warning(f"where the camera stands is passed over: {error}")
    return camera


def _windowed(camera: Camera, fields: _Fields) -> Camera:
    """The camera of the pictures that ROS's `roi` cuts from the sensor, and its `binning` then shrinks."""
    left = top = 0.0
    size = camera.size
    for key, roi in fields.entries["roi"].items():
        if not isinstance(roi, dict) or not roi.keys() <= {"x_offset", "y_offset", "width", "height", "do_rectify"}:
            raise InputError(f"{key} is understood only as ROS writes it; remove it if the pictures are whole")
        left, top, width, height = (
            _numbers(key, roi.get(name, 0))[0] for name in ("x_offset", "y_offset", "width", "height")
        )
        size = (int(width), int(height)) if width and height else size
    across, down = (max([1, *fields.numbers(name, 1)]) for name in ("binning_x", "binning_y"))
    if (left, top, across, down) == (0, 0, 1, 1):
        return attrs.evolve(camera, size=size)
    return attrs.evolve(
        camera,
        fx=camera.fx / across,
        fy=camera.fy / down,
        cx=(camera.cx - left + 0.5) / across - 0.5,
        cy=(camera.cy - top + 0.5) / down - 0.5,
        size=size and (int(size[0] / across), int(size[1] / down)),
    )
