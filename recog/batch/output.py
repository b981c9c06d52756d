"""A results file that can be resumed, and that never takes the place of something else."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import BinaryIO

import attrs
import orjson
from filelock import lock_descriptor

from recog import io
from recog.batch.journal import Journal, Span
from recog.batch.stamps import MARK_DIGITS, input_stamp
from recog.errors import InputError, RecogError
from recog.io.entries import FaultyEntry
from recog.io.files import cause_of, printable
from recog.library.files import is_library

TABLES = {"csv": (io.CSV_HEADER, io.csv_rows), "bop": (io.BOP_HEADER, io.bop_rows)}
_LINE_START = b'{"scene":'
_HEADER_START = 40  # bytes that tell a table of results; later releases may add columns
_SPOOL_BYTES = 1 << 25  # of lines that wait in memory; more wait on disk


@attrs.define
class Tally:
    """How many scenes had which outcome."""

    scenes: int = 0
    recognised: int = 0
    detections: int = 0
    errors: int = 0

    def add(self, detections: int, error: str | None) -> None:
        self.scenes += 1
        self.recognised += detections > 0
        self.detections += detections
        self.errors += error is not None


def with_field(line: bytes, name: str, digits: str) -> bytes:
    """A JSON line with one more field, and its line end."""
    return b'%s,"%s":"%s"}\n' % (line.rstrip()[:-1], name.encode(), digits.encode())


class ResultsFile:
    """Lines go to disk as they come. A table grows as JSON Lines in a journal beside it, and is written at the end.

    Attributes:
        stale: Once resumed, the numbered scenes whose input has changed since their lines were written.
    """

    def __init__(self, path: Path, form: str, *, force: bool, resume: bool) -> None:
        self.path = path
        self.journal = path.with_name(f"{path.name}.partial") if form in TABLES else path
        self._form, self._force, self._resume = form, force, resume
        self.stale: list[tuple[int, io.SceneEntry]] = []

    def protect(self, inputs: Iterable[str | Path]) -> None:
        """Raises InputError where writing would destroy an input, a library, or earlier results without `force`."""
        there = {path: path.stat() for path in (self.path, self.journal) if path.exists()}
        for path in there:
            if is_library(path):
                raise InputError(f"{path}: is a library, and will not be replaced by results")
        for name in inputs if there else ():
            for path, status in there.items():
                if os.path.exists(name) and _holds_input(name, path, status):
                    raise InputError(f"{path}: is an input, and will not be replaced by results")
        for path, status in there.items():
            if status.st_size and not self._force and not (self._resume and self.journal in there):
                advice = "--resume to finish it, or --force" if path == self.journal else "--force"
                raise InputError(f"{path}: already exists; use {advice} to replace it")

    def protect_from(self, entries: Iterable[io.SceneEntry]) -> None:
        """Raises InputError where `force` would replace earlier results, though some path names no scene."""
        for entry in entries if self._is_replacing() else ():
            if isinstance(entry, FaultyEntry) or entry.is_missing():
                cause = entry.cause if isinstance(entry, FaultyEntry) else "no such file or folder"
                raise InputError(f"{entry.name}: {cause}; {self.path} was not replaced")

    @contextmanager
    def writing(
        self, entries: Iterator[io.SceneEntry], mark: str, reading: io.Reading, tally: Tally
    ) -> Iterator[Journal]:
        """When resuming, the scenes that the file holds are drawn from `entries`, and either tallied or `stale`."""
        try:
            self.journal.parent.mkdir(parents=True, exist_ok=True)
            replacing = self._is_replacing()
            with self.journal.open("a+b") as stream, SpooledTemporaryFile(_SPOOL_BYTES) as spool:
                if not lock_descriptor(stream.fileno(), blocking=False):
                    raise InputError(f"{self.journal}: another search is writing it")
                stream.seek(0)
                spans = self._resumed(stream, entries, mark, reading, tally) if self._resume else []
                try:
                    yield (journal := Journal(stream, spool, spans, replacing))
                finally:
                    if self._form in TABLES and not stream.seek(0, os.SEEK_END):
                        self.journal.unlink()  # nothing to resume
                if journal.replacing:
                    raise InputError(f"no scene could be searched; {self.path} was not replaced")
                if self._form in TABLES:
                    self._write_table()
            if self._form in TABLES:
                self.journal.unlink()
        except OSError as error:
            advice = "; --resume will finish the rest" if tally.scenes else ""
            raise RecogError(f"{error.filename or self.journal}: {cause_of(error)}{advice}") from None

    def _is_replacing(self) -> bool:
        return self._force and any(path.exists() and path.stat().st_size for path in (self.path, self.journal))

    def _resumed(
        self, stream: BinaryIO, entries: Iterator[io.SceneEntry], mark: str, reading: io.Reading, tally: Tally
    ) -> list[Span]:
        """Cuts the file to whole lines, each for the scene that this search has in that place. Gives the stale ones."""
        kept, spans = 0, []
        for number, line in enumerate(stream, 1):
            whole = line.endswith(b"\n")
            try:
                record = orjson.loads(line)
                theirs, found, error = str(record["run"]), len(record["detections"]), record["error"]
            except (ValueError, KeyError, TypeError):
                if not whole and _LINE_START.startswith(line.rstrip(b"\0")[: len(_LINE_START)]):
                    break
                raise self._refusal(f"line {number} was not written by recog find") from None
            if theirs != mark:
                same_library = theirs[:MARK_DIGITS] == mark[:MARK_DIGITS]
                other = "other options, or another camera or release" if same_library else "another library"
                raise self._refusal(f"it was made with {other}")
            if not whole:
                break
            entry = next(entries, None)
            scene = record.get("scene"), record.get("image_id"), record.get("scene_id")
            if entry is None or scene != (printable(entry.name), entry.image_id, entry.scene_id):
                now = f"scene {number} is now {entry.name}" if entry else f"there are only {number - 1} scenes now"
                raise self._refusal(f"line {number} is for {record.get('scene')}, but {now}")
            if record.get("input") == input_stamp(entry, reading) or entry.is_missing():
                tally.add(found, error)
            else:
                self.stale.append((number - 1, entry))
                spans.append(Span(kept, kept + len(line)))
            kept += len(line)
        stream.truncate(kept)
        return spans

    def _write_table(self) -> None:
        header, rows = TABLES[self._form]
        with self.path.open("w", encoding="utf-8", newline="") as table:
            table.write(header)
            table.writelines(map(rows, io.read_results(self.journal)))
            table.flush()
            os.fsync(table.fileno())  # the journal goes only once the table is safe

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{self.journal}: cannot resume: {cause}")


def _holds_input(name: str | Path, path: Path, status: os.stat_result) -> bool:
    """Whether `path` is the input `name`, or lies in that folder and is no results file: a BOP mask, say."""
    if not os.path.isdir(name):
        return os.path.samestat(os.stat(name), status)
    if not status.st_size or not path.resolve().is_relative_to(Path(name).resolve()):
        return False
    starts = (_LINE_START, *(header.encode()[:_HEADER_START] for header, _ in TABLES.values()))
    with path.open("rb") as file:
        return not file.read(max(map(len, starts))).startswith(starts)
