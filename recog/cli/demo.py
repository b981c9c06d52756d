"""`recog demo`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import recog
from recog.cli.console import printable, progress
from recog.cli.evaluate import print_rows

if TYPE_CHECKING:
    from recog.evaluation import Evaluation
    from recog.synth import Sample

_SEED, _PHOTOGRAPH_SEED = 0, 12
_PICTURED = (0, 7, 2, 9, 4, 11, 12)  # each model once, whole and partly hidden in turn, and the stranger


def demo(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Where to write.")] = Path("recog-demo"),
) -> None:
    """Build, recognise and draw, from nothing.

    Generates six objects, a cluttered photograph of them, and masks. Running it again replaces the files that it wrote
    before, and no others.
    """
    import attrs
    import trimesh
    from PIL import Image

    from recog.evaluation import evaluate
    from recog.io import result_line
    from recog.report.poster import poster
    from recog.synth import demo_meshes, write_samples
    from recog.synth.bench import bench
    from recog.synth.folders import regenerated

    meshes = demo_meshes()
    with regenerated(output, "demo") as folder:
        (folder / "models").mkdir()
        for mesh in meshes:
            trimesh.Trimesh(mesh.vertices, mesh.faces).export(folder / "models" / f"{mesh.name}.stl")
        with progress("Building") as advance:
            library = recog.Library.build(folder / "models", progress=advance)
        library.save(folder / "demo.recog")
        with progress("Drawing"):
            samples = [bench(meshes, "photograph.png", _PHOTOGRAPH_SEED), *_samples(meshes)]
            Image.fromarray(samples[0].data).save(folder / samples[0].truth.scene)
            write_samples(samples[1:], folder)

        # Knowing that the camera is above tells a mirror-symmetric object's pose from its twin, seen from below.
        recognizer, results = recog.Recognizer(library, explain=True, elevation=(0, 90)), list[recog.Result]()
        with progress("Finding") as advance:
            for name in (sample.truth.scene for sample in samples):
                advance(len(results), len(samples))
                results.append(attrs.evolve(recognizer.result(folder / name), scene=str(output / name)))
        for name, part in ("photograph", results[:1]), ("results", results[1:]):
            brief = (attrs.evolve(result, rejected=result.rejected[:1], steps=(), seconds=None) for result in part)
            (folder / f"{name}.jsonl").write_text("".join(f"{result_line(each)}\n" for each in brief), "utf-8")
        photograph, *masks = ((sample.scene, result) for sample, result in zip(samples, results, strict=True))
        poster(library, photograph, [masks[n] for n in _PICTURED]).save(folder / "demo.png")

    _print_table(evaluate([sample.truth for sample in samples], results, library), samples)
    print(printable(f"See {output / 'demo.png'}. The models, pictures, library and results are beside it."))


def _samples(meshes: "list[recog.Mesh]") -> "list[Sample]":
    """Each model with a ragged outline, then each partly hidden, then an object that is none of them."""
    import attrs

    from recog.synth import Conditions, synthesize

    ragged = Conditions(size=(400, 400), elevation=(20, 40), roll=25, extent=(0.75, 0.95), noise=0.4)
    rounds = ragged, attrs.evolve(ragged, occlusion=0.15), attrs.evolve(ragged, strangers=1)
    count = 2 * len(meshes) + 1
    series = [list(synthesize(meshes, count, _SEED, conditions)) for conditions in rounds]
    return [series[number // len(meshes)][number] for number in range(count)]


def _print_table(evaluation: "Evaluation", samples: "list[Sample]") -> None:
    rows = [("scene", "truth", "hidden", "found", "score", "degrees off", "")]
    for number, sample in enumerate(samples):
        verdicts = [verdict for verdict in evaluation.verdicts if verdict.scene == number]
        if not verdicts:
            rows.append((sample.truth.scene, "(unknown)", "", "(nothing)", "", "", "correct"))
        for verdict in verdicts:
            true, found = verdict.truth, verdict.found
            truth = (true.model, f"{1 - (true.visible or 0):.0%}") if true else ("(unknown)", "")
            answer = (found.model, f"{found.score:.2f}") if found else ("(nothing)", "")
            degrees = f"{verdict.rotation:.1f}" if math.isfinite(verdict.rotation) else ""
            rows.append((sample.truth.scene, *truth, *answer, degrees, verdict.outcome))
    print_rows(rows, "<<><>><")
    print(f"\n{sum(row[-1] == 'correct' for row in rows)} of {len(rows) - 1} correct.", end=" ")
