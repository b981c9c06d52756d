"""What commands say on standard error: messages and progress."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock, Timer
from typing import Any

_BAR_DELAY_SECONDS = 0.5  # shorter work shows no bar, and does not pay for importing one


def printable(text: str) -> str:
    """Users' text on one line, with nothing in it that a terminal would obey."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class Messages(logging.Handler):
    """Writes log records to whatever standard error is at the time, so that they appear above a progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        for line in f"recog: {self.format(record)}".splitlines():
            say(line)


def report_broken_plugins() -> None:
    from recog.registry import Registry

    for problem in Registry.discover().problems:
        say(f"recog: {problem}")


def announce_compiling() -> None:
    """From now on, the first kernel that is not in numba's cache brings one line of explanation."""
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, started: Any) -> None:
            if not self.said:
                self.said = True
                cached = started.data["dispatcher"].stats.cache_path
                outlook = "later runs start at once" if cached else "NUMBA_CACHE_DIR can name a folder to keep it in"
                say(f"recog: compiling code for this machine; {outlook}")

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Announcer())


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives `advance(done, total)`. On a terminal, a bar appears after a moment, and moves even while nothing ends."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    bar: Any = None
    state: dict[str, int | None] = {"total": None}
    lock = Lock()

    def show() -> None:
        nonlocal bar
        made = _bar()
        with lock:
            made.add_task(label, **state)
            bar = shown.enter_context(made)

    def advance(done: int, total: int) -> None:
        with lock:
            state.update(completed=done, total=total)
            if bar is not None:
                bar.update(0, **state)

    timer = Timer(_BAR_DELAY_SECONDS, show)
    with ExitStack() as shown:
        timer.start()
        try:
            yield advance
        finally:
            timer.cancel()
            timer.join()


def _bar() -> Any:
    from rich import progress as parts
    from rich.console import Console

    counts = parts.TaskProgressColumn("{task.completed:,}/{task.total:,}")  # blank until the total is known
    times = parts.TimeElapsedColumn(), parts.TimeRemainingColumn()
    columns = parts.SpinnerColumn("line"), "{task.description}", parts.BarColumn(), counts, *times
    console = Console(stderr=True, soft_wrap=True)
    return parts.Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty())
