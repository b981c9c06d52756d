"""Feeds scenes to workers in chunks, and gives their outcomes back in order."""

import copy
import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from time import perf_counter
from typing import Any

from recog.batch.job import Chunk, Done, Job, Outcome, WorkerDied, Workers
from recog.errors import InputError, RecogError
from recog.io import SceneEntry, SceneLike, scene_entries
from recog.io.cameras import CameraLike, as_camera
from recog.io.coverage import covered
from recog.io.scenes import is_one_scene
from recog.library import Library
from recog.recognizer import Recognizer
from recog.results import Result
from recog.scene import Scene

_POOL_START_SECONDS = 1.5  # about what workers spend on imports; less work than that is quicker done here
_CHUNK_SECONDS = 0.1  # long enough to hide the cost of a message, short enough to keep workers evenly loaded
_LARGEST_CHUNK = 256
_CHUNKS_A_WORKER = 3  # one running and two waiting, so that a slow chunk does not idle the others


def find_all(
    recognizer: Recognizer,
    scenes: Iterable[SceneLike] | SceneLike,
    camera: CameraLike = None,
    *,
    jobs: int | None = None,
    client: Any = None,
) -> Iterator[Result]:
    """A result for each scene, in order, in bounded memory. A bad scene gives a result with an `error`.

    Args:
        scenes: Anything that `Recognizer.find` takes, folders, and COCO or BOP data; drawn as they are needed.
        jobs: Worker processes; 1 works in this process. By default a batch starts here, and moves to a worker for
            each core once it proves long.
        client: A `distributed.Client`, whose cluster then does the work.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    given: Any = [scenes] if is_one_scene(scenes) else scenes
    items = covered(_expand(iter(given)), recognizer.reading, recognizer.library)
    return run(Job(recognizer, as_camera(camera), _result), enumerate(items), None, jobs=jobs, client=client)


def _expand(scenes: Iterable[SceneLike]) -> Iterator[SceneLike]:
    """Paths become the entries that they stand for."""
    for scene in scenes:
        if isinstance(scene, str | os.PathLike):
            yield from scene_entries([scene])
        else:
            yield scene


def run(
    job: Job[Outcome],
    numbered: Iterator[tuple[int, Any]],
    total: int | None,
    *,
    jobs: int | None = None,
    client: Any = None,
    first_task: Callable[[], None] | None = None,
) -> Generator[Outcome]:
    """The outcomes of `total` (None if unknown) numbered scenes. `first_task` runs in one worker process, if any."""
    if client is None and (jobs in (None, 1) or total in (0, 1)):
        yield from _while_short(job, numbered, total, math.inf if jobs else _POOL_START_SECONDS)
        first_task = None
    if (following := next(numbered, None)) is None:
        return
    numbered = chain([following], numbered)
    if client is not None:
        from recog.batch.cluster import Cluster

        workers: Workers = Cluster(job, client)
    else:
        from loky import cpu_count

        from recog.batch.processes import Processes

        if (count := min(jobs or cpu_count(), total or math.inf)) == 1:
            yield from _while_short(job, numbered, total, math.inf)
            return
        workers = Processes(job, int(count), first_task)
    with closing(workers):
        yield from _in_order(job, workers, numbered)


def _while_short(
    job: Job[Outcome], numbered: Iterator[tuple[int, Any]], total: int | None, patience: float
) -> Iterator[Outcome]:
    """Works in this process until what remains looks longer than `patience` seconds for each of two workers."""
    spent = slowest = 0.0
    for done, (number, item) in enumerate(numbered, 1):
        started = perf_counter()
        outcome = job.outcome(number, item)
        took = perf_counter() - started
        yield outcome
        spent, slowest = spent + took, max(slowest, took)
        steady = spent - slowest  # without the scene that loaded the kernels
        remaining = steady if total is None else steady / done * (total - done) / 2
        if steady > _CHUNK_SECONDS and remaining > patience:
            return


def _in_order(job: Job[Outcome], workers: Workers, numbered: Iterator[tuple[int, Any]]) -> Iterator[Outcome]:
    pending: deque[tuple[Chunk, Callable[[], Done]]] = deque()
    # An array waits a while to be sent, and its source may meanwhile fill the same memory with the next frame.
    held = ((number, item if isinstance(item, SceneEntry) else copy.deepcopy(item)) for number, item in numbered)
    size, draining = 1, False
    while True:
        draining = draining and bool(pending)
        while not draining and len(pending) < _CHUNKS_A_WORKER * workers.count():
            if not (chunk := list(islice(held, size))):
                break
            pending.append((chunk, workers.submit(chunk)))
        if not pending:
            return
        oldest, wait = pending.popleft()
        try:
            outcomes, seconds = wait()
        except WorkerDied:
            draining = True  # retries run alone, so that a second death points at their own scenes
            outcomes = _retried(job, workers, oldest)
        else:
            fitting = int(_CHUNK_SECONDS * len(oldest) / max(seconds, 1e-9))
            size = max(1, min(fitting, 4 * len(oldest), _LARGEST_CHUNK))
        yield from outcomes


def _retried(job: Job[Outcome], workers: Workers, chunk: Chunk) -> list[Outcome]:
    """Runs a lost chunk again. If that kills a worker too, each scene is tried alone, and the guilty get an error."""
    try:
        return workers.submit(chunk)()[0]
    except WorkerDied:
        if len(chunk) > 1:
            return [outcome for scene in chunk for outcome in _retried(job, workers, [scene])]
    try:
        workers.submit([])()
    except WorkerDied:
        raise RecogError("workers die before they read any scene; one job may show why") from None
    return [job.failure(*chunk[0], "the worker died each time that it took this scene")]


def _result(library: Library, number: int, scene: Scene | None, result: Result) -> Result:
    return result
