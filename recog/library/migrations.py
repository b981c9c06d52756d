"""Reading libraries of earlier formats. A migration rewrites the manifest as it is read; no array moves."""

from typing import Any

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
    if section := manifest["representations"].get("silhouettes"):
        section["arrays"] = {_RENAMED_IN_2.get(name, name): pieces for name, pieces in section["arrays"].items()}
        for model in section["models"]:
            if model["info"]["kind"] == "mesh":
                model["notes"].append(_NO_SURFACE)


_MIGRATIONS = (_to_format_2,)
