"""Models in the world whose z = 0 is the table."""

from weakref import WeakKeyDictionary

import numpy as np

from recog.arrays import Array
from recog.geometry.stable import stable_poses
from recog.models import Model

_NO_POSES = np.empty((0, 4))
_stable: WeakKeyDictionary[Model, Array] = WeakKeyDictionary()


def stable_poses_of(model: Model) -> Array:
    """As `geometry.stable` gives them. Only a mesh has any; where a library holds none, they are worked out now."""
    if model.representation != "silhouettes" or model.info["kind"] != "mesh":
        return _NO_POSES
    if model not in _stable:
        arrays = model.arrays
        stored = arrays.get("stable")
        _stable[model] = stable_poses(arrays["vertices"], arrays["faces"]) if stored is None else np.array(stored)
    return _stable[model]
