"""Results as plain CSV and as BOP's results CSV."""

import csv
import io
import re
from collections.abc import Iterable

import attrs
import numpy as np

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.covariance import deviations
from recog.geometry.pose import Pose
from recog.io.files import Blame, printable
from recog.io.object_ids import model_name, object_id
from recog.results import Detection, Result

BOP_HEADER = "scene_id,im_id,obj_id,score,R,t,time\n"

_COLUMNS = (
    *("scene", "scene_id", "image_id", "model", "score", "estimator", "elevation", "azimuth", "roll"),
    *("tx", "ty", "tz", "scale", "origin_x", "origin_y", "box_x", "box_y", "box_width", "box_height", "visible"),
    *("r11", "r12", "r13", "r21", "r22", "r23", "r31", "r32", "r33", "aspect", "error", "instance"),
    *("alternatives", "alternative_score", "alternative_models", "reason", "exif_focal_length"),
    *("sigma_translation", "sigma_degrees", "unbounded_axes", "world_x", "world_y", "world_z", "heading"),
    *("w11", "w12", "w13", "w21", "w22", "w23", "w31", "w32", "w33", "stable_pose"),
)
CSV_HEADER = ",".join(_COLUMNS) + "\n"

_BOP_START = re.compile(r"scene_id,im_id,obj_id,|\d+,\d+,\d+,")
_FORMULA_STARTS = ("=", "+", "-", "@")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def csv_rows(result: Result) -> str:
    """Lines, with their ends, to go under `CSV_HEADER`: one for each detection, or one for a scene without any."""
    scene: dict[str, object] = {"scene": result.scene, "scene_id": result.scene_id, "image_id": result.image_id}
    scene |= {"error": result.error, "reason": result.reason}
    scene |= {"exif_focal_length": result.exif_camera and result.exif_camera.fx}
    rows = [scene | cells for cells in list(map(_cells, result.detections)) or [{}]]
    text = io.StringIO()
    # All text is quoted, so that a spreadsheet which splits at semicolons or tabs finds no cell inside it.
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_inert(row.get(column)) for column in _COLUMNS] for row in rows)
    return text.getvalue()


def bop_rows(result: Result) -> str:
    """Lines, with their ends, to go under `BOP_HEADER`. Raises InputError for a result that BOP cannot express."""
    lines = []
    for detection in result.detections:
        pose, number = detection.pose, object_id(detection.model)
        if result.scene_id is None or result.image_id is None:
            raise InputError(f"{result.scene}: BOP results need the scene and image ids of a BOP folder")
        if number is None:
            raise InputError(f"{result.scene}: BOP results need models named like obj_000001, not {detection.model!r}")
        if pose is None or pose.translation is None:
            raise InputError(f"{result.scene}: BOP results need a translation, and so a camera and a mesh")
        seconds = -1 if result.seconds is None else round(result.seconds, 6)
        ids = f"{result.scene_id},{result.image_id},{number}"
        lines.append(
            f"{ids},{_shared_score(detection)},{_spaced(pose.rotation)},{_spaced(pose.translation)},{seconds}\n"
        )
    return "".join(lines)


def is_bop_row(line: str) -> bool:
    """Whether a line is BOP's header, or one of its rows: the toolkit does without the header."""
    return bool(_BOP_START.match(line))


def bop_results(lines: Iterable[tuple[int, str]]) -> list[Result]:
    """A result for each image in the numbered lines of BOP's CSV, whose rows may come in any order."""
    images: dict[tuple[int, int], Result] = {}
    for number, line in lines:
        if number > 1 or not line.startswith("scene_id"):
            with Blame(f"line {number}", f"as {BOP_HEADER.strip()}"):
                scene, image, model, score, turn, shift, time = line.split(",")
                pose = Pose(np.array(turn.split(), float).reshape(3, 3), np.array(shift.split(), float).reshape(3))
                key, found = (int(scene), int(image)), Detection(model_name(model), float(score), pose=pose)
                seconds = float(time) if float(time) >= 0 else None
            before = images.get(key) or Result("", scene_id=key[0], image_id=key[1], seconds=seconds)
            images[key] = attrs.evolve(before, detections=(*before.detections, found))
    return list(images.values())


def _other_models(detection: Detection) -> dict[str, float]:
    """The best score of each other model among the alternatives, which come best first."""
    others: dict[str, float] = {}
    for each in detection.alternatives:
        if each.model != detection.model:
            others.setdefault(each.model, each.score)
    return others


def _shared_score(detection: Detection) -> float:
    """BOP has no place for alternatives, and would count further rows as further objects. Tied models share a score."""
    rivals = sum(_other_models(detection).values())
    return detection.score * detection.score / (detection.score + rivals) if rivals else detection.score


def _spaced(values: Array) -> str:
    return " ".join(map(str, values.ravel().tolist()))


def _cells(detection: Detection) -> dict[str, object]:
    cells: dict[str, object] = {"model": detection.model, "estimator": detection.estimator, "aspect": detection.aspect}

    def put(first: str, values: Iterable[float | None] | None) -> None:
        for column, value in zip(_COLUMNS[_COLUMNS.index(first) :], () if values is None else values, strict=False):
            cells[column] = None if value is None else float(value)

    cells["instance"], cells["alternatives"] = detection.instance, len(detection.alternatives)
    cells["alternative_models"] = "; ".join(_other_models(detection))
    put("alternative_score", [max((each.score for each in detection.alternatives), default=None)])
    put("score", [detection.score])
    put("box_x", detection.box)
    put("visible", [detection.visible])
    if (pose := detection.pose) is not None:
        put("elevation", pose.angles)
        put("tx", pose.translation)
        put("scale", [pose.scale])
        put("origin_x", pose.origin)
        put("r11", pose.rotation.ravel())
    if detection.covariance is not None:
        cells["sigma_translation"], cells["sigma_degrees"], cells["unbounded_axes"] = deviations(detection.covariance)
    if (world := detection.world) is not None:
        put("world_x", [*world.tvec, world.heading, *world.rotation.ravel()])
    cells["stable_pose"] = detection.stable_pose
    return cells


def _inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text.

    Characters that a terminal would obey are escaped.
    """
    if not isinstance(cell, str):
        return cell
    escaped = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], printable(cell))
    return "'" * cell.lstrip().startswith(_FORMULA_STARTS) + escaped
