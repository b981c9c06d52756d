"""The plugins of this process, by name."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import attrs

from recog.errors import InputError, PluginError
from recog.options import DEFAULT_SCORER
from recog.protocols import Estimator, Representation, Scorer
from recog.registry.calls import one_line
from recog.registry.entries import PluginEntry, entries_of, estimator_entry, installed, load_installed, scorer_entry
from recog.registry.options import option_defaults, read_options

Plugin = TypeVar("Plugin")


class Registry:
    """Estimator classes, scorer classes and representations by name. The first to claim a name keeps it."""

    def __init__(self, entries: Iterable[PluginEntry]) -> None:
        holders: dict[tuple[str, str], PluginEntry] = {}
        settled = []
        for entry in entries:
            holder = entry if entry.error else holders.setdefault((entry.kind, entry.name), entry)
            if holder is entry:
                settled.append(entry)
            elif holder.value is not entry.value:
                settled.append(attrs.evolve(entry, error=f"{holder.origin} already has that name"))
        self.representations: Mapping[str, Representation] = _working(settled, "representation")
        self.entries = tuple(map(self._with_representation, settled))
        self.estimators: Mapping[str, type[Estimator[Any]]] = _working(self.entries, "estimator")
        self.scorers: Mapping[str, type[Scorer]] = _working(self.entries, "scorer")

    @classmethod
    def discover(cls) -> "Registry":
        """What entry points provide, and what `register` has added. Never raises: see `problems`."""
        return cls([*installed(), *_registered.values()])

    @property
    def problems(self) -> list[str]:
        """One line for each plugin that cannot be used."""
        return [entry.problem for entry in self.entries if entry.error]

    def representation(self, name: str) -> Representation:
        """A representation by name, or a PluginError that says why not."""
        found: Representation = self._find("representation", name, self.representations)
        return found

    def estimator(self, wanted: "str | Estimator[Any]") -> Estimator[Any]:
        """An estimator from "name" or "name:option=value,...". An instance is checked and passed through."""
        if not isinstance(wanted, str):
            if not isinstance(wanted, Estimator):
                raise PluginError(f"an estimator is given by its name or as an instance, not as {wanted!r}")
            _raise_problem([self._with_representation(estimator_entry(type(wanted)))])
            return wanted
        made: Estimator[Any] = self._made("estimator", wanted, self.estimators)
        return made

    def scorer(self, wanted: str | Scorer) -> Scorer:
        """A scorer from "name" or "name:option=value,...". An instance is checked and passed through."""
        if isinstance(wanted, Scorer):
            _raise_problem([scorer_entry(type(wanted))])
            return wanted
        if not isinstance(wanted, str):
            raise PluginError(f"a scorer is given by its name or as an instance, not as {wanted!r}")
        made: Scorer = self._made("scorer", wanted, self.scorers)
        return made

    def report(self) -> list[dict[str, Any]]:
        """A row for each plugin, working or not, in types that JSON can hold."""
        defaults = {("estimator", name) for each in self.representations.values() for name in each.default_estimators}
        defaults.add(("scorer", DEFAULT_SCORER))
        return [
            {
                "name": entry.name,
                "kind": entry.kind,
                "distribution": entry.distribution and entry.distribution.name,
                "version": entry.distribution and entry.distribution.version,
                "error": entry.error,
                "serves": entry.serves,
                "options": option_defaults(entry.value),
                "default": (entry.kind, entry.name) in defaults and not entry.error,
            }
            for entry in self.entries
        ]

    def _with_representation(self, entry: PluginEntry) -> PluginEntry:
        if entry.kind != "estimator" or entry.error or entry.serves in self.representations:
            return entry
        return attrs.evolve(entry, error=f"it serves {entry.serves!r}, which no working plugin provides")

    def _made(self, kind: str, wanted: str, working: Mapping[str, Any]) -> Any:
        name, _, settings = wanted.partition(":")
        chosen = self._find(kind, name.strip(), working)
        label = f"{kind} {chosen.name!r}"
        options = read_options(chosen, label, settings)
        try:
            return chosen(**options)
        except (TypeError, ValueError) as error:
            raise InputError(f"{label}: {error.args[0] if error.args else error!r}") from error
        except Exception as error:
            raise PluginError(f"{label} failed to start: {one_line(error)}") from error

    def _find(self, kind: str, name: str, working: Mapping[str, Any]) -> Any:
        broken = [entry for entry in self.entries if entry.error and entry.kind in (kind, "plugin")]
        namesakes = [entry.problem for entry in broken if entry.name == name]
        if name in working:
            for problem in namesakes:
                logging.getLogger("recog").warning(problem)
            return working[name]
        suspects = [entry.problem for entry in broken if entry.kind == "plugin"]
        causes = namesakes or [f"there is no {kind} {name!r}", *suspects]
        raise PluginError("; ".join([*causes, f"working {kind}s: {', '.join(sorted(working)) or 'none'}"]))


_registered: dict[tuple[str, str], PluginEntry] = {}


def register(plugin: Plugin) -> Plugin:
    """Add an estimator or scorer class, a representation, or a module with hooks, for this process. Also a decorator.

    Registering a name again replaces it, as when a notebook's cell is run twice. An installed name is refused.
    """
    entries = entries_of(getattr(plugin, "__name__", type(plugin).__name__), plugin)
    added = {(entry.kind, entry.name): entry for entry in entries}
    # Not the kept answer: the caller may be an installed module that is only half imported.
    trial = Registry([*load_installed(), *(_registered | added).values()])
    _raise_problem(entry for entry in trial.entries if not entry.distribution and (entry.kind, entry.name) in added)
    _registered.update(added)
    return plugin


def unregister(name: str) -> None:
    """Undo `register` for an estimator, scorer or representation."""
    for kind in ("estimator", "scorer", "representation"):
        _registered.pop((kind, name), None)


def _working(entries: Iterable[PluginEntry], kind: str) -> dict[str, Any]:
    return {entry.name: entry.value for entry in entries if entry.kind == kind and not entry.error}


def _raise_problem(entries: Iterable[PluginEntry]) -> None:
    for entry in entries:
        if entry.error:
            raise PluginError(entry.problem)
