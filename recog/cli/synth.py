"""`recog synth`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Option

from recog.cli.console import counted, progress, say
from recog.cli.libraries import Models


def synth(
    models: Models,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Gets scenes/ and truth.jsonl.")],
    count: Annotated[int, Option(metavar="N", min=1, help="Scenes, of each model in turn.")] = 100,
    seed: Annotated[int, Option(metavar="N", min=0, help="The same seed gives the same scenes.")] = 0,
    photographs: Annotated[
        bool, Option("--photographs", help="Photographs of meshes, with their masks in masks/.")
    ] = False,
    noise: Annotated[
        float, Option(metavar="PIXELS", help="Standard deviation of outlines and points; in photographs, grey levels.")
    ] = 0,
    occlusion: Annotated[float, Option(metavar="SHARE", help="How much of each object is hidden, such as 0.2.")] = 0,
    clutter: Annotated[int, Option(metavar="N", help="Stray blobs, points or objects in each scene.")] = 0,
    strangers: Annotated[float, Option(metavar="SHARE", help="Scenes that show an unknown object instead.")] = 0,
    camera: Annotated[Path | None, Option(metavar="FILE", help="A calibration, for perspective views.")] = None,
    size: Annotated[
        tuple[int, int] | None, Option(metavar="WIDTH HEIGHT", help="Default: the camera's, or 640 480.")
    ] = None,
    elevation: Annotated[
        tuple[float, float], Option(metavar="LOW HIGH", help="The camera's elevation, in degrees.")
    ] = (-90, 90),
    roll: Annotated[float, Option(metavar="DEGREES", help="The largest turn of the picture, either way.")] = 180,
    extent: Annotated[
        tuple[float, float], Option(metavar="LOW HIGH", help="The object's size over the picture's shorter side.")
    ] = (0.4, 0.8),
) -> None:
    """Make scenes of your models, with their truth.

    Running it again replaces the files that it wrote before, and no others.
    """
    from recog.io import read_camera
    from recog.synth import Conditions, Sample, synthesize, write_samples
    from recog.synth.folders import regenerated

    conditions = Conditions(
        size=size,
        camera=read_camera(camera) if camera else None,
        elevation=elevation,
        roll=roll,
        extent=extent,
        noise=noise,
        occlusion=occlusion,
        clutter=clutter,
        strangers=strangers,
        photograph=photographs,
    )
    samples = synthesize(models, count, seed, conditions)

    def watched() -> Iterator[Sample]:
        for done, sample in enumerate(samples, 1):
            yield sample
            advance(done, count)

    with regenerated(output, "synth") as folder, progress("Drawing") as advance:
        write_samples(watched(), folder)
    say(f"{output / 'scenes'}: {counted(count, 'scene')}; their truth is in {output / 'truth.jsonl'}")
