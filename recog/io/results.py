"""Results and truth as JSON Lines. BOP's CSV is read as well."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import orjson

from recog.geometry.camera import Camera
from recog.geometry.pose import Pose, view_rotation
from recog.io.files import Blame, PathLike, composed, printable
from recog.io.spreadsheets import bop_results, is_bop_row
from recog.results import Detection, Result, Trial

_PLAIN_FIELDS = (
    *("stable_pose", "covariance", "instance", "box", "visible"),
    *("aspect", "basis", "coefficients", "points", "matches"),
)
_HIGH_CONTROL = re.compile("[\x80-\x9f]")  # JSON lets these stand, and terminals obey them


def result_line(result: Result) -> str:
    """One scene's JSON, without a line end."""
    record: dict[str, Any] = {"scene": printable(result.scene)}
    if result.image_id is not None:
        record["image_id"] = result.image_id
    if result.scene_id is not None:
        record["scene_id"] = result.scene_id
    record["error"] = result.error and printable(result.error)
    record["detections"] = [_record(detection) for detection in result.detections]
    if result.reason:
        record["reason"] = printable(result.reason)
    if camera := result.exif_camera:
        record["exif_camera"] = {"fx": camera.fx, "fy": camera.fy, "cx": camera.cx, "cy": camera.cy}
    if result.rejected:
        record["rejected"] = [_record(trial.detection) | {"reason": trial.reason} for trial in result.rejected]
    if result.steps:
        record["steps"] = result.steps
    if result.seconds is not None:
        record["seconds"] = round(result.seconds, 6)
    line = orjson.dumps(record, _plain, orjson.OPT_SERIALIZE_NUMPY).decode()
    return line if line.isascii() else _HIGH_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", line)


def _plain(value: Any) -> Any:
    """What orjson does not take by itself: strided arrays, and mappings that are no dict."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else dict(value)


def _record(detection: Detection) -> dict[str, Any]:
    record: dict[str, Any] = {"model": detection.model, "score": detection.score}
    if detection.estimator:
        record["estimator"] = detection.estimator
    if (pose := detection.pose) is not None:
        record["rotation"] = pose.rotation
        record["elevation"], record["azimuth"], record["roll"] = pose.angles
        if pose.translation is not None:
            record["translation"] = pose.translation
        if pose.scale is not None:
            record["scale"], record["origin"] = pose.scale, pose.origin
    if (world := detection.world) is not None:
        record["world"] = {"rotation": world.rotation, "translation": world.translation, "heading": world.heading}
    for name in _PLAIN_FIELDS:
        if (value := getattr(detection, name)) is not None:
            record[name] = value
    if detection.alternatives:
        record["alternatives"] = [_record(alternative) for alternative in detection.alternatives]
    return record


def read_results(path: PathLike) -> Iterator[Result]:
    """The results of a results or truth file, one at a time; or those of BOP's CSV, whose scenes have only ids."""
    with Blame(path):
        yield from results_in(path)


def results_in(path: PathLike) -> Iterator[Result]:
    """As `read_results`, with errors that leave out the file's name."""
    with Blame(), open(path, encoding="utf-8-sig") as file:
        first = file.readline()
        lines = ((number, line) for number, line in enumerate(chain([first], file), 1) if line.strip())
        if is_bop_row(first):
            yield from bop_results(lines)
            return
        for number, line in lines:
            with Blame(f"line {number}"):
                result = parse_result(line)
            yield result


def parse_result(line: str | bytes) -> Result:
    """The inverse of `result_line`. A detection without a score, as in a truth file, has the score 1."""
    with Blame(form="as a result in JSON Lines"):
        record = orjson.loads(line)
        return Result(
            str(record["scene"] if record.get("image_id") is None else record.get("scene", "")),
            tuple(map(_detection, record.get("detections") or ())),
            record.get("error"),
            tuple(Trial(_detection(trial), trial["reason"]) for trial in record.get("rejected") or ()),
            tuple(record.get("steps") or ()),
            record.get("image_id"),
            record.get("scene_id"),
            record.get("seconds"),
            record.get("reason"),
            Camera(**camera) if (camera := record.get("exif_camera")) else None,
        )


def _detection(record: dict[str, Any]) -> Detection:
    given = {name: value for name, value in record.items() if value is not None}

    def array(name: str, *shape: int) -> Any:
        return np.array(given[name], float).reshape(shape) if name in given else None

    rotation = array("rotation", 3, 3)
    if rotation is None and "elevation" in given:
        rotation = view_rotation(given["elevation"], given["azimuth"], given.get("roll", 0))
    scale = float(given["scale"]) if "scale" in given else None
    points = given.get("points")
    return Detection(
        model=composed(str(given["model"])),
        score=float(given.get("score", 1)),
        estimator=given.get("estimator", ""),
        pose=None if rotation is None else Pose(rotation, array("translation", 3), scale, array("origin", 2)),
        box=tuple(array("box", 4).tolist()) if "box" in given else None,
        visible=given.get("visible"),
        alternatives=tuple(map(_detection, given.get("alternatives", ()))),
        points=points and {composed(name): (float(x), float(y)) for name, (x, y) in points.items()},
        matches=given.get("matches"),
        aspect=given.get("aspect"),
        basis=tuple(given["basis"]) if "basis" in given else None,
        coefficients=array("coefficients", 2, -1),
        instance=int(given["instance"]) if "instance" in given else None,
        covariance=array("covariance", 6, 6),
        world=_world(given["world"]) if "world" in given else None,
        stable_pose=int(given["stable_pose"]) if "stable_pose" in given else None,
    )


def _world(record: dict[str, Any]) -> Pose:
    return Pose(np.reshape(record["rotation"], (3, 3)), np.reshape(record["translation"], 3))
