"""Library files: mapped for reading, and replaced whole, by one writer at a time."""

import logging
import mmap
import os
import shutil
import signal
import sys
import time
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from threading import get_ident

from recog.errors import LibraryError
from recog.library.format import MAGIC, Reader

_LEASE_TRIES, _LEASE_PAUSE_SECONDS = 50, 0.02  # time for a writer that has opened the file to change it


@contextmanager
def _blame(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LibraryError(f"{path}: {(error.strerror or str(error)).lower()}") from None


class _Mapped(Reader):
    """A reader of a file, which knows that file even when its name has passed to another."""

    def __init__(self, descriptor: int, label: str) -> None:
        self.descriptor, self._stamp = os.dup(descriptor), _stamp(descriptor)
        weakref.finalize(self, os.close, self.descriptor)
        self.leasable = sys.platform == "linux"
        self.guarding: set[int] = set()  # the threads that are inside a `_Guard`
        self.spares: list[tuple[int, int]] = []  # descriptors for leases, each after the process that opened it
        super().__init__(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ), label)

    def check(self) -> None:
        if _stamp(self.descriptor) != self._stamp:
            raise LibraryError(f"{self.label}: was overwritten while in use; replace a library with mv, not cp")


def read_file(path: Path) -> Reader:
    with _blame(path), path.open("rb") as file:
        return _Mapped(file.fileno(), str(path)) if os.fstat(file.fileno()).st_size else Reader(b"", str(path))


def unchanged(reader: Reader) -> AbstractContextManager[None]:
    """Raises LibraryError, before or after the block, if something has written into the reader's file.

    Reading a mapped file that has been cut short kills the process. On Linux a lease makes writers wait for the block.
    A block inside another costs nothing.
    """
    return _Guard(reader) if isinstance(reader, _Mapped) and get_ident() not in reader.guarding else nullcontext()


class _Guard:
    def __init__(self, reader: _Mapped) -> None:
        self._reader = reader
        self._lease: int | None = None

    def __enter__(self) -> None:
        reader = self._reader
        self._lease = _lease(reader) if reader.leasable else None
        reader.leasable = self._lease is not None
        try:
            reader.check()
        except LibraryError:
            self._release()
            raise
        reader.guarding.add(get_ident())

    def __exit__(self, *_: object) -> None:
        self._reader.guarding.discard(get_ident())
        try:
            self._reader.check()
        finally:
            self._release()

    def _release(self) -> None:
        if self._lease is not None:
            import fcntl

            with suppress(OSError):  # the system takes a lease away from a block that keeps a writer waiting too long
                fcntl.fcntl(self._lease, fcntl.F_SETLEASE, fcntl.F_UNLCK)
            self._reader.spares.append((os.getpid(), self._lease))


def _stamp(descriptor: int) -> tuple[int, int]:
    status = os.fstat(descriptor)
    return status.st_size, status.st_mtime_ns


def _lease(reader: _Mapped) -> int | None:
    """A descriptor that holds a lease.

    None where there is none to be had, as for another user's file or one that a program keeps open for writing.
    """
    import fcntl

    own = None
    try:
        own = _own_descriptor(reader)
        fcntl.fcntl(own, fcntl.F_SETSIG, signal.SIGURG)  # a waiting writer sends this; the default would be fatal
        for _ in range(_LEASE_TRIES):
            try:
                fcntl.fcntl(own, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except BlockingIOError:
                reader.check()
                time.sleep(_LEASE_PAUSE_SECONDS)
            else:
                held, own = own, None
                return held
    except OSError:
        pass
    finally:
        if own is not None:
            reader.spares.append((os.getpid(), own))
    return None


def _own_descriptor(reader: _Mapped) -> int:
    """One that no other thread or process uses, since each holds one lease. Opening it takes longer than the lease."""
    with suppress(IndexError):
        while (spare := reader.spares.pop())[0] != os.getpid():
            pass
        return spare[1]
    own = os.open(f"/proc/self/fd/{reader.descriptor}", os.O_RDONLY)
    weakref.finalize(reader, os.close, own)
    return own


def is_library(path: Path) -> bool:
    """Whether a file starts as a library does, whole or not."""
    if not path.is_file():
        return False
    with _blame(path), path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def check_target(path: Path, force: bool) -> None:
    """Refuses to replace a library without `force`, and anything else at all, other than an empty file."""
    with _blame(path):
        if is_library(path):
            if not force:
                raise LibraryError(f"{path}: a library is already there; use --force (force=True) to replace it")
        elif path.exists() and not (path.is_file() and path.stat().st_size == 0):
            raise LibraryError(f"{path}: is not a recog library, and will not be replaced by one")
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise LibraryError(f"{path}: cannot be written, since {folder} is no writable folder")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Holds the writers' lock, which a thread may take again and the system frees when its holder dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(_beside(path, "lock"), is_singleton=True)
    with _blame(path):
        try:
            lock.acquire(blocking=False)
        except Timeout:
            logging.getLogger("recog").warning(f"{path}: waiting for another writer")
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def replace_file(path: Path, reader: Reader) -> None:
    """Under the lock: puts the bytes on disk, and only then gives them the name. Readers keep the file they mapped."""
    partial = _beside(path, "partial")  # one name, so that what a killed writer left is cleared by the next
    with _blame(path):
        partial.unlink(missing_ok=True)
        try:
            with partial.open("xb") as file:
                if path.exists():
                    shutil.copymode(path, partial)
                file.write(reader.content.data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path.resolve())
        finally:
            partial.unlink(missing_ok=True)


def _beside(path: Path, suffix: str) -> Path:
    real = path.resolve()
    return real.parent / f".{real.name}.{suffix}"
