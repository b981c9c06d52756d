"""The work of `recog find`: from paths to lines, rows and overlays."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, redirect_stdout
from itertools import chain
from pathlib import Path
from time import perf_counter
from typing import BinaryIO, NamedTuple

import attrs

from recog import io
from recog.batch.job import Job
from recog.batch.output import TABLES, ResultsFile, Tally, with_field
from recog.batch.stamps import input_stamp, run_mark
from recog.batch.stream import run
from recog.cli.console import announce_compiling, counted, progress, say
from recog.cli.table import ResultTable
from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.io.bop import BopEntry
from recog.io.coverage import covered, targeted
from recog.library import Library
from recog.recognizer import Recognizer
from recog.results import Result
from recog.scene import Scene

_LONGEST_STEM = 50  # characters of up to four bytes, within the 255 bytes that a file name may have
_ERRORS_SHOWN = 20  # on standard error; the results hold them all


@attrs.frozen
class Destination:
    """Where results go and in what form, as the user said it."""

    output: Path | None
    form: str | None
    overlay: Path | None
    force: bool
    resume: bool


class _Rendered(NamedTuple):
    """One scene's output, and what is told of it. The error and the reason start with the scene's name."""

    text: bytes
    detections: int
    error: str | None
    reason: str | None


@attrs.frozen
class _Rendering:
    """Runs where the scene was searched, so that little has to come back."""

    text: Callable[[Result], str] | None
    mark: str | None
    overlay: Path | None
    explain: bool

    def __call__(self, library: Library, number: int, scene: Scene | None, result: Result) -> _Rendered:
        if self.overlay and scene is not None:
            from recog.report import save_overlay

            stem = re.sub(r"[^\w-]+", "_", Path(result.scene).stem)[:_LONGEST_STEM]
            save_overlay(library, scene, result, self.overlay / f"{number:06}-{stem}.png")
            result = result if self.explain else attrs.evolve(result, rejected=(), steps=())
        text = self.text(result) if self.text else ""  # for a journal too: a result that fits no row fails at once
        if self.mark:
            line = with_field(io.result_line(result).encode(), "run", self.mark)
        else:
            line = text.encode(errors="backslashreplace")
        error = result.error and (result.error if result.scene in result.error else f"{result.scene}: {result.error}")
        return _Rendered(line, len(result.detections), error, result.reason and f"{result.scene}: {result.reason}")


class _StampingJob(Job[_Rendered]):
    """Hashes a scene's input before reading it, so that a file replaced in between counts as changed."""

    def outcome(self, number: int, item: io.SceneLike) -> _Rendered:
        assert isinstance(item, io.SceneEntry)
        stamp, rendered = input_stamp(item, self.recognizer.reading), super().outcome(number, item)
        return rendered._replace(text=with_field(rendered.text, "input", stamp))


def search(
    recognizer: Recognizer,
    scenes: Sequence[str],
    camera: Camera | None,
    destination: Destination,
    other_inputs: Sequence[Path],
    jobs: int | None,
    scheduler: str | None,
) -> Tally:
    """Searches and writes. Nothing on disk changes until the call has passed every check."""
    started = perf_counter()
    if (masks := recognizer.reading.masks) is not None and not os.path.isdir(masks):
        raise InputError(f"{masks}: is no folder; --masks needs one with a mask for each photograph")
    if recognizer.options.resting:
        recognizer.check_resting(camera or _first_camera(scenes))
    form, file = _form_and_file(destination)
    total, name_width = _survey(
        covered(io.scene_entries(scenes), recognizer.reading, recognizer.library), form, destination.overlay
    )
    if file:
        file.protect(chain(other_inputs, scenes, (entry.name for entry in io.scene_entries(scenes))))
        file.protect_from(io.scene_entries(scenes))
    header, text = TABLES.get(form, ("", None))
    if form == "table":
        table = ResultTable(name_width, max(map(len, recognizer.library)), camera or _first_camera(scenes))
        header, text = table.header(), table.rows
    mark, tally, reason = run_mark(recognizer, camera), Tally(), None
    entries = targeted(io.scene_entries(scenes), recognizer.reading)
    overlay = destination.overlay and destination.overlay.absolute()
    rendering = _Rendering(text, mark if file or form == "jsonl" else None, overlay, recognizer.options.explain)
    job = (_StampingJob if rendering.mark else Job)(
        _explaining(recognizer) if overlay else recognizer, camera, rendering
    )
    with ExitStack() as held:
        client = None
        if scheduler:
            from recog.batch.cluster import connected

            client = held.enter_context(connected(scheduler))
        if overlay:
            overlay.mkdir(parents=True, exist_ok=True)
        advance = held.enter_context(progress("Finding"))
        write: Callable[[bytes, bool], None]
        if file:
            write = held.enter_context(file.writing(entries, mark, recognizer.reading, tally)).write
        else:
            write = _stream_writer(held, destination.output)
            write(header.encode(), False)
        resumed, stale = tally.scenes, file.stale if file else []
        if stale:
            say(f"recog: searching {counted(len(stale), 'changed scene')} again, such as {stale[0][1].name}")
        advance(resumed, total)
        numbered = chain(stale, enumerate(entries, resumed + len(stale)))
        outcomes = run(job, numbered, total - resumed, jobs=jobs, client=client, first_task=announce_compiling)
        try:
            for line, detections, error, why_nothing in held.enter_context(closing(outcomes)):
                write(line, error is not None)
                reason = reason or why_nothing
                tally.add(detections, error)
                if error and tally.errors <= _ERRORS_SHOWN and not (form == "table" and sys.stderr.isatty()):
                    say(f"recog: {error}")
                advance(tally.scenes, total)
        except KeyboardInterrupt:
            say(f"recog: stopped after {tally.scenes:,} of {total:,}" + "; --resume will finish the rest" * bool(file))
            raise
    if reason and not (form == "table" and sys.stdout.isatty()):
        say(f"recog: nothing found in {reason}")
    say(_summary(tally, resumed, perf_counter() - started))
    return tally


def _first_camera(scenes: Sequence[str]) -> Camera | None:
    """Of the scenes that bring their own."""
    return next((entry.camera for entry in io.scene_entries(scenes) if isinstance(entry, BopEntry)), None)


def _explaining(recognizer: Recognizer) -> Recognizer:
    """An overlay draws the closest miss, which only an explanation holds."""
    options = attrs.asdict(recognizer.options, recurse=False) | {"explain": True}
    return Recognizer(
        recognizer.library, recognizer.estimators, scorer=recognizer.scorer, reading=recognizer.reading, **options
    )


def _form_and_file(destination: Destination) -> tuple[str, ResultsFile | None]:
    """The format, and the results file unless the output is a stream, such as a pipe or /dev/null."""
    output = destination.output
    if output is None:
        form = destination.form or ("table" if sys.stdout.isatty() else "jsonl")
    else:
        form = destination.form or ("csv" if output.suffix.lower() == ".csv" else "jsonl")
        if form == "table":
            raise InputError("a table is for reading on a screen; with -o, use --format jsonl, csv or bop")
        if output.is_dir():
            raise InputError(f"{output}: is a folder; -o needs a file")
    if destination.resume and destination.force:
        raise InputError("--resume keeps earlier results and --force discards them; use one")
    if output and (output.is_file() or not output.exists()):
        return form, ResultsFile(output, form, force=destination.force, resume=destination.resume)
    if destination.resume:
        raise InputError("--resume needs the results file, as -o FILE")
    return form, None


def _survey(entries: Iterator[io.SceneEntry], form: str, overlay: Path | None) -> tuple[int, int]:
    """How many scenes there are, and their longest name. Refuses to draw overlays in among them."""
    total = width = 0
    folders = set()
    sensors: dict[int, str] = {}
    for entry in entries:
        total, width = total + 1, max(width, len(entry.name))
        if form == "bop" and isinstance(entry, BopEntry) and entry.scene_id is not None:
            sensor = Path(entry.name).parent.name
            if (other := sensors.setdefault(entry.scene_id, sensor)) != sensor:
                raise InputError(f"BOP results cannot tell {other} from {sensor}; name one camera's scene_camera file")
        if overlay:
            folders.add(os.path.dirname(entry.name))
    if overlay and overlay.resolve() in {Path(folder).resolve() for folder in folders}:
        raise InputError(f"{overlay}: holds scenes; give overlays a folder of their own")
    return total, width


def _stream_writer(held: ExitStack, output: Path | None) -> Callable[[bytes, bool], None]:
    """What writes one scene's output, at once, so that a reader or a crash finds whole lines."""
    stream: BinaryIO
    if output:
        stream = held.enter_context(output.open("wb"))
    elif sys.stdout.isatty():  # through sys.stdout as it is at the time, which keeps clear of the progress bar
        return lambda line, _: print(line.decode(), end="")
    else:
        stream = sys.stdout.buffer
        held.enter_context(redirect_stdout(sys.stderr))  # what a plugin prints must not end up among results

    def write(line: bytes, _failed: bool) -> None:
        stream.write(line)
        stream.flush()

    return write


def _summary(tally: Tally, resumed: int, seconds: float) -> str:
    kept = f" ({resumed:,} done before)" if resumed else ""
    found = f"{counted(tally.detections, 'detection')} in {tally.recognised:,} of them"
    return f"{counted(tally.scenes, 'scene')}{kept} in {seconds:.1f} s: {found}, {counted(tally.errors, 'error')}"
