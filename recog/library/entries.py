"""A model on its way into a library: described by its representation, and learned by estimators."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np
from xxhash import xxh3_64_hexdigest

from recog import registry
from recog.arrays import Array
from recog.errors import InputError, PluginError
from recog.geometry.mesh import Mesh
from recog.models import Model
from recog.protocols import Estimator, Representation, Scorer
from recog.registry.calls import one_line
from recog.registry.options import declares_options
from recog.sources import Source

_PLAIN_KINDS = "biufcSU"  # numbers and text: elements that are nothing but their bytes


@attrs.frozen(eq=False)
class Entry:
    """All that a library holds of one model. `learned` is keyed by `learning_key`."""

    model: Model
    codes: Mapping[str, Array]
    notes: tuple[str, ...]
    learned: Mapping[str, Mapping[str, Array]] = attrs.field(factory=dict)

    def taught(self, estimators: Iterable[Estimator[Any]]) -> "Entry":
        """This entry, with what those of `estimators` that serve it learn."""
        served = [each for each in estimators if each.serves == self.model.representation]
        learned = {learning_key(each): learn(each, self.model) for each in served}
        return attrs.evolve(self, learned={**self.learned, **learned})


def describe(source: Source, representation: Representation) -> Entry:
    """Raises InputError for a source that makes no model, and PluginError for a representation at fault."""
    try:
        description = representation.describe(source)
        arrays, codes = _storable(description.arrays), _storable(description.codes)
        info = json.loads(json.dumps(dict(description.info)))
        if isinstance(source, Mesh) and source.up != "z":
            info["up"] = source.up
        for name, rows in codes.items():
            if rows.ndim != 2 or rows.dtype.kind not in "iuf" or not rows.shape[1] or not np.isfinite(rows).all():
                raise ValueError(f"the codes '{name}' are no matrix of finite real numbers")
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = one_line(error)
        raise PluginError(f"representation {representation.name!r} failed on {source.name!r}: {cause}") from error
    return Entry(Model(source.name, representation.name, arrays, info), codes, tuple(description.notes))


def learn(estimator: Estimator[Any], model: Model) -> Mapping[str, Array]:
    """What an estimator learns of a model, as it would come back from a file."""
    return _storable(registry.learn(estimator, model))


def learning_key(estimator: Estimator[Any] | Scorer) -> str:
    """A plugin's name and options: what an estimator's arrays are stored under."""
    kind = type(estimator)
    if attrs.has(kind):
        options = [field.name for field in attrs.fields(kind) if field.init]
    else:
        options = [name for name in vars(estimator) if not name.startswith("_")]
    settings = ",".join(f"{name}={_setting(getattr(estimator, name))}" for name in sorted(options))
    return f"{estimator.name}:{settings}" if settings else estimator.name


def learning_identity(estimator: Estimator[Any]) -> object:
    """Equal for instances that are sure to learn the same, so that a new `Recognizer` need not learn again."""
    kind = type(estimator)
    return (kind, learning_key(estimator)) if declares_options(kind) else id(estimator)


def _setting(value: object) -> str:
    """The same text for 2 and 2.0, and different texts for long arrays, whose middle `str` leaves out."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return xxh3_64_hexdigest(value.tobytes()) if isinstance(value, np.ndarray) else str(value)


def _storable(arrays: Mapping[str, Array]) -> dict[str, Array]:
    stored = {}
    for name, values in arrays.items():
        array = np.asarray(values)
        if not isinstance(name, str) or array.dtype.kind not in _PLAIN_KINDS:
            raise TypeError(f"{name!r} is no named array of numbers or text")
        stored[name] = np.array(array, array.dtype.newbyteorder("<"), order="C")
        stored[name].flags.writeable = False
    return stored
