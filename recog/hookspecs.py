"""The hooks that a plugin implements. They only hand objects over: the core orders, calls and guards those."""

from collections.abc import Iterable

import pluggy

from recog.protocols import Candidates, Estimator, Representation, Scorer

GROUP = "recog"  # of entry points, and pluggy's name for the project

hookimpl = pluggy.HookimplMarker(GROUP)
_hookspec = pluggy.HookspecMarker(GROUP)


@_hookspec
def recog_estimators() -> Iterable[type[Estimator[Candidates]]]:
    """The plugin's estimator classes. Each is instantiated with the options that the user gives."""
    return ()


@_hookspec
def recog_representations() -> Iterable[Representation]:
    """The plugin's representations, ready to use."""
    return ()


@_hookspec
def recog_scorers() -> Iterable[type[Scorer]]:
    """The plugin's scorer classes. The one chosen is instantiated with the options that the user gives."""
    return ()
