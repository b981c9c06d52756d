"""Poses to start from: checking them, and finding a scene's own in a results file."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from recog.errors import InputError
from recog.geometry.pose import Pose
from recog.geometry.rotations import nearest_rotation
from recog.io.files import Blame, composed, read_once
from recog.io.results import results_in
from recog.results import Detection, Result


@attrs.frozen(eq=False)
class InitialPoses:
    """The checked lines of a results file in `folder`, by their ids and by their scenes' names."""

    folder: str
    by_ids: Mapping[tuple[int | None, int], list[Result]]
    by_name: Mapping[str, list[Result]]
    models: frozenset[str]

    def of(self, path: str, name: str, scene_id: int | None, image_id: int | None) -> tuple[Detection, ...] | None:
        """The starts for the scene `name`, which lies at `path`; None if the file does not mention it.

        A line may name it as the user does, by its whole path, or by its path from the file's own folder.
        """
        lines = self.by_ids.get((scene_id, image_id), []) if image_id is not None else []
        if len(lines) != 1 and name:  # BOP's several cameras share their ids
            whole = os.path.abspath(path)
            spellings = (name, whole, *(_relative(whole, start) for start in (self.folder, os.curdir)))
            lines = next(filter(None, (self.by_name.get(_spelt(each)) for each in spellings)), lines)
        return tuple(start for line in lines for start in line.detections) if lines else None


def initial_poses(path: str) -> InitialPoses:
    """Read once for a batch. Raises InputError, naming the file, the scene and the start."""
    with Blame(path):
        return _initial_poses(path)


def checked_starts(given: Any) -> tuple[Detection, ...]:
    """One detection or several, each with a finite pose and an exact rotation, or else with points."""
    starts = tuple(given) if isinstance(given, Iterable) else (given,)
    if not all(isinstance(start, Detection) and isinstance(start.pose, Pose | None) for start in starts):
        raise InputError("initial poses are given as Detection(model, pose=Pose(...))")
    return tuple(map(_checked, starts))


def _checked(start: Detection) -> Detection:
    with Blame(f"the start for {start.model}"):
        if start.pose is None and not start.points:
            raise InputError("has no pose; a start needs a pose, or `points` for a point model")
        return attrs.evolve(start, model=composed(str(start.model)), pose=start.pose and _mended(start.pose))


def _mended(pose: Pose) -> Pose:
    parts: dict[str, Any] = {}
    for name, shape in (("rotation", (3, 3)), ("translation", (3,)), ("origin", (2,))):
        if (values := getattr(pose, name)) is not None:
            if values.size != math.prod(shape):
                raise InputError(f"its {name} must have the shape {shape}, not {values.shape}")
            if not np.isfinite(values).all():
                raise InputError(f"its {name} has a value that is not a finite number")
            parts[name] = values.reshape(shape)
    if pose.scale is not None and not 0 < pose.scale < math.inf:
        raise InputError(f"its scale must be a positive number, not {pose.scale}")
    if (rotation := nearest_rotation(parts.pop("rotation"))) is None:
        raise InputError("its matrix is not a rotation")
    return attrs.evolve(pose, rotation=rotation, **parts)


@read_once
def _initial_poses(path: str) -> InitialPoses:
    by_ids, by_name, models = defaultdict(list), defaultdict(list), set[str]()
    for result in results_in(path):
        with Blame(result.scene or f"image {result.image_id}"):
            line = Result(result.scene, checked_starts(result.detections))
        if result.image_id is not None:
            by_ids[result.scene_id, result.image_id].append(line)
        by_name[_spelt(result.scene)].append(line)
        models.update(start.model for start in line.detections)
    return InitialPoses(os.path.dirname(path), dict(by_ids), dict(by_name), frozenset(models))


def _relative(path: str, start: str) -> str:
    try:
        return os.path.relpath(path, start)
    except ValueError:  # on another drive
        return path


def _spelt(path: str) -> str:
    return os.path.normpath(composed(path).replace("\\", "/"))
