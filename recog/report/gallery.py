"""The gallery's data: a short row for every scene, and a picture for those most worth seeing."""

import base64
import io
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from recog.errors import InputError
from recog.evaluation import Evaluation
from recog.evaluation.truth import locate
from recog.geometry.camera import Camera
from recog.io import Reading, SceneEntry, scene_entries
from recog.io.files import PathLike
from recog.library import Library
from recog.library.building import Progress
from recog.report.overlays import overlay
from recog.results import Result

# Worst first. A scene is filed under the worst of its rows.
OUTCOMES = (
    "error", "wrong model", "phantom", "missed", "wrong pose", "ambiguous", "nothing found",
    "correct", "found", "rightly empty",
)  # fmt: skip
FAILURES = OUTCOMES[: OUTCOMES.index("correct")]
_PICTURE_SIDE = 440
_WEBP = {"quality": 78, "method": 1}  # 0 is the quickest method, and 6 the smallest
_FAILURES_SHARE = 0.75  # of the pictures, when there are enough successes for the rest


class Row(NamedTuple):
    """One object or detection of a scene."""

    outcome: str
    truth: str | None = None
    found: str | None = None
    score: float | None = None
    degrees: float | None = None


def scene_rows(results: Sequence[Result], evaluation: Evaluation | None) -> list[list[Row]]:
    """For each scene, its rows, worst first."""
    rows: list[list[Row]] = [[Row("error")] if result.error else [] for result in results]
    if evaluation:
        for verdict in evaluation.verdicts:
            found, score = (verdict.found.model, round(verdict.found.score, 3)) if verdict.found else (None, None)
            degrees = round(verdict.rotation, 1) if math.isfinite(verdict.rotation) else None
            truth = verdict.truth.model if verdict.truth else None
            rows[verdict.scene].append(Row(verdict.outcome.value, truth, found, score, degrees))
    else:
        for scene, result in zip(rows, results, strict=True):
            scene += [Row("found", None, each.model, round(each.score, 3)) for each in result.detections]
    empty = [Row("rightly empty" if evaluation else "nothing found")]
    return [sorted(scene, key=lambda row: OUTCOMES.index(row.outcome)) or empty for scene in rows]


def worth_seeing(rows: Sequence[Sequence[Row]], count: int) -> list[int]:
    """Scenes to draw: mostly failures, and taken in turn from each outcome and model."""
    groups: dict[str, dict[str | None, list[int]]] = defaultdict(lambda: defaultdict(list))
    for scene, (worst, *_) in enumerate(rows):
        groups[worst.outcome][worst.truth or worst.found].append(scene)

    def in_turn(lists: Iterator[Sequence[int]]) -> list[int]:
        return list(islice((each for each in chain(*zip_longest(*lists)) if each is not None), count))

    failures, successes = (
        in_turn(in_turn(each[:count] for each in groups[o].values()) for o in groups if (o in FAILURES) == wanted)
        for wanted in (True, False)
    )
    return sorted([*failures[: max(round(_FAILURES_SHARE * count), count - len(successes))], *successes][:count])


def entries(results: Sequence[Result], named_in: Path | None, scenes: Sequence[PathLike]) -> list[SceneEntry]:
    """Where to read each result's scene: among `scenes`, in the BOP folder that holds its picture, or at its path."""
    paths = [locate(result.scene, named_in) for result in results]
    folders = {path.parent.parent for path, result in zip(paths, results, strict=True) if result.scene_id is not None}
    given = scenes or sorted(folder for folder in folders if any(folder.glob("scene_camera*.json")))
    keys = [(result.scene_id, result.image_id, path.name) for path, result in zip(paths, results, strict=True)]
    wanted, known = set(keys), defaultdict(list)
    for entry in scene_entries(given):
        if (key := (entry.scene_id, entry.image_id, Path(entry.name).name)) in wanted:
            known[key].append(entry)

    def entry_of(namesakes: list[SceneEntry], path: Path) -> SceneEntry:
        if len(namesakes) > 1:  # as for BOP's several cameras
            namesakes = [each for each in namesakes if Path(each.name).parent.name == path.parent.name]
        return namesakes[0] if len(namesakes) == 1 else SceneEntry(str(path))

    return [entry_of(known[key], path) for key, path in zip(keys, paths, strict=True)]


def pictures(
    library: Library | None,
    scenes: Sequence[tuple[SceneEntry, Result, Camera | None]],
    reading: Reading,
    progress: Progress | None,
) -> tuple[list[str | None], list[str]]:
    """Each scene's thumbnail as base-64 WebP, or None where it cannot be read; and notes on what is lacking."""
    drawn: list[str | None] = []
    unread, lacks_camera = [], False
    for entry, result, camera in scenes:
        try:
            scene = entry.load(camera, reading)
        except InputError as error:
            drawn.append(None)
            unread += [] if result.error else [str(error)]
        else:
            in_perspective = any(each.pose and each.pose.translation is not None for each in result.detections)
            lacks_camera |= in_perspective and not (scene.camera or result.exif_camera)
            picture = overlay(library, scene, result, size=_PICTURE_SIDE, thumbnail=True)
            picture.save(encoded := io.BytesIO(), "webp", **_WEBP)
            drawn.append(base64.b64encode(encoded.getvalue()).decode())
        if progress:
            progress(len(drawn), len(scenes))
    notes = [f"Scenes that could not be drawn: {len(unread):,}, such as {each}. Give --scenes." for each in unread[:1]]
    if not library and any(result.detections for _, result, _ in scenes):
        notes.append("Without the library, meshes are drawn as boxes: give --library.")
    elif lacks_camera:
        notes.append("Without the camera, perspective poses are drawn as boxes: give --camera.")
    return drawn, notes
