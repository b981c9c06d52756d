"""Results as plain CSV and as BOP's results CSV."""

import csv
import io
import re
from collections.abc import Iterable

from recog.arrays import Array
from recog.errors import InputError
from recog.io.bop import object_id
from recog.io.files import printable
from recog.results import Detection, Result

BOP_HEADER = "scene_id,im_id,obj_id,score,R,t,time\n"

_COLUMNS = (
    *("scene", "scene_id", "image_id", "model", "score", "estimator", "elevation", "azimuth", "roll"),
    *("tx", "ty", "tz", "scale", "origin_x", "origin_y", "box_x", "box_y", "box_width", "box_height", "visible"),
    *("r11", "r12", "r13", "r21", "r22", "r23", "r31", "r32", "r33", "aspect", "error", "instance"),
)
CSV_HEADER = ",".join(_COLUMNS) + "\n"

_FORMULA_STARTS = ("=", "+", "-", "@")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def csv_rows(result: Result) -> str:
    """Lines, with their ends, to go under `CSV_HEADER`: one for each detection, or one for a scene without any."""
    scene = {"scene": result.scene, "scene_id": result.scene_id, "image_id": result.image_id, "error": result.error}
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
        lines.append(f"{ids},{detection.score},{_spaced(pose.rotation)},{_spaced(pose.translation)},{seconds}\n")
    return "".join(lines)


def _spaced(values: Array) -> str:
    return " ".join(map(str, values.ravel().tolist()))


def _cells(detection: Detection) -> dict[str, object]:
    cells: dict[str, object] = {"model": detection.model, "estimator": detection.estimator, "aspect": detection.aspect}

    def put(first: str, values: Iterable[float | None] | None) -> None:
        for column, value in zip(_COLUMNS[_COLUMNS.index(first) :], () if values is None else values, strict=False):
            cells[column] = None if value is None else float(value)

    cells["instance"] = detection.instance
    put("score", [detection.score])
    put("box_x", detection.box)
    put("visible", [detection.visible])
    if (pose := detection.pose) is not None:
        put("elevation", pose.angles)
        put("tx", pose.translation)
        put("scale", [pose.scale])
        put("origin_x", pose.origin)
        put("r11", pose.rotation.ravel())
    return cells


def _inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text.

    Characters that a terminal would obey are escaped.
    """
    if not isinstance(cell, str):
        return cell
    escaped = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], printable(cell))
    return "'" * cell.lstrip().startswith(_FORMULA_STARTS) + escaped
