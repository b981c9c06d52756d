"""How representations and estimators read what a library holds."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Protocol

import attrs

from recog.arrays import Array

if TYPE_CHECKING:
    from recog.protocols import Estimator, Hits, Query


@attrs.frozen(eq=False)
class Model:
    """One model as its representation described it: read-only `arrays`, and `info` that JSON can hold."""

    name: str
    representation: str
    arrays: Mapping[str, Array]
    info: Mapping[str, Any]


class Column(Protocol):
    """The arrays of one name, for all models of a set, joined along their first axis without a copy."""

    @property
    def starts(self) -> Array:
        """Model m has rows starts[m] to starts[m + 1]; a model without this array has none."""

    def read(self, models: Array | None = None) -> Array:
        """All rows, once those of `models` (None: every model) have passed their checksums. Use only those."""


class ModelSet(Protocol):
    """The models of one representation, numbered in the order of their names."""

    @property
    def names(self) -> tuple[str, ...]: ...

    def __len__(self) -> int: ...

    def __getitem__(self, model: int) -> Model:
        """One model. Each array is checked when it is first read."""

    def column(self, name: str) -> Column:
        """For kernels that serve many models in one call."""

    def learned(self, estimator: "Estimator[Any]", model: int) -> Mapping[str, Array]:
        """What `estimator.learn` gives for a model: stored with the library, or else learned now and kept."""

    def retrieve(self, query: "Query", allowed: Array | None = None) -> "Hits":
        """The groups nearest to a query's codes, among the models that both it and `allowed` (sorted) permit."""
