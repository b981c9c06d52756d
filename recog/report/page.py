"""One self-contained HTML page about a run."""

import os
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from recog.errors import InputError
from recog.evaluation import Evaluation, evaluate
from recog.evaluation.truth import ResultsLike, each_result, read_truth
from recog.geometry.camera import Camera
from recog.io import Reading
from recog.io.files import Blame, PathLike
from recog.io.reading import AUTOMATIC
from recog.library import Library
from recog.library.building import Progress
from recog.report import charts, gallery
from recog.results import Result

_SIGNATURE = b"<!doctype html>\n<!-- recog report -->"


def save_report(
    results: ResultsLike,
    path: PathLike,
    library: Library | None = None,
    truth: ResultsLike | None = None,
    *,
    camera: Camera | None = None,
    scenes: Sequence[PathLike] = (),
    reading: Reading = AUTOMATIC,
    pictures: int = 300,
    progress: Progress | None = None,
    **judging: Any,
) -> tuple[str, ...]:
    """Writes the page, and returns the notes at its top. It replaces an earlier report, and no other file.

    Args:
        scenes: What was searched, where the results' paths do not lead to it: a COCO file, or a folder that has moved.
        pictures: The most overlays to draw. Every scene is listed, with or without one.
        judging: `evaluate`'s options.
    """
    if pictures < 0:
        raise InputError(f"pictures must be 0 or more, not {pictures}")
    _check_target(Path(path))
    source = Path(results) if isinstance(results, str | os.PathLike) else None
    true = None if truth is None else read_truth(truth, camera)
    evaluation = evaluate(true, results, library, **judging) if true else None
    listed = evaluation.results if evaluation else list(each_result(results))
    if not listed:
        raise InputError(f"{source or 'results'}: holds no scenes")

    rows = gallery.scene_rows(listed, evaluation)
    chosen = gallery.worth_seeing(rows, pictures)
    shown = [listed[scene] for scene in chosen]
    cameras = [true.cameras[scene] if true and not true.is_bop else camera for scene in chosen]
    wanted = list(zip(gallery.entries(shown, source, scenes), shown, cameras, strict=True))
    drawn, lacking = gallery.pictures(library, wanted, reading, progress)
    notes = (*(evaluation.notes if evaluation else ()), *lacking)
    page = _template().render(
        title=source.name if source else "Results",
        library=library and (library.path.name if library.path else f"{len(library)} models"),
        truth=true and true.path and true.path.name,
        notes=notes,
        data=_data(listed, rows, {scene: each for scene, each in zip(chosen, drawn, strict=True) if each}),
        **_overview(listed, rows, evaluation),
    )
    with Blame(path):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(page.encode(errors="replace"))
    return notes


def _check_target(path: Path) -> None:
    with Blame(path):
        if path.is_file() or path.is_dir():
            with path.open("rb") as file:
                if file.read(len(_SIGNATURE)) not in (_SIGNATURE, b""):
                    raise InputError("is not a recog report, and will not be replaced by one")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("recog.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["shown"] = lambda value, form: "\N{EN DASH}" if value is None else format(value, form)
    environment.globals.update(WIDTH=charts.WIDTH, HEIGHT=charts.HEIGHT)
    return environment.get_template("report.html")


def _data(results: Sequence[Result], rows: Sequence[Sequence[gallery.Row]], drawn: dict[int, str]) -> dict[str, Any]:
    """What the gallery's script reads. Outcomes and models are numbered, to keep a large page small."""
    models = sorted({name for scene in rows for row in scene for name in (row.truth, row.found) if name})
    number: dict[str | None, int] = {None: -1} | {name: place for place, name in enumerate(models)}
    outcome = {name: place for place, name in enumerate(gallery.OUTCOMES)}
    return {
        "outcomes": gallery.OUTCOMES,
        "failures": len(gallery.FAILURES),
        "models": models,
        "names": [result.scene for result in results],
        "rows": [[(outcome[r.outcome], number[r.truth], number[r.found], *r[3:]) for r in scene] for scene in rows],
        "remarks": {scene: remark for scene, result in enumerate(results) if (remark := _remark(result))},
        "pictures": drawn,
    }


def _remark(result: Result) -> str | None:
    if result.error or result.detections or not result.rejected:
        return result.error or result.reason
    miss = result.rejected[0]
    return f"Closest miss: {miss.detection.model}, {miss.detection.score:.2f}; {miss.reason}"


def _overview(
    results: Sequence[Result], rows: Sequence[Sequence[gallery.Row]], evaluation: Evaluation | None
) -> dict[str, Any]:
    """What the page shows above the gallery."""
    counts = Counter(row.outcome for scene in rows for row in scene)
    seconds = [result.seconds for result in results if result.seconds is not None]
    scores: dict[str, list[float]] = defaultdict(list)
    right: list[float] = []
    wrong: list[float] = []
    for row in (row for scene in rows for row in scene):
        if row.found and row.score is not None:
            scores[row.found].append(row.score)
            (wrong if evaluation and row.found != row.truth else right).append(row.score)
    histogram = charts.score_chart({"right name": right, "wrong name": wrong} if evaluation else {"all": right})
    curves = charts.curve_charts(evaluation) if evaluation else []
    return {
        "scenes": len(results),
        "recognised": sum(bool(result.detections) for result in results),
        "milliseconds": 1000 * statistics.median(seconds) if seconds else None,
        "outcomes": [
            (name, counts[name])
            for name in (*gallery.OUTCOMES[len(gallery.FAILURES) :], *gallery.FAILURES[::-1])
            if counts[name]
        ],
        "found": {name: (len(each), statistics.median(each), min(each)) for name, each in sorted(scores.items())},
        "evaluation": evaluation,
        "charts": [*curves[:1], histogram, *curves[1:]],
        "confusion": evaluation and charts.confusion_table(evaluation),
    }
