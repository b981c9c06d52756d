"""`recog plugins` and `recog plugins check`."""

import json
from typing import Annotated

import typer

from recog.cli.console import progress

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def plugins(
    context: typer.Context, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False
) -> None:
    """List estimators, scorers and representations, and say why any cannot be used."""
    if context.invoked_subcommand:
        return
    from recog.registry import Registry

    registry = Registry.discover()
    rows = registry.report()
    if as_json:
        print(json.dumps(rows, indent=2))
        return
    from rich.console import Console
    from rich.table import Table

    table = Table("name", "kind", "serves", "from", "options", box=None, pad_edge=False)
    for row in sorted(rows, key=lambda row: (row["kind"], row["serves"] or "", row["name"])):
        name = row["name"] + (" (broken)" if row["error"] else " *" if row["default"] else "")
        origin = f"{row['distribution']} {row['version']}" if row["distribution"] else "this process"
        options = "\n".join(f"{option}={value}" for option, value in row["options"].items())
        table.add_row(name, row["kind"], row["serves"], origin, options)
    Console(markup=False, emoji=False, highlight=False).print(table)
    print("* used by default", *registry.problems, sep="\n")


@app.command()
def check(
    name: Annotated[
        str, typer.Argument(help="An estimator or scorer, with any options as NAME:OPTION=VALUE, or a representation.")
    ],
) -> None:
    """Run the conformance checks on a plugin. The exit status is 1 if any fails."""
    from recog.testing import CheckFailed, checks_for

    with progress("Checking") as advance:
        checks, failures = checks_for(name), 0
        for done, each in enumerate(checks):
            advance(done, len(checks))
            try:
                each()
                print(f"pass  {each}", flush=True)
            except CheckFailed as failure:
                failures += 1
                print(f"FAIL  {each}: {failure}", flush=True)
    print(f"{len(checks) - failures} of {len(checks)} checks passed")
    raise typer.Exit(1 if failures else 0)
