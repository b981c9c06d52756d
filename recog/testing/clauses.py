"""The contract of an estimator, a function for each clause. Each runs it on the exam, and raises if it falls short."""

import copy
import pickle
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import attrs
import cloudpickle
import numpy as np

from recog.library import Library
from recog.protocols import Candidates, Estimator, Hypotheses
from recog.recognizer import Recognizer
from recog.registry import Registry, learn, propose
from recog.registry.options import declares_options
from recog.results import Detection
from recog.silhouettes import SilhouetteCandidates
from recog.testing.exam import Exam, Exercise, awkward_scenes, exam_for, is_close
from recog.testing.recording import arrays_of, copied

LEAST_SHARE = 0.7  # of the scenes of one kind; some views of any object say little about its pose
THREADS = 4
_RIGID = 1e-3  # how far from a scaled rotation single precision may leave a matrix


class CheckFailed(AssertionError):
    """A plugin broke its contract. The message says how."""


@attrs.frozen(eq=False)
class Subject:
    """An estimator under test, and what its checks share."""

    estimator: Estimator[Any]

    @property
    def name(self) -> str:
        return self.estimator.name

    @cached_property
    def exam(self) -> Exam:
        return exam_for(Registry.discover().representation(self.estimator.serves))

    def batches(self, library: Library | None = None, only: Exercise | None = None) -> list[Candidates]:
        """New copies of the exam's candidates, among the models of its own library or of an equal one."""
        models = (library or self.exam.library).shelves[self.estimator.serves]
        return [copied(batch, models) for each in ([only] if only else self.exam.exercises) for batch in each.batches]

    def answers(self, batches: Iterable[Candidates]) -> list[Hypotheses]:
        return [propose(self.estimator, batch) for batch in batches]


def declares_its_options(subject: Subject) -> None:
    """Learned arrays are stored under the attrs fields, so settings held elsewhere would share one set of them."""
    require_declared_options(subject.estimator)


def returns_valid_poses(subject: Subject) -> None:
    require(_any_pose(subject.answers(subject.batches())), "it proposed no pose at all")


def returns_rigid_poses(subject: Subject) -> None:
    """A view of points may be any affine map; a silhouette's must be a scaled rotation."""
    for answer in subject.answers(batch for batch in subject.batches() if isinstance(batch, SilhouetteCandidates)):
        require(answer.projection.shape[1] == 2, "poses of silhouettes must have the shape (n, 2, 4)")
        most, least = np.linalg.svd(answer.projection[:, :, :3], compute_uv=False).T
        require((least > (1 - _RIGID) * most).all(), "the rows of scale * rotation[:2] must be orthogonal and as long")


def leaves_its_input_alone(subject: Subject) -> None:
    for batch in subject.batches():
        before = copy.deepcopy(arrays_of(batch))
        propose(subject.estimator, batch)
        changed = [name for name, now in arrays_of(batch).items() if now.tobytes() != before[name].tobytes()]
        require(not changed, f"it wrote to candidates.{', '.join(changed)}, which other estimators share")


def repeats_itself(subject: Subject) -> None:
    forward, backward = subject.answers(subject.batches()), subject.answers(subject.batches()[::-1])
    _require_same(forward, backward[::-1], "poses change from call to call: seed any randomness, and keep no state")


def works_in_threads(subject: Subject) -> None:
    with ThreadPoolExecutor(THREADS) as pool:
        together = list(pool.map(partial(propose, subject.estimator), subject.batches()))
    _require_same(together, subject.answers(subject.batches()), "poses change when threads call it at once")


def travels_to_workers(subject: Subject) -> None:
    answers = subject.answers(subject.batches())
    twin = pickled_copy(subject.estimator)
    _require_same(answers, Subject(twin).answers(subject.batches()), "a pickled copy gives other poses")


def learns_the_same_each_time(subject: Subject) -> None:
    for name in subject.exam.library:
        first, second = (learn(subject.estimator, subject.exam.library[name]) for _ in range(2))
        same = first.keys() == second.keys() and all(first[key].tobytes() == second[key].tobytes() for key in first)
        require(same, f"learning {name!r} twice gave different arrays: seed any randomness")


def works_from_a_saved_library(subject: Subject) -> None:
    library = copy.copy(subject.exam.library)
    library.learn(subject.estimator)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        library.save(path := Path(folder, "check.recog"))
        stored = subject.answers(subject.batches(Library.open(path)))
    _require_same(stored, subject.answers(subject.batches()), "stored arrays give other poses than those just learned")


def copes_with_awkward_scenes(subject: Subject) -> None:
    require_coping(Recognizer(subject.exam.library, subject.estimator, min_score=0))


def recovers_poses_unrefined(subject: Subject) -> None:
    _require_found(subject, told=True)


def recognises_by_itself(subject: Subject) -> None:
    _require_found(subject, told=False)


def _require_found(subject: Subject, told: bool) -> None:
    """`told` the model, the estimator's own best pose must be close; otherwise, the default answer must be."""

    @cache
    def recognizer(model: str | None) -> Recognizer:
        options: dict[str, Any] = {"refine": False, "min_score": 0, "models": [model]} if model else {}
        return Recognizer(subject.exam.library, subject.estimator, **options)

    served = [each for each in subject.exam.exercises if _any_pose(subject.answers(subject.batches(only=each)))]
    require(served, "it proposed no pose at all")
    for exercise in served:
        require_poses(exercise, lambda truth: recognizer(truth.model if told else None))


def _any_pose(answers: Iterable[Hypotheses]) -> bool:
    return any(len(each.candidate) for each in answers)


def require(condition: object, message: str) -> None:
    if not condition:
        raise CheckFailed(message)


def require_declared_options(plugin: object) -> None:
    advice = "options must be attrs fields: put @attrs.frozen on the class, in place of its __init__"
    require(declares_options(type(plugin)), advice)


def pickled_copy(plugin: object) -> Any:
    try:
        return pickle.loads(cloudpickle.dumps(plugin))
    except Exception as error:
        raise CheckFailed(f"it cannot be pickled: {error}") from error


def require_coping(recognizer: Recognizer) -> None:
    for name, scene in awkward_scenes():
        result = recognizer.result(scene)
        require(not result.error, f"on {name}: {result.error}")
        require(all(0 <= each.score <= 1 for each in result.detections), f"on {name}, a score lies outside 0 to 1")


def require_poses(exercise: Exercise, recognizer_for: Callable[[Detection], Recognizer]) -> None:
    """Most best answers, or their alternatives, must be near the truth for which the recogniser is asked."""
    found, count = 0, len(exercise.scenes)
    for scene, truth in zip(exercise.scenes, exercise.truths, strict=True):
        best = recognizer_for(truth).find(scene)[:1]
        found += any(is_close(pose, truth) for each in best for pose in (each, *each.alternatives))
    require(found >= LEAST_SHARE * count, f"only {found} of {count} poses were near the truth on {exercise.kind}")


def _require_same(first: Sequence[Hypotheses], second: Sequence[Hypotheses], message: str) -> None:
    for one, other in zip(first, second, strict=True):
        same = np.array_equal(one.candidate, other.candidate) and np.allclose(one.projection, other.projection)
        require(same, message)


CLAUSES = (
    declares_its_options,
    returns_valid_poses,
    returns_rigid_poses,
    leaves_its_input_alone,
    repeats_itself,
    works_in_threads,
    travels_to_workers,
    learns_the_same_each_time,
    works_from_a_saved_library,
    copes_with_awkward_scenes,
    recovers_poses_unrefined,
    recognises_by_itself,
)
