"""The contract of a scorer, a function for each clause. They run on the exams of the built-in representations."""

import copy
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeAlias

import attrs
import numpy as np

from recog.fits import Fit
from recog.protocols import Scorer
from recog.recognizer import Recognizer
from recog.registry import Registry
from recog.registry.calls import weigh
from recog.scene import Scene
from recog.testing.clauses import (
    LEAST_SHARE,
    THREADS,
    pickled_copy,
    require,
    require_coping,
    require_declared_options,
    require_poses,
)
from recog.testing.exam import Exam, exam_for, photographed_meshes, unknown_objects
from recog.testing.recording import fits_in

Call: TypeAlias = tuple[list[Fit], Scene]


def declares_its_options(scorer: Scorer) -> None:
    """`--resume` knows a scorer by its attrs fields."""
    require_declared_options(scorer)


def returns_valid_log_odds(scorer: Scorer) -> None:
    _answers(scorer, _calls())  # raises for a wrong shape, NaN or infinity


def leaves_its_input_alone(scorer: Scorer) -> None:
    for call in _calls():
        before = _state(*call)
        weigh(scorer, *call)
        require(_state(*call) == before, "it changed the fits or the scene; return the log odds instead")


def repeats_itself(scorer: Scorer) -> None:
    forward, backward = _answers(scorer, _calls()), _answers(scorer, _calls()[::-1])
    _require_same(forward, backward[::-1], "log odds change from call to call: seed any randomness, and keep no state")


def works_in_threads(scorer: Scorer) -> None:
    with ThreadPoolExecutor(THREADS) as pool:
        together = list(pool.map(lambda call: weigh(scorer, *call), _calls()))
    _require_same(together, _answers(scorer, _calls()), "log odds change when threads call it at once")


def travels_to_workers(scorer: Scorer) -> None:
    answers = _answers(scorer, _calls())
    _require_same(answers, _answers(pickled_copy(scorer), _calls()), "a pickled copy gives other log odds")


def copes_with_awkward_scenes(scorer: Scorer) -> None:
    for exam in _exams():
        require_coping(Recognizer(exam.library, scorer=scorer, min_score=0))


def accepts_known_objects(scorer: Scorer) -> None:
    for exam in _exams():
        recognizer = Recognizer(exam.library, scorer=scorer)
        for exercise in exam.exercises:
            require_poses(exercise, lambda _: recognizer)  # noqa: B023


def turns_down_unknown_objects(scorer: Scorer) -> None:
    recognizer, scenes = Recognizer(_exams()[0].library, scorer=scorer), unknown_objects()
    taken = sum(bool(recognizer.find(scene)) for scene in scenes)
    require(len(scenes) - taken >= LEAST_SHARE * len(scenes), f"it accepted {taken} of {len(scenes)} unknown objects")


@cache
def _exams() -> tuple[Exam, Exam]:
    masks, points = (exam_for(Registry.discover().representation(name)) for name in ("silhouettes", "points"))
    return attrs.evolve(masks, exercises=(*masks.exercises, photographed_meshes())), points


@cache
def _recorded() -> list[Call]:
    return [call for exam in _exams() for call in fits_in(exam.library, [each.scenes[0] for each in exam.exercises])]


def _calls() -> list[Call]:
    """New copies, which a scorer can spoil for no other check."""
    return [
        ([attrs.evolve(fit, features=dict(fit.features)) for fit in fits], copy.deepcopy(scene))
        for fits, scene in _recorded()
    ]


def _state(fits: Sequence[Fit], scene: Scene) -> object:
    arrays = (scene.photograph, scene.points, *(region.mask for region in scene.regions))
    told = [(id(fit), fit.log_odds, fit.evidence, dict(fit.features), fit.instance, fit.flaw) for fit in fits]
    return told, [each.tobytes() for each in arrays if each is not None]


def _answers(scorer: Scorer, calls: Iterable[Call]) -> list[list[float]]:
    return [weigh(scorer, *call) for call in calls]


def _require_same(first: Sequence[list[float]], second: Sequence[list[float]], message: str) -> None:
    require(all(map(np.allclose, first, second)), message)


CLAUSES = (
    declares_its_options,
    returns_valid_log_odds,
    leaves_its_input_alone,
    repeats_itself,
    works_in_threads,
    travels_to_workers,
    copes_with_awkward_scenes,
    accepts_known_objects,
    turns_down_unknown_objects,
)
