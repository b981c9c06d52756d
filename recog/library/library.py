"""The library as users hold it."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeAlias

from recog.errors import InputError, LibraryError, PluginError
from recog.io.files import composed
from recog.library import files
from recog.library.building import Progress, gathered, new_entries, threads
from recog.library.entries import Entry
from recog.library.format import Reader, Writer
from recog.library.inputs import ModelsLike
from recog.library.shelf import Shelf, index_entries, shelve
from recog.models import Model
from recog.protocols import Estimator
from recog.registry import Registry

EstimatorChoice: TypeAlias = str | Estimator[Any] | Iterable[str | Estimator[Any]] | None

_BUILT_IN = ("points", "silhouettes")  # of a model's several descriptions, `library[name]` gives one of these first


class Library:
    """Known models, ready to be searched. Make one with `build` or `open`.

    `add`, `remove` and `learn` change this object only: files change with `save`, and a `Recognizer` keeps the
    library as it was when the recogniser was made.

    Attributes:
        names: The models' names, sorted.
        path: The file that this library was opened from or last saved to, if any.
        shelves: The models of each representation, by its name, as a `ModelSet`.
    """

    def __init__(self, reader: Reader, path: Path | None = None) -> None:
        self.path = path
        self._stored_fingerprint = reader.fingerprint
        self._hold(reader)

    @classmethod
    def build(
        cls,
        models: ModelsLike,
        *,
        estimators: EstimatorChoice = None,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> "Library":
        """A library in memory, from model files, folders of them, or sources such as `Mesh`.

        Args:
            estimators: Whose learned arrays to store, beside the default estimators'. Each representation that
                one of these serves describes every model that it accepts, so a model may have several.
            jobs: Threads; by default, one for each core available.
            progress: Called with the number of models done and their total.
        """
        library = cls(Writer().finish({"representations": {}}))
        library.add(models, estimators=estimators, jobs=jobs, progress=progress)
        return library

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> "Library":
        """Maps a stored library. Its pieces are read, and checked, when they are first used."""
        return cls(files.read_file(Path(path)), Path(path).absolute())

    @classmethod
    @contextmanager
    def editing(cls, path: str | os.PathLike[str]) -> Iterator["Library"]:
        """Opens a library, and saves it when the block ends without an error. Other writers wait meanwhile."""
        files.read_file(Path(path))  # so that a wrong path leaves no lock behind
        with files.locked(Path(path)):
            library = cls.open(path)
            yield library
            library.save(path)

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Writes the file whole or not at all.

        Without `force`, it replaces only an equal library, or the file that this one came from if no other writer
        has changed that since. It never replaces a file that is not a library.
        """
        target = Path(path)
        files.check_target(target, force=True)
        with files.locked(target):
            if not force and files.is_library(target):
                there = files.read_file(target).fingerprint
                own = self.path is not None and self.path.resolve() == target.resolve()
                if own and there not in (self.fingerprint, self._stored_fingerprint):
                    raise LibraryError(f"{target}: another writer changed it since it was opened; see Library.editing")
                files.check_target(target, force=own or there == self.fingerprint)
            files.replace_file(target, self._reader)
        self.path, self._stored_fingerprint = target.absolute(), self.fingerprint

    def add(
        self,
        models: ModelsLike,
        *,
        force: bool = False,
        estimators: EstimatorChoice = None,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Adds models as `build` does, leaving the others' work alone. `force` replaces models of the same name."""
        with threads(jobs) as pool:
            taken = () if force else self._places
            added = new_entries(models, taken, self.shelves, chosen_estimators(estimators), pool, progress)
            self._rewrite(added, {entry.model.name for entry in added}, pool)

    def remove(self, names: str | Iterable[str]) -> None:
        """Removes models by name."""
        unwanted = [names] if isinstance(names, str) else list(names)
        self.require(unwanted)
        with threads(None) as pool:
            self._rewrite([], set(map(composed, unwanted)), pool)

    def learn(self, estimators: EstimatorChoice, *, jobs: int | None = None, progress: Progress | None = None) -> None:
        """Has estimators learn every model that they serve, afresh, so that `save` stores their arrays."""
        chosen = chosen_estimators(estimators)
        self.require_served(chosen)
        served = {estimator.serves for estimator in chosen}
        entries = [entry for name in served for entry in self.shelves[name].entries()]
        with threads(jobs) as pool:
            taught = pool.map(lambda entry: entry.taught(chosen), entries)
            self._rewrite(gathered(taught, len(entries), progress), set(), pool)

    def check(self) -> None:
        """Verifies every checksum now. Raises LibraryError at the first that fails."""
        for shelf in self.shelves.values():
            shelf.check()

    def unchanged(self) -> AbstractContextManager[None]:
        """A context in which to read. Raises LibraryError if something has written into the library's file."""
        return files.unchanged(self._reader)

    def entries(self) -> list[Entry]:
        """All that is stored of each model by each of its representations, in the order of `names`."""
        entries = [entry for shelf in self.shelves.values() for entry in shelf.entries()]
        return sorted(entries, key=lambda entry: entry.model.name)

    @property
    def fingerprint(self) -> str:
        """A hash of all the content: equal libraries have equal fingerprints."""
        return self._reader.fingerprint

    @property
    def format(self) -> int:
        """The number of the format that its bytes have. Any change gives it the newest."""
        return self._reader.version

    @property
    def nbytes(self) -> int:
        """The size of its file."""
        return len(self._reader.content)

    def require(self, names: Iterable[str]) -> None:
        """Raises InputError for the first name that is no model here."""
        for name in names:
            if name not in self:
                hint = "".join(f"; did you mean {near!r}?" for near in get_close_matches(str(name), self.names, 1))
                raise InputError(f"the library has no model named {name!r}{hint}")

    def require_served(self, estimators: Iterable[Estimator[Any]]) -> None:
        """Raises PluginError for the first estimator that serves no model here."""
        for each in estimators:
            if each.serves not in self.shelves:
                raise PluginError(
                    f"estimator {each.name!r} serves {each.serves!r} models, and the library has none; "
                    f"it holds {', '.join(map(repr, self.shelves)) or 'no'} models"
                )

    def __getitem__(self, name: str) -> Model:
        self.require([name])
        shelf, number = self._places[composed(name)]
        return shelf[number]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and composed(name) in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<Library of {len(self)} models, {self.nbytes / 1e6:.1f} MB>"

    def __copy__(self) -> "Library":
        twin = object.__new__(Library)
        vars(twin).update(vars(self))
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (self._reader.content.tobytes(), self._reader.label)

    def _hold(self, reader: Reader) -> None:
        self._reader = reader
        self.shelves: Mapping[str, Shelf] = {name: Shelf(reader, name) for name in reader.manifest["representations"]}
        last_first = sorted(self.shelves.values(), key=lambda shelf: shelf.representation in _BUILT_IN)
        self._places = {name: (shelf, i) for shelf in last_first for i, name in enumerate(shelf.names)}
        self.names = tuple(sorted(self._places))

    def _rewrite(self, fresh: Sequence[Entry], changed: set[str], pool: Executor) -> None:
        """Puts in `fresh` entries. The `changed` models come or go, so their representations get new indexes."""
        before = self.entries()
        stale = {entry.model.representation for entry in (*before, *fresh) if entry.model.name in changed}
        entries = {_key(entry): entry for entry in before if entry.model.name not in changed}
        entries |= {_key(entry): entry for entry in fresh}
        writer, sections = Writer(), {}
        for representation in sorted({representation for representation, _ in entries}):
            kept = [entries[key] for key in sorted(entries) if key[0] == representation]
            in_order = representation not in stale and self.shelves[representation].names == tuple(
                entry.model.name for entry in kept
            )  # composing the names of format 1 may have changed their order
            indexes = self.shelves[representation].indexes() if in_order else index_entries(kept, pool)
            sections[representation] = shelve(writer, kept, indexes)
        self._hold(writer.finish({"representations": sections}))


def _key(entry: Entry) -> tuple[str, str]:
    return entry.model.representation, entry.model.name


def chosen_estimators(choice: EstimatorChoice) -> list[Estimator[Any]]:
    """Estimators from one name or instance, or from several."""
    return list(map(Registry.discover().estimator, listed_estimators(choice)))


def listed_estimators(choice: EstimatorChoice) -> list[str | Estimator[Any]]:
    """The names and instances in a choice."""
    return list(choice) if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice] if choice else []


def _from_bytes(content: bytes, label: str) -> Library:
    return Library(Reader(content, label))
