"""The way from a scene to its result: each representation's loop, then the scorer, then selection."""

import copy
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from time import perf_counter
from typing import Any

import attrs

from recog.core.loop import Loop, Outcome
from recog.core.reasons import Reasons, is_unsuited
from recog.core.selection import Selector
from recog.core.world import can_rest, check_plane, check_units
from recog.errors import InputError, PluginError, RecogError
from recog.fits import Fit
from recog.geometry.camera import Camera
from recog.io import MasksLike, Reading, SceneLike, as_scene
from recog.io.cameras import CameraLike
from recog.io.coverage import with_model_names
from recog.io.files import composed
from recog.io.reading import AUTOMATIC
from recog.io.starts import checked_starts
from recog.library.library import EstimatorChoice, Library, chosen_estimators
from recog.options import DEFAULT_SCORER, Options
from recog.pictures.polarity import resolve_polarity
from recog.protocols import Estimator, Representation, Scorer
from recog.registry import Registry, rescore
from recog.registry.calls import one_line
from recog.results import Detection, Result
from recog.scene import Scene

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
            self.options = attrs.evolve(self.options, models=map(composed, self.options.models))
        if reading.label is not None:
            library.require([reading.label])
        self.representations, self.estimators = _working_plugins(library, chosen_estimators(estimators))
        self.scorer = Registry.discover().scorer(scorer)
        self._connect()

    def find(self, scene: SceneLike, camera: CameraLike = None, *, masks: MasksLike | None = None) -> list[Detection]:
        """The objects in a scene, best first. A scene is a path, an array, a Pillow image, points or a `Scene`.

        `masks` go with a photograph, as for `recog.io.as_scene`. Raises InputError for a scene that cannot be used,
        and PluginError where any plugin fails on it.
        """
        return _detections(self.result(scene, camera, masks=masks))

    def refine(
        self,
        scene: SceneLike,
        initial: Detection | Iterable[Detection],
        camera: CameraLike = None,
        *,
        masks: MasksLike | None = None,
    ) -> list[Detection]:
        """As `find`, but it only refines and scores the `initial` poses. One that the scene does not bear out is gone.

        A start needs only a model and a pose: `Detection("bracket", pose=pose)`.
        """
        starts = checked_starts(initial)
        return _detections(self.settle(attrs.evolve(as_scene(scene, camera, self.reading, masks), initial=starts))[1])

    def result(self, scene: SceneLike, camera: CameraLike = None, *, masks: MasksLike | None = None) -> Result:
        """As `find`, with the explanation. Where a plugin fails, `error` names it beside what the others found."""
        return self.settle(as_scene(scene, camera, self.reading, masks))[1]

    def settle(self, scene: Scene) -> tuple[Scene, Result]:
        """As `result`, for a scene that `recog.io` has read, beside that scene as it proved to be."""
        started, outcomes = perf_counter(), dict[Result, Outcome]()

        def search(version: Scene) -> Result:
            outcome = self._scored(self._loops, version)
            outcomes[result := self._selected(version, outcome)] = outcome
            return result

        with self.library.unchanged(), _naming(scene.name):
            scene = with_model_names(scene, self.library)
            self._check(scene)
            assumed = scene.exif_camera if scene.exif_camera and self._takes_exif(scene) else None
            scene, result = resolve_polarity(attrs.evolve(scene, camera=assumed) if assumed else scene, search)
            if not result.detections and not result.error:
                result = self._reasons.explained(result, scene, outcome := outcomes[result])
                if is_unsuited(scene, outcome) and result.reason not in self._warned:
                    self._warned.add(result.reason)
                    _log.warning(f"{scene.name}: {result.reason}" if scene.name else result.reason)
        return scene, attrs.evolve(result, seconds=perf_counter() - started, exif_camera=assumed)

    def check_resting(self, camera: Camera | None) -> None:
        """Raises InputError where parts are said to rest, and no mesh could under this camera."""
        if self.options.resting:
            check_plane(camera)
            check_units(self._diameters, camera)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._connect()

    def _connect(self) -> None:
        with self.library.unchanged():
            self._loops = self._loops_for(self.options)
        self._selector, self._reasons = Selector(self.options), Reasons(self.options, self._unpruned)
        self._warned: set[str | None] = set()

    def _check(self, scene: Scene) -> None:
        self.options.check_size(scene.size)
        self.check_resting(scene.camera)
        for start in scene.initial or ():
            self.library.require([start.model])
            if not any(loop.can_refine(start.model) for loop in self._loops):
                kind = self.library[start.model].representation
                raise InputError(f"the representation {kind!r} cannot start from a given pose")

    def _takes_exif(self, scene: Scene) -> bool:
        """Whether perspective is wanted, or else can only help: models made from views have no true shape for it."""
        if scene.camera is not None or self.options.scale is not None:
            return False
        if scene.initial:
            return all(start.pose and start.pose.translation is not None for start in scene.initial)
        return self.options.distance is not None or self._only_meshes

    @cached_property
    def _only_meshes(self) -> bool:
        return all(self.library[name].info.get("kind") == "mesh" for name in self.options.models or self.library)

    @cached_property
    def _diameters(self) -> list[float]:
        """Of the meshes searched for."""
        models = (self.library[name] for name in self.options.models or self.library)
        return [model.info["diameter"] for model in models if can_rest(model)]

    def _scored(self, loops: Sequence[Loop], scene: Scene) -> Outcome:
        outcome = Outcome()
        for loop in loops:
            try:
                if scene.initial is None:
                    loop.search(scene, outcome)
                for start in scene.initial or ():
                    if loop.can_refine(start.model):
                        loop.refine(scene, start, outcome)
            except PluginError as fault:
                outcome.faults.append(str(fault))
            except (RecogError, MemoryError):
                raise
            except Exception as error:
                outcome.faults.append(_blame(loop.representation, error))
        try:
            rescore(self.scorer, outcome.fits, scene)
        except PluginError as fault:
            return Outcome(faults=[*outcome.faults, str(fault)])
        return outcome

    def _selected(self, scene: Scene, outcome: Outcome) -> Result:
        detections, rejected = self._selector.select(outcome.fits, scene)
        trials = tuple(sorted(rejected + outcome.rejected, key=lambda trial: -trial.detection.score))
        error = "; ".join(dict.fromkeys(outcome.faults)) or None
        return Result(
            scene.name, tuple(detections), error, trials, tuple(outcome.steps), scene.image_id, scene.scene_id
        )

    def _unpruned(self, scene: Scene) -> list[Fit]:
        return self._scored(self._loops_without_priors, scene).fits

    @cached_property
    def _loops_without_priors(self) -> list[Loop]:
        free = attrs.evolve(self.options, elevation=None, distance=None, scale=None, resting=False, explain=False)
        return self._loops_for(free)

    def _loops_for(self, options: Options) -> list[Loop]:
        loops = []
        for representation in self.representations:
            name, shelf = representation.name, self.library.shelves[representation.name]
            serving = _by_name([each for each in self.estimators if each.serves == name])
            try:
                loops.append(Loop(name, shelf, representation.matcher(shelf, options), serving, options))
            except RecogError:
                raise
            except Exception as error:
                raise PluginError(_blame(name, error)) from error
        return loops


@contextmanager
def _naming(scene: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{scene}: {error}" if scene else str(error)) from None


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
