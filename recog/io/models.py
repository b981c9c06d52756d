"""Model files: meshes, and the tables of views and points."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import attrs
import numpy as np

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.mesh import Mesh
from recog.geometry.pose import view_rotation
from recog.io import limits
from recog.io.bop import MODELS_INFO, check_unit
from recog.io.checks import normalised
from recog.io.contents import silhouette_in
from recog.io.files import Blame, PathLike, beside, composed, listed, path_list, printable, suffix_of
from recog.io.images import IMAGE_SUFFIXES, open_picture, read_picture
from recog.io.meshes import MESH_SUFFIXES, read_mesh
from recog.io.tables import TABLE_SUFFIXES, Table, lists_files
from recog.sources import Aspect, PointCloud, PosedViews, ReferenceViews, Source

_POSED = ("image", "elevation", "azimuth")
_LANDMARKS = ("view", "point", "x", "y")
_CLOUD = ("x", "y", "z")
_PHOTOGRAPHS = ("view",)
_FORMS = (_POSED, _LANDMARKS, _CLOUD, _PHOTOGRAPHS)
_SUFFIXES = MESH_SUFFIXES | TABLE_SUFFIXES


def model_paths(paths: Iterable[PathLike] | PathLike) -> list[Path]:
    """The files given, and the model files in the folders given, each once."""
    found: dict[str, Path] = {}
    for path in map(Path, path_list(paths)):
        with Blame(path):
            files = _models_in(path) if path.is_dir() else [path]
            if not files:
                raise InputError(f"holds no model files ({_kinds()})")
        for file in files:
            if file.name != MODELS_INFO:  # as in `models/*`
                found.setdefault(os.path.abspath(file), file)
    return list(found.values())


def read_model(path: PathLike) -> Source:
    """The checked model of one file, named by its stem. Raises InputError, naming the file."""
    path = Path(path)
    name, suffix = composed(printable(path.stem)), suffix_of(path)
    with Blame(path):
        if suffix in TABLE_SUFFIXES:
            return normalised(_table_model(name, path))
        if suffix not in MESH_SUFFIXES:
            path.stat()  # a mistyped folder is missing, not of the wrong kind
            raise InputError(f"not a model file ({_kinds()})")
        mesh = normalised(attrs.evolve(read_mesh(path), name=name))
        assert isinstance(mesh, Mesh)
        check_unit(mesh, path)
        return mesh


def _models_in(folder: Path) -> list[Path]:
    files = (folder / name for name in listed(folder, _SUFFIXES))
    return [file for file in files if suffix_of(file) in MESH_SUFFIXES or not lists_files(file, MESH_SUFFIXES, _FORMS)]


def _kinds() -> str:
    return ", ".join(sorted(_SUFFIXES))


def _table_model(name: str, path: Path) -> Source:
    table = Table(path, _FORMS)
    if not len(table):
        raise InputError("has no rows under its header")
    limits.POINTS.check(len(table))
    if table.form == _POSED:
        return _posed_views(name, path, table)
    if table.form == _CLOUD:
        return PointCloud(name, table.numbers(*_CLOUD), table.words("point") if table.has("point") else ())
    if table.form == _PHOTOGRAPHS and any(map(table.has, _LANDMARKS[1:])):
        missing = ", ".join(column for column in _LANDMARKS if column not in table.header)
        raise InputError(f"a table of landmarks needs the columns {','.join(_LANDMARKS)}; it lacks {missing}")
    return _reference_views(name, path, table)


def _posed_views(name: str, path: Path, table: Table) -> PosedViews:
    """A view that cannot be used keeps its row: its mask is empty, and its name gives the cause."""
    angles = table.numbers("elevation", "azimuth", *(["roll"] if table.has("roll") else []))
    masks, names, photographs = [], [], []
    for image in table.words("image"):
        try:
            with Blame():
                mask, photograph = silhouette_in(open_picture(beside(path, image)))
            if not mask.any():
                raise InputError("no object stands out from a plain background")
            names.append(image)
        except InputError as error:
            mask, photograph = np.zeros((1, 1), bool), None
            names.append(f"{image} ({error})")
        masks.append(mask)
        photographs.append(photograph)
    if not any(mask.any() for mask in masks):
        raise InputError(f"none of its views can be used, such as {names[0]}")
    return PosedViews(name, tuple(masks), view_rotation(*angles.T), tuple(names), tuple(photographs))


def _reference_views(name: str, path: Path, table: Table) -> ReferenceViews:
    views = table.words("view")
    for column in filter(table.has, ("view", "aspect", "point")):
        table.check_spellings(column, views if column == "point" else ())
    rows_by_aspect = defaultdict(list)
    for row, aspect in enumerate(table.words("aspect") if table.has("aspect") else [""] * len(table)):
        rows_by_aspect[aspect].append(row)
    landmarks = table.form == _LANDMARKS
    points, places = (table.words("point"), table.numbers("x", "y", gaps=True)) if landmarks else ((), np.empty(0))
    aspects = []
    for aspect, rows in rows_by_aspect.items():
        view_numbers = _numbered(views[row] for row in rows)
        point_numbers = _numbered(points[row] for row in rows if landmarks)
        limits.POINTS.check(len(view_numbers) * len(point_numbers))
        grid = np.full((len(view_numbers), len(point_numbers), 2), np.nan)
        for row in rows if landmarks else ():
            cell = grid[view_numbers[views[row]], point_numbers[points[row]]]
            if not np.isnan(cell[0]) and not np.array_equal(cell, places[row]):
                raise table.fault(row, "point", f"{points[row]!r} has another place in the view {views[row]!r}")
            cell[:] = places[row]
        photographs = tuple(_photograph(path, view, needed=not landmarks) for view in view_numbers)
        if all(photograph is None for photograph in photographs):
            photographs = ()
        aspects.append(Aspect(grid, tuple(view_numbers), tuple(point_numbers), photographs, aspect))
    return ReferenceViews(name, tuple(aspects))


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(dict.fromkeys(names))}


def _photograph(table: Path, view: str, needed: bool) -> Array | None:
    if suffix_of(view) in IMAGE_SUFFIXES:
        return read_picture(beside(table, view))
    if needed:
        raise InputError(
            f"without the columns point, x and y, each view must name an image file, and {view!r} does not"
        )
    return None
