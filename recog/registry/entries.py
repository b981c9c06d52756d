"""From entry points, hooks and objects to entries, each either usable or with its fault."""

import os
import sys
from contextlib import redirect_stdout
from functools import cache
from importlib.metadata import Distribution, EntryPoint, entry_points
from types import ModuleType
from typing import Any

import attrs
import pluggy

from recog import hookspecs
from recog.protocols import Estimator, Scorer
from recog.registry.calls import one_line

_OWN_MODULES = "recog_plugins."  # these load first, so that installing a package cannot change what a name means
_SKIP_VARIABLE = "RECOG_SKIP_PLUGINS"
_REPRESENTATION_MEMBERS = ("default_estimators", "accepts", "describe", "matcher")


@attrs.frozen(eq=False)
class PluginEntry:
    """An estimator or scorer class, a representation, or (of kind "plugin") an entry point that gave none."""

    name: str
    kind: str
    value: Any = None
    distribution: Distribution | None = None
    error: str | None = None

    @property
    def origin(self) -> str:
        return self.distribution.name if self.distribution else "this process"

    @property
    def serves(self) -> str | None:
        """The name of an estimator's representation, if it gives one."""
        serves = getattr(self.value, "serves", None)
        return serves if self.kind == "estimator" and isinstance(serves, str) else None

    @property
    def problem(self) -> str:
        return f"{self.kind} {self.name!r} from {self.origin} is not used: {self.error}"


def load_installed() -> tuple[PluginEntry, ...]:
    """What the entry points give now. `installed` keeps the first answer."""
    skipped = os.environ.get(_SKIP_VARIABLE, "").replace(",", " ").split()
    points = [point for point in entry_points(group=hookspecs.GROUP) if point.name not in skipped]
    points.sort(key=lambda point: (not point.value.startswith(_OWN_MODULES), point.name, point.value))
    with redirect_stdout(sys.stderr):  # what a plugin prints on import must not end up among results
        return tuple(attrs.evolve(entry, distribution=point.dist) for point in points for entry in _load(point))


installed = cache(load_installed)


def _load(point: EntryPoint) -> list[PluginEntry]:
    try:
        plugin = point.load()
    except (Exception, SystemExit) as error:
        return [PluginEntry(point.name, "plugin", error=f"importing {point.value} failed: {one_line(error)}")]
    return entries_of(point.name, plugin)


def entries_of(name: str, plugin: object) -> list[PluginEntry]:
    """A plugin is an estimator or scorer class, a representation, or a module whose hooks list any number of those."""
    if isinstance(plugin, Estimator) or (isinstance(plugin, type) and issubclass(plugin, Estimator)):
        return [estimator_entry(plugin)]
    if isinstance(plugin, Scorer) or (isinstance(plugin, type) and issubclass(plugin, Scorer)):
        return [scorer_entry(plugin)]
    if not isinstance(plugin, ModuleType) and any(hasattr(plugin, member) for member in _REPRESENTATION_MEMBERS):
        return [_representation_entry(plugin)]
    return _hook_entries(name, plugin)


def _hook_entries(name: str, plugin: object) -> list[PluginEntry]:
    """What a plugin's hooks return. Each plugin has a manager of its own, so that its faults touch no other."""
    manager = pluggy.PluginManager(hookspecs.GROUP)
    manager.add_hookspecs(hookspecs)
    advice = "the hooks are recog_estimators(), recog_scorers() and recog_representations(), marked @recog.hookimpl"
    try:
        manager.register(plugin, name)
        manager.check_pending()
        entries = [_representation_entry(item) for given in manager.hook.recog_representations() for item in given]
        entries += [estimator_entry(item) for given in manager.hook.recog_estimators() for item in given]
        entries += [scorer_entry(item) for given in manager.hook.recog_scorers() for item in given]
    except pluggy.PluginValidationError as error:
        fault = " ".join(str(error).partition(" in plugin <")[0].split())
        return [PluginEntry(name, "plugin", error=f"{fault}; {advice}")]
    except Exception as error:
        return [PluginEntry(name, "plugin", error=f"a hook failed to return a list: {one_line(error)}")]
    return entries or [PluginEntry(name, "plugin", error=f"it provides nothing; {advice}")]


def estimator_entry(given: Any) -> PluginEntry:
    name = getattr(given, "name", None)
    if not (isinstance(given, type) and issubclass(given, Estimator)):
        error = "a plugin gives subclasses of recog.Estimator, not instances or other things"
    elif not isinstance(getattr(given, "serves", None), str):
        error = "its class attribute `serves` must name a representation"
    elif given.estimate is Estimator.estimate and given.estimate_one is Estimator.estimate_one:
        error = "it has neither estimate() nor estimate_one()"
    else:
        error = None
    return _named_entry(name, "estimator", given, error)


def scorer_entry(given: Any) -> PluginEntry:
    error: str | None
    if not (isinstance(given, type) and issubclass(given, Scorer)):
        error = "a plugin gives subclasses of recog.Scorer, not instances or other things"
    else:
        error = "it has no score()" if given.score is Scorer.score else None
    return _named_entry(getattr(given, "name", None), "scorer", given, error)


def _representation_entry(given: Any) -> PluginEntry:
    missing = [member for member in _REPRESENTATION_MEMBERS if not hasattr(given, member)]
    error = f"it lacks {', '.join(missing)}" if missing else None
    if isinstance(given, type):
        error = "a representation is given as an instance, not as a class"
    elif not missing and not _are_names(given.default_estimators):
        error = "its `default_estimators` must be a tuple of one name or more"
    return _named_entry(getattr(given, "name", None), "representation", given, error)


def _are_names(names: object) -> bool:
    return isinstance(names, tuple | list) and bool(names) and all(isinstance(name, str) for name in names)


def _named_entry(name: object, kind: str, given: Any, error: str | None) -> PluginEntry:
    if isinstance(name, str) and name.replace("-", "_").isidentifier():
        return PluginEntry(name, kind, given, error=error)
    error = error or "its class attribute `name` must be a word of letters, digits, - and _"
    return PluginEntry(getattr(given, "__name__", type(given).__name__), kind, given, error=error)
