"""Models as users give them: files, folders of files, and sources made in Python."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TypeAlias

from recog import io
from recog.errors import InputError
from recog.io.files import composed
from recog.sources import Source

ModelLike: TypeAlias = str | os.PathLike[str] | Source
ModelsLike: TypeAlias = ModelLike | Iterable[ModelLike]


def listed_models(models: ModelsLike, taken: Collection[str] = ()) -> list[Path | Source]:
    """A file or a source for each model. Reads no file, and refuses a name that repeats or is `taken`."""
    given = list(models) if isinstance(models, Iterable) and not isinstance(models, str) else [models]
    items: list[Path | Source] = []
    for model in given:
        if isinstance(model, str | os.PathLike):
            items += io.model_paths([model])
        elif isinstance(model, Source):
            items.append(model)
        else:
            kinds = "a path, Mesh, PosedViews, ReferenceViews or PointCloud"
            raise InputError(f"a model is {kinds}, not a {type(model).__name__}")
    if not items:
        raise InputError(f"no model files in {', '.join(map(str, given))}" if given else "no models were given")
    _check_names(items, taken)
    return items


def source_of(item: Path | Source) -> Source:
    """Read if it is a file, and checked."""
    return io.read_model(item) if isinstance(item, Path) else io.checked(item)


def label_of(item: Path | Source) -> str:
    """How messages name it."""
    return str(item) if isinstance(item, Path) else f"model {item.name!r}"


def _check_names(items: Iterable[Path | Source], taken: Collection[str]) -> None:
    holders: dict[str, Path | Source] = {}
    for item in items:
        name = composed(item.stem if isinstance(item, Path) else str(item.name))
        if name in taken:
            advice = "use --force (force=True) to replace it"
            raise InputError(f"{label_of(item)}: the library already has a model named {name!r}; {advice}")
        if name in holders:
            are_files = isinstance(item, Path) and isinstance(holders[name], Path)
            raise InputError(f"two models are named {name!r}" + (f": {holders[name]} and {item}" if are_files else ""))
        holders[name] = item
