"""`recog evaluate` and `recog compare`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import recog
from recog.cli.console import printable, progress, report_broken_plugins, say
from recog.cli.libraries import LibraryPath, ScorerChoice
from recog.options import DEFAULT_SCORER, EVEN_ODDS

TruthPath = Annotated[Path, Argument(metavar="TRUTH", help="A truth file, or a BOP scene or split folder.")]
ResultsPath = Annotated[Path, Argument(metavar="RESULTS", help="JSON Lines from `recog find`, or BOP's CSV.")]
Meshes = Annotated[
    Path | None, Option("--library", metavar="LIBRARY", help="Gives the meshes, and with them their symmetries.")
]
Lens = Annotated[
    Path | None, Option("--camera", metavar="FILE", help="Default: camera.json beside the truth, or BOP's cameras.")
]
ModelsInfo = Annotated[
    Path | None, Option("--models-info", metavar="FILE", help="Symmetries and diameters, in BOP's form.")
]
Targets = Annotated[
    Path | None, Option("--targets", metavar="FILE", help="BOP's targets list: only its images and objects count.")
]
MaxAngle = Annotated[float, Option("--max-angle", metavar="DEGREES", help="The largest error of a correct rotation.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]

# For each figure: its heading, its form and its meaning.
_FIGURES = {
    "objects": ("objects", "{:,}", "that should be found"),
    "accuracy": ("accuracy", "{:.1%}", "of them named right"),
    "posed": ("posed", "{:.1%}", "named right and posed right"),
    "precision": ("precision", "{:.1%}", "of detections named right"),
    "median_degrees": ("degrees", "{:.2f}", "median error of rotation"),
    "median_point_error": ("points", "{:.2%}", "median error of points, over their diagonal"),
    "mssd_recall": ("MSSD", "{:.1%}", "BOP's average recall"),
    "mspd_recall": ("MSPD", "{:.1%}", "BOP's average recall"),
    "translation_sigmas": ("t sigmas", "{:.2f}", "median error of translation, by its covariance; 1.54 is exact"),
    "translation_inside95": ("t inside", "{:.1%}", "of translations within their 95 % ellipsoid"),
    "rotation_sigmas": ("R sigmas", "{:.2f}", "median error of rotation, by its covariance"),
    "rotation_inside95": ("R inside", "{:.1%}", "of rotations within their 95 % ellipsoid"),
    "median_seconds": ("seconds", "{:.4f}", "median for a scene"),
}
_MOST_ROWS = 20


def evaluate(
    truth: TruthPath,
    results: ResultsPath,
    library: Meshes = None,
    as_json: AsJson = False,
    camera: Lens = None,
    models_info: ModelsInfo = None,
    targets: Targets = None,
    min_score: Annotated[float, Option(metavar="S", help="Ignore detections that score less.")] = 0,
    max_angle: MaxAngle = 5,
) -> None:
    """Measure results against the truth."""
    from recog import evaluation, io

    with progress("Measuring"):
        judged = evaluation.evaluate(
            truth,
            results,
            recog.Library.open(library) if library else None,
            camera=io.read_camera(camera) if camera else None,
            models_info=models_info,
            targets=targets,
            min_score=min_score,
            max_angle=max_angle,
        )
    for note in judged.notes:
        say(f"recog: {note}")
    if as_json:
        print(json.dumps(judged.as_dict()))
        return
    summary = judged.summary
    given = [(*words, summary[name]) for name, words in _FIGURES.items() if summary[name] is not None]
    scenes = ("scenes", f"{summary['scenes']:,}", f"{summary['errors']:,} with an error" * bool(summary["errors"]))
    print_rows([scenes, *((heading, form.format(value), meaning) for heading, form, meaning, value in given)], "<><")
    print("\n" + ", ".join(f"{count:,} {outcome}" for outcome, count in judged.outcomes.items() if count), end="\n\n")
    weakest = sorted(judged.models.items(), key=lambda model: (model[1]["accuracy"], model[1]["posed"] or 0))
    _print_figures("model" if len(weakest) <= _MOST_ROWS else "weakest model", dict(weakest[:_MOST_ROWS]))
    mistakes = [(pair, count) for pair, count in judged.confusion.most_common() if pair[0] != pair[1]][:_MOST_ROWS]
    if mistakes:
        print()
        rows = [(true or "(nothing)", found or "(nothing)", f"{count:,}") for (true, found), count in mistakes]
        print_rows([("truth", "taken for", "times"), *rows], "<<>")


def compare(
    library: LibraryPath,
    truth: TruthPath,
    scenes: Annotated[list[str] | None, Argument(metavar="[SCENE]", help="Default: those of the truth.")] = None,
    estimators: Annotated[
        list[str] | None,
        Option("--estimator", metavar="NAME[:OPTION=VALUE,...]", help="May be repeated. Default: all that apply."),
    ] = None,
    scorer: ScorerChoice = DEFAULT_SCORER,
    refine: Annotated[bool, Option(help="--no-refine judges the estimators' own poses.")] = True,
    min_score: Annotated[float, Option(metavar="S", help="The least score reported.")] = EVEN_ODDS,
    camera: Lens = None,
    as_json: AsJson = False,
) -> None:
    """Compare estimators on the same scenes, for accuracy and time."""
    from recog import evaluation, io

    opened, lens = recog.Library.open(library), io.read_camera(camera) if camera else None
    report_broken_plugins()
    with progress("Comparing") as advance:
        compared = evaluation.compare(
            opened,
            truth,
            scenes or None,
            estimators,
            camera=lens,
            progress=advance,
            scorer=scorer,
            refine=refine,
            min_score=min_score,
        )
    for note in dict.fromkeys(note for judged in compared.values() for note in judged.notes):
        say(f"recog: {note}")
    for label, judged in compared.items():
        if errors := [result.error for result in judged.results if result.error]:
            say(f"recog: {label}: scenes with an error: {len(errors):,}, such as {errors[0]}")
    if as_json:
        print(json.dumps({label: judged.as_dict() for label, judged in compared.items()}))
    else:
        _print_figures("estimator", {label: judged.summary for label, judged in compared.items()})


def _print_figures(kind: str, table: Mapping[str, Mapping[str, Any]]) -> None:
    names = [name for name in _FIGURES if any(row.get(name) is not None for row in table.values())]
    rows = [
        [label, *("-" if row[name] is None else _FIGURES[name][1].format(row[name]) for name in names)]
        for label, row in table.items()
    ]
    print_rows([[kind, *(_FIGURES[name][0] for name in names)], *rows], "<" + ">" * len(names))


def print_rows(rows: Iterable[Sequence[str]], alignments: str) -> None:
    """Columns, each aligned as its "<" or ">" says. No cell is ever cut short."""
    cells = [list(map(printable, row)) for row in rows]
    forms = [
        f"{side}{max(map(len, column))}" for side, column in zip(alignments, zip(*cells, strict=True), strict=True)
    ]
    for row in cells:
        print("  ".join(map(format, row, forms)).rstrip())
