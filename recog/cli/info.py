"""`recog info`."""

import json
from itertools import groupby
from operator import itemgetter
from typing import Annotated, Any

from typer import Option

import recog
from recog.cli.console import counted, printable, progress
from recog.cli.libraries import LibraryPath


def info(
    library: LibraryPath,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    symmetries: Annotated[bool, Option(help="Work out each mesh's symmetries.")] = True,
    stable: Annotated[bool, Option("--stable-poses", help="List each mesh's stable poses, a line for each.")] = False,
) -> None:
    """List a library's models, a line for each representation, and verify all its checksums."""
    opened = recog.Library.open(library)
    rows: list[dict[str, Any]] = []
    with opened.unchanged(), progress("Reading") as advance:
        opened.check()
        entries = opened.entries()
        for entry in entries:
            model = entry.model
            rows.append(
                {
                    "name": model.name,
                    "representation": model.representation,
                    "info": model.info,
                    "symmetry": _symmetry(model) if symmetries and (as_json or not stable) else None,
                    "stable_poses": _stable_poses(model),
                    "learned": list(entry.learned),
                    "notes": entry.notes,
                }
            )
            advance(len(rows), len(entries))
    rows.sort(key=lambda row: (row["name"], row["representation"] != opened[row["name"]].representation))
    if as_json:
        models = [first | {"others": others} for _, (first, *others) in groupby(rows, itemgetter("name"))]
        facts = {"format": opened.format, "bytes": opened.nbytes, "fingerprint": opened.fingerprint, "models": models}
        print(json.dumps(facts, indent=2, default=lambda symmetry: symmetry.as_dict()))
    else:
        size = f"{opened.nbytes / 1e6:.1f} MB"
        print(printable(f"{library}: {counted(len(opened), 'model')}, {size}, format {opened.format}, checksums pass"))
        (_print_stable_poses if stable else _print_table)(rows)


def _symmetry(model: "recog.Model") -> object:
    from recog.evaluation import symmetries
    from recog.silhouettes import mesh_of

    return symmetries(mesh_of(model)) if model.representation == "silhouettes" else None


def _stable_poses(model: "recog.Model") -> list[dict[str, Any]]:
    """For each, the model's direction that points up, and how high its origin then lies."""
    from recog.core.world import stable_poses

    return [{"up": pose.rotation[2].tolist(), "height": float(pose.tvec[2])} for pose in stable_poses(model)]


def _print_stable_poses(rows: list[dict[str, Any]]) -> None:
    from recog.cli.evaluate import print_rows

    cells = [
        (row["name"], str(number), *(f"{part:z.3f}" for part in pose["up"]), f"{round(pose['height'], 6):z.5g}")
        for row in rows
        for number, pose in enumerate(row["stable_poses"])
    ]
    print_rows([("model", "stable pose", "up x", "y", "z", "height of origin"), *cells], "<>>>>>")


def _print_table(rows: list[dict[str, Any]]) -> None:
    from rich.console import Console
    from rich.table import Table

    cells = [
        {
            "model": row["name"],
            "representation": row["representation"],
            "facts": ", ".join(f"{name} {_brief(value)}" for name, value in row["info"].items()),
            "symmetry": str(row["symmetry"] or ""),
            "stable poses": str(len(row["stable_poses"]) or ""),
            "learned": " ".join(dict.fromkeys(key.partition(":")[0] for key in row["learned"])),
            "notes": "; ".join(row["notes"]),
        }
        for row in rows
    ]
    headings = list(dict.fromkeys(heading for row in cells[:1] for heading in row if any(c[heading] for c in cells)))
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in cells:
        table.add_row(*(printable(row[heading]) for heading in headings))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 1000  # a line for each model, for grep
    console.print(table)


def _brief(value: object) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(_brief, value))})"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
