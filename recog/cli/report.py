"""`recog report`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import recog
from recog.cli.console import progress, say
from recog.cli.evaluate import Lens, MaxAngle, Meshes, ModelsInfo, ResultsPath


def report(
    results: ResultsPath,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.html", help="Replaces only an earlier report.")],
    library: Meshes = None,
    truth: Annotated[
        Path | None, Option("--truth", metavar="TRUTH", help="A truth file or BOP folder, for accuracy and its plots.")
    ] = None,
    pictures: Annotated[int, Option(metavar="N", min=0, help="The most overlays to draw, failures first.")] = 300,
    camera: Lens = None,
    models_info: ModelsInfo = None,
    max_angle: MaxAngle = 5,
    scenes: Annotated[
        list[Path] | None,
        Option("--scenes", metavar="PATH", help="The COCO file that was searched, or a folder that has moved."),
    ] = None,
    kind: Annotated[Literal["auto", "mask", "labels", "photograph"], Option(help="As given to find.")] = "auto",
    foreground: Annotated[str, Option(metavar="WHICH", help="As given to find.")] = "auto",
    detections: Annotated[Path | None, Option(metavar="FILE", help="As given to find.")] = None,
    masks: Annotated[Path | None, Option(metavar="DIR", help="As given to find.")] = None,
) -> None:
    """Write one HTML file with figures, plots and overlays."""
    from recog import io
    from recog.report import save_report

    with progress("Drawing") as advance:
        notes = save_report(
            results,
            output,
            recog.Library.open(library) if library else None,
            truth,
            camera=io.read_camera(camera) if camera else None,
            scenes=scenes or (),
            reading=io.Reading(kind=kind, foreground=foreground, detections=detections, masks=masks),
            pictures=pictures,
            progress=advance,
            models_info=models_info,
            max_angle=max_angle,
        )
    for note in notes:
        say(f"recog: {note}")
    say(f"{output}: written; open it in a browser")
