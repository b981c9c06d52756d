"""From the truth and the results of a run to its evaluation."""

import filecmp
import math
import os
from collections.abc import Iterable, Sequence
from operator import attrgetter
from pathlib import Path

import attrs

from recog.errors import InputError
from recog.evaluation.figures import Evaluation
from recog.evaluation.judging import Judge, Pair
from recog.evaluation.pairing import pair_scenes
from recog.evaluation.pose_errors import Shape
from recog.evaluation.symmetry import Symmetry
from recog.evaluation.symmetry_search import symmetries
from recog.evaluation.truth import ResultsLike, Truth, each_result, locate, only_targets, read_models_info, read_truth
from recog.geometry.camera import Camera
from recog.geometry.mesh import Mesh
from recog.io import read_model
from recog.io.files import PathLike
from recog.library import Library
from recog.results import Result
from recog.silhouettes import mesh_of


def evaluate(
    truth: ResultsLike | Truth,
    results: ResultsLike,
    library: Library | None = None,
    *,
    camera: Camera | None = None,
    models_info: PathLike | None = None,
    targets: PathLike | None = None,
    min_score: float = 0,
    max_angle: float = 5,
) -> Evaluation:
    """Judges results. Either they or the truth may be a JSON Lines file or `Result`s; the truth may be a BOP folder
    too, and the results BOP's CSV.

    Args:
        library: Gives the meshes, for symmetry, position, MSSD and MSPD.
        camera: For MSPD, where the truth has translations but no camera of its own.
        models_info: BOP's file of symmetries and diameters. A BOP folder brings its own. The PLY files beside it
            give the vertices, as in BOP's toolkit.
        targets: BOP's targets list. Only its images and objects count, whether or not the library has them.
        min_score: Detections that score less are ignored.
        max_angle: The largest error, in degrees, of a correct rotation.
    """
    if not (0 <= min_score <= 1 and 0 < max_angle <= 180):
        raise InputError(f"min_score must lie within 0 to 1 and max_angle 0 to 180, not {min_score} and {max_angle}")
    truth = read_truth(truth, camera)
    truth, lacking = only_targets(truth, targets) if targets else (truth, 0)
    paired, left_over = pair_scenes(truth.scenes, each_result(results))
    answers = list(map(_answer, truth.scenes, paired))
    least = min_score or -math.inf  # other methods' scores in BOP's CSV may be negative
    found = [
        sorted((each for each in result.detections if each.score >= least), key=attrgetter("score"), reverse=True)
        for result in answers
    ]
    names = {true.model for scene in truth.scenes for true in scene.detections}
    unknown = names - set(library.names) if library and not targets else set()
    objects = [[true for true in scene.detections if true.model not in unknown] for scene in truth.scenes]
    judge = Judge(truth, _shapes(names - unknown, library, models_info or truth.models_info), max_angle)
    judge.measure(
        Pair(scene, true, each)
        for scene, there in enumerate(objects)
        for true in there
        for each in found[scene]
        if each.model == true.model
    )
    verdicts = judge.reconsidered([v for n, there in enumerate(objects) for v in judge.verdicts(n, there, found[n])])
    shapeless = any(true.pose and judge.shapes[true.model].vertices is None for there in objects for true in there)
    notes = {
        f"Scenes that have no result, and count as empty: {paired.count(None):,}.": None in paired,
        f"Results for scenes that are not in the truth, left out: {left_over:,}.": left_over,
        f"Images of the targets list that are not in the truth, left out: {lacking:,}.": lacking,
        f"Not in the library, so counted as unknown objects: {', '.join(sorted(unknown))}.": unknown,
        "Without the library, symmetries and positions are not known: give --library.": shapeless and not library,
        "Only one of the truth and the results was made with a camera: give find the same.": judge.cameras_differ,
        "The results are for other files than the truth's, of the same names.": _are_other_files(truth, paired),
        "The truth names estimators, as results do: the truth comes first.": _by_estimators(truth.scenes)
        and not _by_estimators(answers),
    }
    told = tuple(note for note, applies in notes.items() if applies)
    return Evaluation(answers, verdicts, judge.bop_recalls(objects, found), max_angle, told)


def _answer(true: Result, found: Result | None) -> Result:
    """An empty result where there is none, and one with the scene's name where it has only ids."""
    if found is None:
        return attrs.evolve(true, detections=())
    return found if found.scene else attrs.evolve(found, scene=true.scene)


def _are_other_files(truth: Truth, paired: Sequence[Result | None]) -> bool:
    """Whether the first pair are different files. Every generated folder has the same names, so a slip would pair."""
    true, result = next((true, result) for true, result in zip(truth.scenes, paired, strict=True) if result)
    files = locate(true.scene, truth.path), Path(result.scene)
    return truth.path is not None and all(map(os.path.isfile, files)) and not filecmp.cmp(*files, shallow=False)


def _by_estimators(scenes: Sequence[Result]) -> bool:
    return any(each.estimator for scene in scenes for each in scene.detections)


def _shapes(names: Iterable[str], library: Library | None, models_info: PathLike | None) -> dict[str, Shape]:
    given, shapes = read_models_info(models_info) if models_info else {}, {}
    for name in names:
        symmetry, diameter = given.get(name, (None, None))
        mesh = _mesh_beside(models_info, name) if models_info and name in given else None
        if mesh is None and library and name in library and library[name].representation == "silhouettes":
            mesh = mesh_of(library[name])
        if mesh is not None:
            shapes[name] = Shape.of(mesh.vertices, symmetry or symmetries(mesh), diameter)
        else:
            shapes[name] = Shape(symmetry or Symmetry())
    return shapes


def _mesh_beside(models_info: PathLike, name: str) -> Mesh | None:
    path = Path(models_info).parent / f"{name}.ply"
    source = read_model(path) if path.is_file() else None
    return source if isinstance(source, Mesh) else None
