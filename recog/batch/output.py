"""A results file that can be resumed, and that never takes the place of something else."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

import attrs
import orjson
from filelock import lock_descriptor
from xxhash import xxh3_64_hexdigest

from recog import io
from recog.errors import InputError, RecogError
from recog.geometry.camera import Camera
from recog.io.files import cause_of, printable
from recog.library.entries import learning_key
from recog.library.files import is_library
from recog.recognizer import Recognizer
from recog.results import Result

TABLES = {"csv": (io.CSV_HEADER, io.csv_rows), "bop": (io.BOP_HEADER, io.bop_rows)}
_LINE_START = b'{"scene":'
_MARK_DIGITS = 8  # for each half of a mark: a mix-up slips through once in four billion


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


def run_mark(recognizer: Recognizer, camera: Camera | None) -> str:
    """What each line carries as `run`: a hash of the library, and one of all else that can change a result."""
    reading = recognizer.reading
    detections = reading.detections and xxh3_64_hexdigest(Path(reading.detections).read_bytes())
    masks = reading.masks and os.path.realpath(reading.masks)
    settings = (
        version("recog3d"),
        recognizer.options,
        attrs.evolve(reading, detections=detections, masks=masks),
        camera,
        [learning_key(estimator) for estimator in recognizer.estimators],
    )
    return (
        f"{recognizer.library.fingerprint[:_MARK_DIGITS]}-{xxh3_64_hexdigest(repr(settings).encode())[:_MARK_DIGITS]}"
    )


def marked_line(result: Result, mark: str) -> bytes:
    return f'{io.result_line(result)[:-1]},"run":"{mark}"}}\n'.encode()


class ResultsFile:
    """Lines go to disk as they come. A table grows as JSON Lines in a journal beside it, and is written at the end."""

    def __init__(self, path: Path, form: str, *, force: bool, resume: bool) -> None:
        self.path = path
        self.journal = path.with_name(f"{path.name}.partial") if form in TABLES else path
        self._form, self._force, self._resume = form, force, resume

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

    @contextmanager
    def writing(self, entries: Iterator[io.SceneEntry], mark: str, tally: Tally) -> Iterator[BinaryIO]:
        """The stream for lines. When resuming, the scenes that it holds are drawn from `entries` and tallied."""
        try:
            self.journal.parent.mkdir(parents=True, exist_ok=True)
            with self.journal.open("a+b") as stream:
                if not lock_descriptor(stream.fileno(), blocking=False):
                    raise InputError(f"{self.journal}: another search is writing it")
                stream.seek(0)
                stream.truncate(self._kept_bytes(stream, entries, mark, tally) if self._resume else 0)
                try:
                    yield stream
                finally:
                    if self._form in TABLES and not stream.seek(0, os.SEEK_END):
                        self.journal.unlink()  # nothing to resume
                if self._form in TABLES:
                    self._write_table()
            if self._form in TABLES:
                self.journal.unlink()
        except OSError as error:
            advice = "; --resume will finish the rest" if tally.scenes else ""
            raise RecogError(f"{error.filename or self.journal}: {cause_of(error)}{advice}") from None

    def _kept_bytes(self, stream: BinaryIO, entries: Iterator[io.SceneEntry], mark: str, tally: Tally) -> int:
        """How much of the file is whole lines, each for the scene that this search has in that place."""
        kept = 0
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
                same_library = theirs[:_MARK_DIGITS] == mark[:_MARK_DIGITS]
                other = "other options, or another camera or release" if same_library else "another library"
                raise self._refusal(f"it was made with {other}")
            if not whole:
                break
            entry = next(entries, None)
            scene = record.get("scene"), record.get("image_id"), record.get("scene_id")
            if entry is None or scene != (printable(entry.name), entry.image_id, entry.scene_id):
                now = f"scene {number} is now {entry.name}" if entry else f"there are only {number - 1} scenes now"
                raise self._refusal(f"line {number} is for {record.get('scene')}, but {now}")
            tally.add(found, error)
            kept += len(line)
        return kept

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
    starts = (_LINE_START, *(header.encode() for header, _ in TABLES.values()))
    with path.open("rb") as file:
        return not file.read(max(map(len, starts))).startswith(starts)
