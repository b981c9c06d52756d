"""Which result belongs to which true scene, and which detection to which true object."""

import math
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np

from recog.errors import InputError
from recog.io.files import composed
from recog.results import Detection, Result

_LEAST_OVERLAP = 0.1  # of two boxes on one object, over their union; loose, since a wrong pose has another box
_SEVERAL = -1
_SENSOR = re.compile(r"(?:rgb|gray)_(\w+)")


def pair_scenes(truth: Sequence[Result], results: Iterable[Result]) -> tuple[list[Result | None], int]:
    """Each true scene's result, and the number of results left over.

    Scenes pair by their ids, or else by the longest common end of their paths, since a results file and a truth
    file seldom count from the same folder. Scenes that have no name pair in order.
    """
    places: dict[Hashable, int] = {}
    for place, scene in enumerate(truth):
        for key in _keys(scene):
            places[key] = _SEVERAL if key in places else place
    paired: list[Result | None] = [None] * len(truth)
    ranks, count = [0] * len(truth), 0
    for count, result in enumerate(results, 1):
        keys = list(_keys(result))
        known = [rank for rank, key in enumerate(keys, 1) if key in places]
        if not keys and count <= len(truth):
            paired[count - 1] = result
        if not known:
            continue
        place, rank = places[keys[known[-1] - 1]], known[-1]
        if place == _SEVERAL:
            if rank == len(keys):
                raise InputError(f"{result.scene}: the truth has several scenes of this name")
        elif _contradict(truth[place], result):
            continue
        elif rank > ranks[place]:
            paired[place], ranks[place] = result, rank
        elif rank == ranks[place]:
            raise InputError(f"{truth[place].scene}: there are several results for this scene, such as {result.scene}")
    if not any(paired):
        raise InputError(f"no result is for a scene of the truth, whose first is {truth[0].scene!r}")
    return paired, count - sum(result is not None for result in paired)


def _keys(scene: Result) -> Iterator[Hashable]:
    """What identifies a scene, from the vaguest to the most exact."""
    parts = [part for part in composed(scene.scene).replace("\\", "/").split("/") if part not in ("", ".")]
    yield from ("/".join(parts[start:]) for start in reversed(range(len(parts))))
    if scene.image_id is not None:
        yield scene.image_id
        yield scene.scene_id, scene.image_id
        if sensor := _SENSOR.fullmatch("".join(parts[-2:-1])):  # BOP's cameras share their ids
            yield scene.scene_id, scene.image_id, sensor[1]


def _contradict(true: Result, found: Result) -> bool:
    ids = (true.scene_id, found.scene_id), (true.image_id, found.image_id)
    return any(None not in pair and pair[0] != pair[1] for pair in ids)


def pair_objects(truth: Sequence[Detection], found: Sequence[Detection]) -> list[int | None]:
    """For each true object, the row of its detection among `found`, which is sorted best first.

    Each detection takes the nearest free object of its own model; those left then take objects of any model.
    """
    paired: list[int | None] = [None] * len(truth)
    for by_name in (True, False):
        for row in sorted(set(range(len(found))) - set(paired)):
            gaps = [
                (_gap(true, found[row]), place)
                for place, true in enumerate(truth)
                if paired[place] is None and (not by_name or true.model == found[row].model)
            ]
            if gaps and min(gaps)[0] < math.inf:
                paired[min(gaps)[1]] = row
    return paired


def _gap(true: Detection, found: Detection) -> float:
    """Smaller for a likelier pair, and infinite where the two lie apart. With no place given, any pair will do."""
    if (first := box_of(true)) and (second := box_of(found)):
        width, height = (
            max(0, min(first[k] + first[k + 2], second[k] + second[k + 2]) - max(first[k], second[k])) for k in (0, 1)
        )
        union = first[2] * first[3] + second[2] * second[3] - width * height
        if union:
            return 1 - width * height / union if width * height >= _LEAST_OVERLAP * union else math.inf
    if true.pose and found.pose:
        for here, there in (true.pose.translation, found.pose.translation), (true.pose.origin, found.pose.origin):
            if here is not None and there is not None:
                return math.dist(here, there)
    return 0


def box_of(detection: Detection) -> Sequence[float] | None:
    """Its box, or else that of its points: x, y, width and height."""
    if detection.box or not detection.points:
        return detection.box
    points = np.array(list(detection.points.values()))
    return [*points.min(0), *np.ptp(points, axis=0)]
