"""The names that calibration tools give to a camera's values, and to what does not affect its projection."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from recog.errors import InputError

COEFFICIENTS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", "s1", "s2", "s3", "s4", "taux", "tauy")

# Each meaning and its keys, which are compared in lower case and without anything but letters and digits.
_KEYS = {
    "matrix": r"(cam)?k|(camera|calibration|intrinsics?)(matrix|mtx)|(camera)?intrinsics?|mtx|kk",
    "fx": r"fx|fu|flx|focal(length)?x",
    "fy": r"fy|fv|fly|focal(length)?y",
    "focal": r"fc?|focal(length)?(px|pixels)?",
    "cx": r"cx|cu|ppx|u0|principalpointx",
    "cy": r"cy|cv|ppy|v0|principalpointy",
    "centre": r"cc|pp|principalpoint",
    "aspect": r"(pixel)?aspect(ratio)?",  # matters only beside a single focal length
    "skew": r"skew",
    "distortion": r"d|kc|coef(f?s?|ficients)|(cam|lens)?dist(ortion)?(coef(f?s?|ficients)|param(eter)?s?|matrix)?",
    "model": r"(distortion|lens|projection)(model|type)(type|name)?|lens|projection",
    "kind": r"(camera)?(model|type)(name)?",  # a lens model, or else the product's name
    "fisheye": r"(is|use)?fisheye(model)?",
    "width": r"(image|img|im|frame|res(olution)?)?w(idth)?(px)?|nx|cols|res(olution)?x",
    "height": r"(image|img|im|frame|res(olution)?)?h(eight)?(px)?|ny|rows|res(olution)?y",
    "size": r"(image|img|im|frame)?size|dims?",
    "resolution": r"(camera|image)?res(olution)?|(image|img)?shape",  # width first, or for MegaPose height
    "binning_x": r"binningx",
    "binning_y": r"binningy",
    "roi": r"roi",
    **{name: name for name in COEFFICIENTS},
}
_MEANING = re.compile("|".join(f"(?P<{meaning}>{keys})" for meaning, keys in _KEYS.items()))
# A key with one of these words tells how the calibration went, what the device is, or where it stands.
_HARMLESS_WORD = re.compile(
    r"(err(or)?|rms|rmse|reproj(ection)?|residual|std|stddev|deviation|sigma|uncertainty|covariance|flag|fix(ed)?"
    r"|(chess|checker)?board|square|marker|pattern|grid|corner|point|view|frame|count|num(ber)?|nr|nframe|ret(val)?"
    r"|id|index|name|serial|version|firmware|date|time|timestamp|stamp|header|comment|description|note|path|file|unit"
    r"|fps|rate|exposure|gain|iso|temperature|depth|format|stream|near|far|znear|zfar|aabb|port|device|topic|rostopic"
    r"|[hvd]?fov[xy]?|mm|um|sensor|aperture|aspect|baseline|overlap|timeshift|delay"
    r"|extrinsic|pose|position|translation|quaternion|transform|[rt]vec|world|w2c|c2w|twc|imu)s?"
)
# BOP's view sphere; ROS's matrices for rectified pictures; poses; and what follows from a focal length in pixels.
_HARMLESS_KEY = re.compile(
    r"elev|mode|[rpt]|(rectification|projection|rotation)matrix|tcncnm1|cameraangle[xy]|pixel(size|pitch)"
)
_OPTICAL = re.compile(r"dist(?!ance)|coef|skew|radial|tangential|fisheye|crop|roi|binning|flip|mirror|principal|offset")
_UNCERTAINTY = re.compile(r"std|deviation|error|sigma|uncertaint|covariance|flag|fix|zero|time")


def meanings(fields: Mapping[Any, Any], within: str = "") -> Iterator[tuple[str, str, Any]]:
    """The meaning, full key and value of each entry that shapes the projection, at any depth.

    Raises InputError for a key that is not known and might do so.
    """
    for name, value in fields.items():
        key, plain = f"{within}{name}", squeezed(name)
        if isinstance(value, dict) and "data" in value:  # a matrix of OpenCV or ROS
            value = value["data"]
        if value is None or value in ("", "null", "~", []):
            continue
        if within.lower().endswith("distortion.") and plain in ("params", "parameters"):
            plain = "distortion"
        known = _MEANING.fullmatch(plain)
        if known and known.lastgroup and (known["roi"] or not isinstance(value, dict)):
            yield known.lastgroup, key, value
        elif not known and _is_harmless(str(name), value):
            continue
        elif isinstance(value, dict):
            yield from meanings(value, f"{key}.")
        elif _could_act(plain, value):
            raise InputError(
                f"the key {key!r} is not understood, and may change the projection; remove it if it does not"
            )


def squeezed(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name)).lower()


def _is_harmless(name: str, value: Any) -> bool:
    plain = squeezed(name)
    if _OPTICAL.search(plain):
        return bool(_UNCERTAINTY.search(plain))
    if plain == "rotation":  # one number would turn the picture
        return isinstance(value, list | dict)
    words = re.findall(r"[wc]2[wc]|[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    return bool(_HARMLESS_KEY.fullmatch(plain)) or any(_HARMLESS_WORD.fullmatch(word.lower()) for word in words)


def _could_act(key: str, value: Any) -> bool:
    """Whether a value holds a number other than 0, names a fisheye, or switches something optical on."""
    if isinstance(value, list | dict):
        return any(_could_act(key, each) for each in (value.values() if isinstance(value, dict) else value))
    text = str(value).lower()
    try:
        return any(float(word) for word in re.split(r"[\s,;]+", text.strip("[]() \n")))
    except ValueError:
        return "fisheye" in text or (bool(_OPTICAL.search(key)) and text not in ("false", "no", "none"))
