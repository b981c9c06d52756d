"""What plugins implement, and the records that pass between the stages of the loop."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Generic, Protocol, TypeVar, runtime_checkable

import attrs
import numpy as np
from numpy.typing import ArrayLike

from recog.arrays import Array
from recog.fits import Fit
from recog.models import Model, ModelSet
from recog.options import Options
from recog.results import Detection, Trial
from recog.scene import Scene
from recog.sources import Source


@attrs.frozen(eq=False)
class Description:
    """A model as a representation stores it.

    Attributes:
        arrays: What verification and estimators need.
        codes: For each index, by name, a code (groups, dimensions) for each model group. Any numeric type: codes are
            stored as given and compared by Euclidean distance.
        info: Facts for `recog info`, in types that JSON can hold.
        notes: What the user should hear, such as a view that was left out.
    """

    arrays: Mapping[str, Array]
    codes: Mapping[str, Array]
    info: Mapping[str, Any] = attrs.field(factory=dict)
    notes: tuple[str, ...] = ()


@attrs.frozen(eq=False)
class Query:
    """One round of retrieval: the `neighbours` nearest model groups to each of `codes` (n, dimensions).

    A subclass may add what `Search.candidates` needs to read the hits, so that the search need not remember it.

    Attributes:
        index: A key of `Description.codes`, or None for a round that needs no retrieval.
        probes: How many cells of a large index to visit for each code.
        models: The only models wanted, by number. `Options.models` is applied besides.
    """

    index: str | None
    codes: Array
    neighbours: int = 1
    probes: int = 8
    models: Array | None = None


@attrs.frozen(eq=False)
class Hits:
    """For each code of a query, (n, neighbours), nearest first. `model` is -1 where there are no more neighbours.

    `group` is the row of that model's codes; `distance` is squared.
    """

    model: Array
    group: Array
    distance: Array


@attrs.frozen(eq=False)
class Candidates:
    """Model groups that may explain part of a scene: one row each. A representation's subclass adds the evidence."""

    models: ModelSet
    model: Array

    def __len__(self) -> int:
        return len(self.model)


@attrs.frozen(eq=False)
class Hypotheses:
    """Poses for candidates: any number for each.

    Attributes:
        candidate: The row (n,) of the candidate that each pose is for.
        projection: Matrices that take the candidate's model coordinates [X, 1] to its scene coordinates: (n, 2, 4)
            for an affine view, or (n, 3, 4) for a perspective one.
    """

    candidate: Array
    projection: Array


Served = TypeVar("Served", bound=Candidates)


class Estimator(Generic[Served]):
    """Turns candidates into poses. Write `estimate` for a batch, or `estimate_one`. Options are attrs fields.

    Estimators only propose: verification accepts. Calls may come from several threads at once.
    """

    name: ClassVar[str]
    serves: ClassVar[str]  # a representation's name

    def learn(self, model: Model) -> Mapping[str, Array]:
        """Arrays to keep for a model, read back with `candidates.models.learned(self, number)`."""
        return {}

    def estimate(self, candidates: Served) -> Hypotheses:
        """Poses for a batch of candidates, which is never empty."""
        proposals = {row: self.estimate_one(candidates, row) for row in range(len(candidates))}
        poses = {row: projection for row, projection in proposals.items() if projection is not None}
        return Hypotheses(np.array(list(poses), int), np.array(list(poses.values()) or np.empty((0, 2, 4)), float))

    def estimate_one(self, candidates: Served, row: int) -> Array | None:
        """A projection matrix for one candidate, or None to pass."""
        raise NotImplementedError("an estimator needs estimate() or estimate_one()")


class Scorer:
    """Weighs verified fits before selection. Options are attrs fields. Calls may come from several threads at once."""

    name: ClassVar[str]

    def score(self, fits: Sequence[Fit], scene: Scene) -> ArrayLike:
        """The log odds (n,) that each fit is right. `fits` is never empty; `Fit.log_odds` is verification's own."""
        raise NotImplementedError("a scorer needs score()")


class Search(Protocol):
    """The state of one scene's passage through the loop."""

    def queries(self) -> Iterator[Query]:
        """Rounds of retrieval. Each is verified before the next is drawn, so a search can stop once it is sure."""

    def candidates(self, query: Any, hits: Hits) -> Candidates:
        """The hits worth a pose."""

    def verify(self, candidates: Any, proposals: Mapping[str, Hypotheses]) -> None:
        """Back-project, refine and score what each estimator, by name, proposed for these candidates."""

    def detections(self) -> Sequence[Fit | Detection]:
        """Every verified fit, for the core to select from; or else the best detection for each piece of evidence."""

    def rejected(self) -> Sequence[Trial]:
        """Hypotheses that the search itself turned down. Called only for an explanation."""


class Matcher(Protocol):
    """A representation bound to a library's models and to options. Threads share it."""

    def search(self, scene: Scene) -> Search | None:
        """None where the scene holds nothing of this representation's kind."""


@runtime_checkable
class Refiner(Protocol):
    """A matcher that can also start from a given pose."""

    def refine(self, scene: Scene, model: int, start: Detection) -> Sequence[Fit]:
        """What becomes of `start`, a detection of this model. Raises InputError where it does not suit the scene."""


class Representation(Protocol):
    """How models and scenes break into groups, how a group becomes a code, and how a pose is verified."""

    @property
    def name(self) -> str: ...

    @property
    def default_estimators(self) -> tuple[str, ...]: ...

    def accepts(self, source: Source) -> bool: ...

    def describe(self, source: Any) -> Description:
        """Raises InputError, with the cause, for a source that makes no valid model."""

    def matcher(self, models: ModelSet, options: Options) -> Matcher: ...
