"""BOP's targets list: which objects each image shows, and how many of each."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from recog.errors import InputError
from recog.io.files import Blame, read_json, read_once
from recog.io.object_ids import model_name

# By scene and image. None for an image that is listed without its objects, as for BOP's detection task.
Targets: TypeAlias = Mapping[tuple[int | None, int | None], Mapping[str, int] | None]


def read_targets(path: str) -> Targets:
    """Read once for a batch. Raises InputError, naming the file."""
    with Blame(path):
        return _targets(path)


@read_once
def _targets(path: str) -> Targets:
    records, targets = read_json(path), dict[tuple[int | None, int | None], dict[str, int]]()
    if not isinstance(records, list) or not records:
        raise InputError("holds no targets; BOP's are a list of records with scene_id, im_id, obj_id and inst_count")
    for number, record in enumerate(records, 1):
        with Blame(f"record {number}", "as a BOP target"):
            counts = targets.setdefault((_whole(record, "scene_id"), _whole(record, "im_id")), {})
            if "obj_id" in record:
                if (count := _whole(record, "inst_count")) < 1:
                    raise InputError(f"inst_count must be at least 1, not {count}")
                model = model_name(_whole(record, "obj_id"))
                counts[model] = counts.get(model, 0) + count
    return {image: counts or None for image, counts in targets.items()}


def _whole(record: Mapping[str, Any], key: str) -> int:
    if not (value := float(record[key])).is_integer():
        raise InputError(f"{key} must be a whole number, not {value:g}")
    return int(value)
