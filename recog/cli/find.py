"""`recog find`: its options. `searching.py` does the work."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

import recog
from recog.cli.console import report_broken_plugins
from recog.cli.libraries import LibraryPath, ScorerChoice
from recog.options import DEFAULT_SCORER, EVEN_ODDS, Axis

Range = tuple[float, float] | None


def find(
    library: LibraryPath,
    scenes: Annotated[
        list[str],
        Argument(metavar="SCENE", help="Pictures, CSV point lists, folders, COCO or labelme files, or BOP folders."),
    ],
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the results here.")] = None,
    form: Annotated[
        Literal["table", "jsonl", "csv", "bop"] | None,
        Option(
            "--format",
            metavar="FORMAT",
            help="table, jsonl, csv or bop. Default: table on a terminal, csv for a FILE.csv, otherwise jsonl.",
        ),
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace earlier results in FILE.")] = False,
    resume: Annotated[bool, Option("--resume", help="Finish the interrupted search in FILE.")] = False,
    overlay: Annotated[Path | None, Option(metavar="DIR", help="Draw each result over its scene, into DIR.")] = None,
    explain: Annotated[bool, Option("--explain", help="Say what was tried, and why it was turned down.")] = False,
    camera: Annotated[Path | None, Option(metavar="FILE", help="A calibration, for perspective poses.")] = None,
    exif: Annotated[
        bool, Option(help="Without --camera, a photograph's EXIF focal length serves for meshes. --no-exif ignores it.")
    ] = True,
    estimators: Annotated[
        list[str] | None,
        Option("--estimator", metavar="NAME[:OPTION=VALUE,...]", help="Use this, not the default. May be repeated."),
    ] = None,
    scorer: ScorerChoice = DEFAULT_SCORER,
    min_score: Annotated[
        float, Option(metavar="S", help="The least score reported; 0 always gives the best guess.")
    ] = EVEN_ODDS,
    refine: Annotated[bool, Option(help="--no-refine shows the estimators' own poses.")] = True,
    models: Annotated[
        list[str] | None,
        Option("--model", "--models", metavar="NAME[,NAME...]", help="Only these may be present. May be repeated."),
    ] = None,
    elevation: Annotated[Range, Option(metavar="LOW HIGH", help="The camera's elevation, in degrees.")] = None,
    up: Annotated[
        Axis | None,
        Option(
            metavar="AXIS", help="The model's axis for --elevation: x, y, z, -x, -y or -z. Default: y for glTF, or z."
        ),
    ] = None,
    distance: Annotated[
        Range, Option(metavar="NEAR FAR", help="The distance to the model's centre, in the model's unit.")
    ] = None,
    scale: Annotated[
        float | None, Option(metavar="S", help="Pixels for each unit of the model, as under a telecentric lens.")
    ] = None,
    max_instances: Annotated[int | None, Option(metavar="N", help="The most detections in a scene.")] = None,
    region: Annotated[
        tuple[float, float, float, float] | None,
        Option(metavar="X Y W H", help="Only objects whose centre is drawn in this box are wanted."),
    ] = None,
    resting: Annotated[
        bool, Option("--resting", help="Meshes rest in a stable pose on the z = 0 plane of the camera file's world.")
    ] = False,
    targets: Annotated[
        Path | None,
        Option(metavar="FILE", help="BOP's targets list: only its images, and the best guesses for its objects."),
    ] = None,
    initial: Annotated[
        Path | None, Option(metavar="FILE", help="Results whose poses are refined, in place of a search.")
    ] = None,
    kind: Annotated[
        Literal["auto", "mask", "labels", "photograph"],
        Option(metavar="TYPE", help="What the pictures are: auto, mask, labels or photograph."),
    ] = "auto",
    foreground: Annotated[
        str, Option(metavar="WHICH", help="A mask's object pixels: auto, light, dark or one stored value.")
    ] = "auto",
    label: Annotated[
        str | None, Option(metavar="NAME", help="The model that every object in a picture is known to be.")
    ] = None,
    detections: Annotated[
        Path | None,
        Option(metavar="FILE", help="Masks or boxes: a BOP or COCO detection file, or a folder of YOLO's text files."),
    ] = None,
    categories: Annotated[
        bool, Option("--categories", help="An annotation's or detection's category names its model.")
    ] = False,
    masks: Annotated[
        Path | None, Option(metavar="DIR", help="A mask or label image for each photograph, of the same stem.")
    ] = None,
    rough_masks: Annotated[
        bool, Option("--rough-masks", help="A segmenter made the masks, so they may be wrong in places.")
    ] = False,
    jobs: Annotated[
        int | None,
        Option("--jobs", "-j", metavar="N", min=1, help="Processes. Default: one for each core, for a long batch."),
    ] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")] = None,
) -> None:
    """Find a library's models in scenes.

    Exit status: 0 if every scene was read, whatever was found; 1 if some failed and the rest were done; 2 for a wrong
    call, or an unusable library or camera.
    """
    from recog import io
    from recog.cli.searching import Destination, search
    from recog.io.coverage import model_meant

    opened = recog.Library.open(library)
    lens = io.read_camera(camera) if camera else None
    report_broken_plugins()
    wanted = [name for given in models or () for name in ([given] if given in opened else given.split(","))]
    recognizer = recog.Recognizer(
        opened,
        estimators,
        scorer=scorer,
        reading=io.Reading(
            kind=kind,
            foreground=foreground,
            label=label and model_meant(label, opened),
            detections=detections,
            categories=categories,
            masks=masks,
            rough_masks=rough_masks,
            initial=initial,
            targets=targets,
            exif=exif,
        ),
        min_score=min_score,
        refine=refine,
        explain=explain,
        models=models and [model_meant(name, opened) for name in wanted],
        elevation=elevation,
        up=up,
        distance=distance,
        scale=scale,
        max_instances=max_instances,
        region=region,
        resting=resting,
    )
    destination = Destination(None if output == Path("-") else output, form, overlay, force, resume)
    other_inputs = [path for path in (library, camera, detections, masks, targets, initial) if path]
    if search(recognizer, scenes, lens, destination, other_inputs, jobs, scheduler).errors:
        raise Exit(1)
