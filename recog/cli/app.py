"""Wires the commands together, and turns errors into one line and an exit status."""

import gc
import logging
import os
import sys
import warnings
from collections.abc import Iterable
from importlib import import_module

import typer

from recog.cli.console import Messages, announce_compiling, say
from recog.errors import RecogError

# Each command and its module in this package, in the order of the help. Only the one that is called gets imported.
COMMANDS = {
    "demo": "demo",
    "build": "libraries",
    "calibrate": "calibrate",
    "find": "find",
    "add": "libraries",
    "remove": "libraries",
    "learn": "libraries",
    "info": "info",
    "synth": "synth",
    "evaluate": "evaluate",
    "compare": "evaluate",
    "report": "report",
    "plugins": "plugins",
}
_UNUSABLE = 2  # the exit status for a wrong call, or an unusable model, library or camera
_INTERRUPTED = 130
_DEBUG_VARIABLE = "RECOG_DEBUG"
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# Importing numba makes very many lasting objects, which Python's default of 700 would search again and again.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def application(names: Iterable[str] = COMMANDS) -> typer.Typer:
    """The command line with these commands."""
    app = typer.Typer(
        name="recog",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    app.callback()(_root)
    for name in names:
        module = import_module(f"recog.cli.{COMMANDS[name]}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command()(getattr(module, name))
    return app


def main() -> None:
    """The program: sets up its process, and runs the command."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    for variable in _THREAD_VARIABLES:  # work is spread over models and scenes; threads within one only contend
        os.environ.setdefault(variable, "1")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    warnings.filterwarnings("ignore", module="PIL")  # a picture that cannot be used gets an error of our own
    # Helper processes inherit this. After a kill, the one that tidies up would warn of what it tidies.
    sys.warnoptions.append("ignore:resource_tracker")
    log = logging.getLogger("recog")
    log.addHandler(Messages())
    log.setLevel(logging.DEBUG if os.environ.get(_DEBUG_VARIABLE) else logging.INFO)
    log.propagate = False
    try:
        if sys.argv[1:2] and sys.argv[1] in COMMANDS and {"-h", "--help"}.isdisjoint(sys.argv):
            announce_compiling()
        run()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    finally:
        gc.freeze()  # or Python's shutdown would search all that was imported for garbage, several times


def run() -> None:
    """Runs the command in `sys.argv`, and exits. Any fault becomes one line."""
    try:
        application([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS)(prog_name="recog")
    except Exception as error:
        logging.getLogger("recog").debug("the command failed", exc_info=True)
        say(f"recog: {_explained(error)}")
        sys.exit(_UNUSABLE)


def _explained(error: Exception) -> str:
    if isinstance(error, RecogError):
        return str(error)
    if isinstance(error, OSError):
        from recog.io.files import cause_of

        return ": ".join(str(part) for part in (error.filename, cause_of(error)) if part)
    if isinstance(error, MemoryError):
        return "out of memory"
    return f"unexpected {type(error).__name__}: {error} ({_DEBUG_VARIABLE}=1 shows where)"


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"recog {version('recog3d')}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(False, "--version", callback=_show_version, is_eager=True, help="Show the release."),
) -> None:
    """Tell which known rigid object is in one picture, where, and in what pose.

    Try `recog demo`. Then `recog build` a library from your models, and `recog find` them in your scenes.
    """
