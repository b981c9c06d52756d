"""Workers on this machine. They map the library's file, and so share its memory."""

import copy
import gc
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from multiprocessing import resource_tracker
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor

from recog.batch.job import Chunk, Done, Job, WorkerDied, pack, unpack
from recog.errors import LibraryError
from recog.library import Library

_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",  # loky would take the mapped pages of a large library for a leak
}
_ORPHAN_CHECK_SECONDS = 0.5


class _LibraryChanged(Exception):
    """The file is no longer the library that the batch began with."""


class Processes:
    """Implements `Workers`. `first_task` runs in one of them."""

    def __init__(self, job: Job[Any], count: int, first_task: Callable[[], None] | None = None) -> None:
        self._library = job.recognizer.library
        self._packed = pack(job)
        self._count = count
        self._scratch = ExitStack()
        self._path = self._library.path
        self._pool = self._start()
        if first_task:
            with _interrupts_held():
                self._pool.submit(first_task)

    def count(self) -> int:
        return self._count

    def submit(self, chunk: Chunk) -> Callable[[], Done]:
        path = self._path
        try:
            with _interrupts_held():
                future = self._pool.submit(_run, self._packed, path, self._library.fingerprint, chunk)
        except BrokenProcessPool:
            self._pool.shutdown(kill_workers=True)
            self._pool = self._start()
            return self.submit(chunk)

        def wait() -> Done:
            try:
                done: Done = future.result()
            except BrokenProcessPool as error:
                raise WorkerDied from error
            except _LibraryChanged:
                if path == self._path:
                    self._path = self._private_copy()
                return self.submit(chunk)()
            return done

        return wait

    def close(self) -> None:
        with self._scratch:
            self._pool.shutdown(kill_workers=True)

    def _start(self) -> Any:
        return ProcessPoolExecutor(self._count, initializer=_prepare, initargs=(os.getpid(),), env=_ENVIRONMENT)

    def _private_copy(self) -> Path:
        """For a library that is in no file, or whose file a writer has replaced since."""
        path = Path(self._scratch.enter_context(TemporaryDirectory(prefix="recog-"))) / "library.recog"
        with self._library.unchanged():
            copy.copy(self._library).save(path)
        return path


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Processes started meanwhile inherit this, so that Ctrl-C reaches only the parent, which ends them."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # loky would start it with the first worker, and starting it lifts the hold
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _prepare(parent: int) -> None:
    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(_ORPHAN_CHECK_SECONDS)
        os._exit(1)

    warnings.filterwarnings("ignore", module="PIL")  # a picture that cannot be used gets an error of our own
    os.dup2(2, 1)  # what a plugin prints must not end up among results
    threading.Thread(target=leave_with_parent, daemon=True).start()


@cache
def _job(packed: bytes, path: Path | None, fingerprint: str) -> Job[Any]:
    try:
        library = Library.open(path) if path else None
    except LibraryError:
        library = None
    if library is None or library.fingerprint != fingerprint:
        raise _LibraryChanged
    with library.unchanged():
        job = unpack(packed, library, "a worker process")
    gc.freeze()  # loky collects garbage every second, which need not walk through all that was imported
    return job


def _run(packed: bytes, path: Path | None, fingerprint: str, chunk: Chunk) -> Done:
    return _job(packed, path, fingerprint).run(chunk)
