"""Writing lines into a file of earlier ones, none of which goes before its replacement is in hand."""

import shutil
from collections import deque
from collections.abc import Iterable
from typing import IO, NamedTuple


class Span(NamedTuple):
    """The bytes of one line."""

    start: int
    end: int


class Journal:
    """The file is at all times whole lines for the first scenes, and so can be resumed.

    Args:
        stream: Open for reading and appending.
        spool: Holds new lines until they may replace old ones.
        stale: Lines that the first ones written replace, in order. The file changes once all of those have come.
        replacing: The whole file is replaced, but only once some scene has been searched without an error.
    """

    def __init__(self, stream: IO[bytes], spool: IO[bytes], stale: Iterable[Span], replacing: bool) -> None:
        self._stream, self._spool, self._stale, self.replacing = stream, spool, deque(stale), replacing
        self._start = self._stale[0].start if self._stale else 0

    def write(self, line: bytes, failed: bool) -> None:
        if self._stale:
            self._spool.write(line)
            self._stream.seek(end := self._stale.popleft().end)
            while (not self._stale or end < self._stale[0].start) and (kept := self._stream.readline()):
                end += self._spool.write(kept)
            if not self._stale:
                self._commit()
        elif self.replacing:
            self._spool.write(line)
            if not failed:
                self.replacing = False
                self._commit()
        else:
            self._stream.write(line)
            self._stream.flush()

    def _commit(self) -> None:
        self._stream.seek(self._start)
        self._stream.truncate()
        self._spool.seek(0)
        shutil.copyfileobj(self._spool, self._stream)
        self._stream.flush()
