"""The commands that write a library: `build`, `add`, `remove` and `learn`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import recog
from recog.cli.console import counted, progress, report_broken_plugins, say

LibraryPath = Annotated[Path, Argument(metavar="LIBRARY", help="A library file.")]
Models = Annotated[list[Path], Argument(metavar="MODEL", help="Meshes, CSV tables of views or points, or folders.")]
Learners = Annotated[
    list[str] | None,
    Option("--estimator", metavar="NAME", help="Use its representation, and store what it learns. May be repeated."),
]
ScorerChoice = Annotated[str, Option("--scorer", metavar="NAME[:OPTION=VALUE,...]", help="What weighs the fits.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", metavar="N", min=1, help="Threads. Default: one for each core.")]


def build(
    models: Models,
    output: Annotated[Path, Option("--output", "-o", metavar="LIBRARY", help="The library to write.")],
    force: Annotated[bool, Option("--force", help="Replace a library that is there.")] = False,
    estimators: Learners = None,
    jobs: Jobs = None,
) -> None:
    """Build a library from models."""
    from recog.library.files import check_target

    check_target(output, force)
    report_broken_plugins()
    with progress("Building") as advance:
        library = recog.Library.build(models, estimators=estimators, jobs=jobs, progress=advance)
    library.save(output, force=force)
    _summarise(output, library)


def add(
    library: LibraryPath,
    models: Models,
    force: Annotated[bool, Option("--force", help="Replace models of the same name.")] = False,
    estimators: Learners = None,
    jobs: Jobs = None,
) -> None:
    """Add models to a library."""
    report_broken_plugins()
    with recog.Library.editing(library) as edited, progress("Adding") as advance:
        edited.add(models, force=force, estimators=estimators, jobs=jobs, progress=advance)
    _summarise(library, edited)


def remove(
    library: LibraryPath,
    names: Annotated[list[str], Argument(metavar="NAME", help="Models, named as `recog info` lists them.")],
) -> None:
    """Remove models from a library."""
    with recog.Library.editing(library) as edited:
        edited.remove(names)
    _summarise(library, edited)


def learn(
    library: LibraryPath,
    estimators: Annotated[list[str], Argument(metavar="ESTIMATOR", help="NAME, or NAME:option=value,...")],
    jobs: Jobs = None,
) -> None:
    """Store what estimators learn of a library's models.

    Otherwise, each search has them learn a model again when they first meet it.
    """
    with recog.Library.editing(library) as edited, progress("Learning") as advance:
        edited.learn(estimators, jobs=jobs, progress=advance)
    _summarise(library, edited)


def _summarise(path: Path, library: "recog.Library") -> None:
    say(f"{path}: {counted(len(library), 'model')}, {library.nbytes / 1e6:.1f} MB")
