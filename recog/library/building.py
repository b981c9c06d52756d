"""From files and sources to entries, in parallel."""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from recog.errors import InputError, PluginError, RecogError
from recog.library.entries import Entry, describe, learning_key
from recog.library.inputs import ModelsLike, label_of, listed_models, source_of
from recog.library.shelf import Shelf
from recog.protocols import Estimator
from recog.registry import Registry
from recog.sources import Source

Done = TypeVar("Done")
Progress: TypeAlias = Callable[[int, int], None]  # is told how much is done, and the total

# Files up to this many bytes are all read before any is described, so that a bad one stops a long build at once.
_LARGEST_READ_EARLY = 1 << 20
_log = logging.getLogger("recog")


def new_entries(
    models: ModelsLike,
    taken: Collection[str],
    shelves: Mapping[str, Shelf],
    estimators: Sequence[Estimator[Any]],
    pool: Executor,
    progress: Progress | None,
) -> list[Entry]:
    """Reads and describes models to join `shelves`. `estimators`, the default ones and the shelves' own learn them."""
    registry = Registry.discover()
    items = listed_models(models, taken)
    learners = {learning_key(each): each for each in (*_usual_learners(registry, shelves), *estimators)}
    served = {estimator.serves for estimator in estimators}
    preferred = sorted(registry.representations.values(), key=lambda each: each.name not in shelves)

    def entries_of(item: Path | Source, early: Source | None) -> list[Entry]:
        """One for each representation that a chosen estimator serves, or else for the first that is able."""
        source = early or source_of(item)
        able = [each for each in preferred if each.accepts(source)]
        if not able:
            cause = f"{label_of(item)}: no working representation takes a {type(source).__name__}"
            raise PluginError("; ".join([cause, *registry.problems]))
        try:
            entries = [describe(source, each) for each in [each for each in able if each.name in served] or able[:1]]
        except InputError as error:
            raise InputError(f"{label_of(item)}: {error}") from None
        return [entry.taught(learners.values()) for entry in entries]

    sources = list(pool.map(lambda item: None if _is_large(item) else source_of(item), items))
    described = gathered(pool.map(entries_of, items, sources), len(items), progress)
    for item, entries in zip(items, described, strict=True):
        for note in dict.fromkeys(note for entry in entries for note in entry.notes):
            _log.warning(f"{label_of(item)}: {note}")
    return [entry for entries in described for entry in entries]


@contextmanager
def threads(jobs: int | None) -> Iterator[Executor]:
    """Threads start at once, and kernels free the GIL. BLAS gets one thread, so that `jobs` changes no byte."""
    from loky import cpu_count
    from threadpoolctl import threadpool_limits

    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    pool = ThreadPoolExecutor(jobs or cpu_count())
    with threadpool_limits(1):
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


def gathered(results: Iterable[Done], total: int, progress: Progress | None) -> list[Done]:
    """A list of results, with progress told as they come."""
    done = []
    for result in results:
        done.append(result)
        if progress:
            progress(len(done), total)
    return done


def _is_large(item: Path | Source) -> bool:
    return isinstance(item, Path) and os.path.isfile(item) and item.stat().st_size > _LARGEST_READ_EARLY


def _usual_learners(registry: Registry, shelves: Mapping[str, Shelf]) -> Iterator[Estimator[Any]]:
    """The default estimators and those with stored arrays. One that is missing learns later, on first use."""
    defaults = [name for each in registry.representations.values() for name in each.default_estimators]
    for name in [*defaults, *(key for shelf in shelves.values() for key in shelf.learning_keys)]:
        with suppress(RecogError):
            yield registry.estimator(name)
