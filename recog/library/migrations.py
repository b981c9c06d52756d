"""Reading libraries of earlier formats. A migration rewrites the manifest as it is read; no array moves."""

from typing import Any

from recog.io.files import composed

Manifest = dict[str, Any]

_NO_SURFACE = "stored without colours and inner detail; for photographs, add its file again with --force"
_RENAMED_IN_2 = {
    "wings": "adjacency",
    "rims": "contours",
    "sights": "directions",
    "pictured": "given_contours",
    "slack": "tolerance",
}


def migrated(manifest: Manifest, version: int) -> Manifest:
    """The manifest of a library of this format, as the newest format would have it."""
    for migrate in _MIGRATIONS[version - 1 :]:
        migrate(manifest)
    return manifest


def _to_format_2(manifest: Manifest) -> None:
    """Photographs are compared with the mesh that format 1 kept for outlines, as with any mesh without colours."""
    _compose_names([model for section in manifest["representations"].values() for model in section["models"]])
    if section := manifest["representations"].get("silhouettes"):
        section["arrays"] = {_RENAMED_IN_2.get(name, name): pieces for name, pieces in section["arrays"].items()}
        for model in section["models"]:
            if model["info"]["kind"] == "mesh":
                model["notes"].append(_NO_SURFACE)


def _compose_names(models: list[dict[str, Any]]) -> None:
    """Format 1 kept accents as a file's name had them, so two models may differ in nothing else."""
    taken = {model["name"] for model in models}
    for model in models:
        if (name := composed(model["name"])) != model["name"]:
            while name in taken:
                name += "~"
            taken.add(name)
            model["name"] = name


_MIGRATIONS = (_to_format_2,)
