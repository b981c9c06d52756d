"""The way from a scene to its result: each representation's loop, then the scorer, then selection."""

import copy
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from time import perf_counter
from typing import Any

import attrs

from recog.core.loop import Loop, Outcome
from recog.core.selection import Selector
from recog.errors import InputError, PluginError, RecogError
from recog.io import Reading, SceneLike, as_scene
from recog.io.cameras import CameraLike
from recog.io.reading import AUTOMATIC
from recog.library.library import EstimatorChoice, Library, chosen_estimators
from recog.options import Options
from recog.pictures.polarity import resolve_polarity
from recog.protocols import Estimator, Representation, Scorer
from recog.registry import Registry, rescore
from recog.registry.calls import one_line
from recog.results import Detection, Result
from recog.scene import Scene

DEFAULT_SCORER = "logistic"

_log = logging.getLogger("recog")


class Recognizer:
    """Finds a library's models in scenes. Threads may share one.

    Args:
        estimators: Names such as "pps" or "pps:alpha=0.5", or instances. They replace the default estimators of
            the representations that they serve.
        scorer: The name, with any options, or the instance that weighs the fits.
        reading: Overrules what is worked out from a picture.
        options: The fields of `Options`.
    """

    def __init__(
        self,
        library: Library,
        estimators: EstimatorChoice = None,
        *,
        scorer: str | Scorer = DEFAULT_SCORER,
        reading: Reading = AUTOMATIC,
        **options: Any,
    ) -> None:
        if not isinstance(library, Library):
            raise InputError(f"a Recognizer needs a Library, not a {type(library).__name__}; see Library.open")
        self.library = copy.copy(library)
        self.reading = reading
        self.options = Options(**options)
        if self.options.models is not None:
            library.require(self.options.models)
        if reading.label is not None:
            library.require([reading.label])
        self.representations, self.estimators = _working_plugins(library, chosen_estimators(estimators))
        self.scorer = Registry.discover().scorer(scorer)
        self._connect()

    def find(self, scene: SceneLike, camera: CameraLike = None) -> list[Detection]:
        """The objects in a scene, best first. A scene is a path, an array, a Pillow image, points or a `Scene`.

        Raises InputError for a scene that cannot be used, and PluginError where any plugin fails on it.
        """
        return _detections(self.result(scene, camera))

    def refine(
        self, scene: SceneLike, initial: Detection | Iterable[Detection], camera: CameraLike = None
    ) -> list[Detection]:
        """As `find`, but it only refines and scores the `initial` poses. One that the scene does not bear out is gone.

        A start needs only a model and a pose: `Detection("bracket", pose=pose)`.
        """
        starts = tuple(initial) if isinstance(initial, Iterable) else (initial,)
        if not all(isinstance(start, Detection) for start in starts):
            raise InputError("initial poses are given as Detection(model, pose=pose)")
        return _detections(self.settle(attrs.evolve(as_scene(scene, camera, self.reading), initial=starts))[1])

    def result(self, scene: SceneLike, camera: CameraLike = None) -> Result:
        """As `find`, with the explanation. Where a plugin fails, `error` names it beside what the others found."""
        return self.settle(as_scene(scene, camera, self.reading))[1]

    def settle(self, scene: Scene) -> tuple[Scene, Result]:
        """As `result`, for a scene that `recog.io` has read, beside that scene as it proved to be."""
        started = perf_counter()
        scene, result = resolve_polarity(scene, self._result)
        return scene, attrs.evolve(result, seconds=perf_counter() - started)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._connect()

    def _connect(self) -> None:
        self._loops = [self._loop(representation) for representation in self.representations]
        self._selector = Selector(self.options)

    def _result(self, scene: Scene) -> Result:
        outcome = self._verified(scene)
        try:
            rescore(self.scorer, outcome.fits, scene)
        except PluginError as fault:
            outcome = Outcome(faults=[*outcome.faults, str(fault)])
        detections, rejected = self._selector.select(outcome.fits, scene)
        trials = tuple(sorted(rejected + outcome.rejected, key=lambda trial: -trial.detection.score))
        error = "; ".join(dict.fromkeys(outcome.faults)) or None
        return Result(
            scene.name, tuple(detections), error, trials, tuple(outcome.steps), scene.image_id, scene.scene_id
        )

    def _verified(self, scene: Scene) -> Outcome:
        outcome = Outcome()
        for loop in self._loops:
            try:
                if scene.initial is None:
                    loop.search(scene, outcome)
                for start in scene.initial or ():
                    self.library.require([start.model])
                    if start.model in loop.numbers:
                        loop.refine(scene, start, outcome)
            except PluginError as fault:
                outcome.faults.append(str(fault))
            except InputError as error:
                raise InputError(f"{scene.name}: {error}" if scene.name else str(error)) from None
            except (RecogError, MemoryError):
                raise
            except Exception as error:
                outcome.faults.append(_blame(loop.representation, error))
        return outcome

    def _loop(self, representation: Representation) -> Loop:
        name, shelf = representation.name, self.library.shelves[representation.name]
        serving = _by_name([each for each in self.estimators if each.serves == name])
        try:
            return Loop(name, shelf, representation.matcher(shelf, self.options), serving, self.options)
        except RecogError:
            raise
        except Exception as error:
            raise PluginError(_blame(name, error)) from error


def _detections(result: Result) -> list[Detection]:
    if result.error:
        raise PluginError(result.error)
    return list(result.detections)


def _blame(representation: str, error: Exception) -> str:
    _log.debug("representation %r failed", representation, exc_info=error)
    return f"representation {representation!r} failed: {one_line(error)}"


def _working_plugins(
    library: Library, chosen: Sequence[Estimator[Any]]
) -> tuple[tuple[Representation, ...], tuple[Estimator[Any], ...]]:
    """The library's representations, and estimators for them. What is broken is reported, and the rest go on."""
    library.require_served(chosen)
    registry = Registry.discover()
    representations, estimators, problems = [], list(chosen), []
    for name in library.shelves:
        try:
            representation = registry.representation(name)
        except PluginError as problem:
            problems.append(f"the library's {name!r} models cannot be found: {problem}")
            continue
        for default in () if any(each.serves == name for each in chosen) else representation.default_estimators:
            try:
                estimators.append(registry.estimator(default))
            except PluginError as problem:
                problems.append(f"a default estimator of {name!r} models is missing: {problem}")
        if any(each.serves == name for each in estimators):
            representations.append(representation)
    if not representations:
        raise PluginError("; ".join(problems) or "the library has no model that an estimator serves")
    for line in problems:
        _log.warning(line)
    return tuple(representations), tuple(estimators)


def _by_name(estimators: Sequence[Estimator[Any]]) -> dict[str, Estimator[Any]]:
    """Namesakes, as with two settings of one estimator, are told apart as "pps" and "pps#2"."""
    named, seen = {}, Counter[str]()
    for each in estimators:
        seen[each.name] += 1
        named[each.name if seen[each.name] == 1 else f"{each.name}#{seen[each.name]}"] = each
    return named
