"""Estimators side by side, on the same scenes."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from recog.errors import InputError, PluginError
from recog.evaluation.assessment import evaluate
from recog.evaluation.figures import Evaluation
from recog.evaluation.truth import ResultsLike, Truth, locate, read_truth
from recog.geometry.camera import Camera
from recog.io import SceneLike, as_scene, scene_entries
from recog.library import Library
from recog.library.building import Progress
from recog.library.library import EstimatorChoice, listed_estimators
from recog.protocols import Estimator
from recog.recognizer import Recognizer
from recog.registry import Registry
from recog.results import Result
from recog.scene import Scene


def compare(
    library: Library,
    truth: ResultsLike,
    scenes: Iterable[SceneLike] | None = None,
    estimators: EstimatorChoice = None,
    *,
    camera: Camera | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> dict[str, Evaluation]:
    """Each estimator's evaluation when it works alone. Times leave out reading, learning and compiling.

    Args:
        scenes: Paths, folders, arrays or `Scene`s; by default, the files that the truth names.
        estimators: Names such as "pps:alpha=0.5", or instances; by default, all that serve the library.
        options: `scorer`, and the fields of `Options`. With `refine=False`, the estimators' own poses are judged.
    """
    true = read_truth(truth, camera)
    recognizers = {label: _ready(library, each, options) for label, each in _labelled(library, estimators).items()}
    results: dict[str, list[Result]] = {label: [] for label in recognizers}
    for done, (name, load) in enumerate(_loaders(true, scenes), 1):
        try:
            scene = load()
            for _ in range(2 if done == 1 else 1):  # the first search compiles
                answers = [each.result(scene) for each in recognizers.values()]  # in turn: a busy moment slows all
        except InputError as error:
            answers = [Result(name, error=str(error))] * len(recognizers)
        for found, answer in zip(results.values(), answers, strict=True):
            found.append(answer)
        if progress:
            progress(done, max(done, len(true.scenes)))
    return {label: evaluate(true, found, library) for label, found in results.items()}


def _labelled(library: Library, choice: EstimatorChoice) -> Mapping[str, Estimator[Any]]:
    registry = Registry.discover()
    serving = [name for name, each in registry.estimators.items() if each.serves in library.shelves]
    chosen: dict[str, Estimator[Any]] = {}
    for each in listed_estimators(choice) or serving:
        estimator = registry.estimator(each)
        label = each if isinstance(each, str) else estimator.name
        chosen[f"{label}#{len(chosen) + 1}" if label in chosen else label] = estimator
    return chosen


def _ready(library: Library, estimator: Estimator[Any], options: Mapping[str, Any]) -> Recognizer:
    """A recogniser whose estimator has learned every model. One that cannot is named in its scenes' errors."""
    library.require_served([estimator])
    shelf, alone = library.shelves[estimator.serves], copy.copy(library)
    # Another representation of the same models would find them with its own default estimators.
    alone.shelves = {
        name: each for name, each in library.shelves.items() if each is shelf or set(each.names).isdisjoint(shelf.names)
    }
    recognizer = Recognizer(alone, estimator, **options)
    with suppress(PluginError):
        for model in range(len(shelf)):
            shelf.learned(estimator, model)
    return recognizer


def _loaders(truth: Truth, scenes: Iterable[SceneLike] | None) -> Iterator[tuple[str, Callable[[], Scene]]]:
    camera = None if truth.is_bop else truth.cameras[0]
    if scenes is None:
        named = dict.fromkeys(scene.scene for scene in truth.scenes)
        scenes = [truth.path] if truth.path and truth.is_bop else [locate(name, truth.path) for name in named]
    for scene in [scenes] if isinstance(scenes, str | os.PathLike) else scenes:
        if isinstance(scene, str | os.PathLike):
            yield from ((entry.name, partial(entry.load, camera)) for entry in scene_entries([scene]))
        else:
            yield scene.name if isinstance(scene, Scene) else "", partial(as_scene, scene, camera)
