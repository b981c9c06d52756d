"""Running the clauses of the contract on a plugin."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs

from recog.errors import RecogError
from recog.protocols import Estimator, Scorer
from recog.registry import Registry
from recog.testing import scorer_clauses
from recog.testing.clauses import CLAUSES, CheckFailed, Subject


@attrs.frozen(eq=False)
class Check:
    """One clause of the contract, for one plugin. Calling it raises `CheckFailed` where the clause is broken."""

    name: str
    _subject: Subject | Scorer
    _clause: Callable[[Any], None]

    def __call__(self) -> None:
        try:
            self._clause(self._subject)
        except RecogError as error:
            raise CheckFailed(str(error)) from error

    def __str__(self) -> str:
        return f"{self._subject.name} {self.name}"


def checks_for(plugin: str | Estimator[Any] | Scorer) -> list[Check]:
    """The checks for an estimator or scorer, given as `Recognizer` takes it, or for a representation, by its name.

    A representation is checked through each of its default estimators. With pytest:

        @pytest.mark.parametrize("check", checks_for("mine"), ids=str)
        def test_conformance(check):
            check()
    """
    registry = Registry.discover()
    name = plugin.partition(":")[0].strip() if isinstance(plugin, str) else None
    kinds = {entry.kind for entry in registry.entries if entry.name == name}
    checks: list[Check] = []
    if isinstance(plugin, Scorer) or (isinstance(plugin, str) and "scorer" in kinds):
        checks += _checks(registry.scorer(plugin), scorer_clauses.CLAUSES)
    if isinstance(plugin, str) and "representation" in kinds and "estimator" not in kinds:
        for each in registry.representation(plugin).default_estimators:
            checks += _checks(Subject(registry.estimator(each)), CLAUSES)
    elif not isinstance(plugin, Scorer) and ("estimator" in kinds or not checks):
        checks += _checks(Subject(registry.estimator(plugin)), CLAUSES)
    return checks


def _checks(subject: Subject | Scorer, clauses: Sequence[Callable[[Any], None]]) -> list[Check]:
    return [Check(clause.__name__.replace("_", " "), subject, clause) for clause in clauses]


def check_plugin(plugin: str | Estimator[Any] | Scorer) -> None:
    """Run every check. Raises `CheckFailed`, with a line for each that fails."""
    failures = []
    for check in checks_for(plugin):
        try:
            check()
        except CheckFailed as failure:
            failures.append(f"{check}: {failure}")
    if failures:
        raise CheckFailed("\n".join(failures))
