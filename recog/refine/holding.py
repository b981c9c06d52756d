"""Refining poses within their stable poses, for masks and for the photographs behind them."""

from collections.abc import Sequence

import attrs
import numpy as np

from recog.arrays import Array
from recog.geometry.stable import Rest
from recog.jit import kernel
from recog.refine.contour import Loss, match_contour
from recog.refine.gauss_newton import UNKNOWNS, Stiffness, accumulate, step
from recog.refine.resting import hold, laid, lay

_MOST_TILT, _MOST_GROWTH = 20.0, 0.2  # degrees, and the log of the scale: a free fit to a resting part is nearer


def laid_nearby(rest: Rest, pose: Array, spread: float) -> Array | None:
    """A row moved into its nearest stable pose on the plane; None if that is far, or the model is free."""
    if not len(rest.stable):
        return None
    (tilt,), (growth,) = laid(rest, poses := pose[None].copy(), spread)
    return poses[0] if tilt < _MOST_TILT and abs(growth) < _MOST_GROWTH else None


@kernel
def held_icp(
    rest: Rest,
    contour: Array,
    base: Array,
    scene: Array,
    pose: Array,
    spread: float,
    loss: Loss,
    stiffness: Stiffness,
    steps: int,
    work: Array,
) -> float:
    """As `contour.icp`, for a row that stays in its stable pose. Returns the cost after the last step."""
    keys, system = np.empty(contour.shape[1] + scene.shape[1], np.int32), np.empty((UNKNOWNS + 1, UNKNOWNS + 1))
    cost = np.inf
    for done in range(steps + 1 if contour.shape[1] else 0):
        cost = match_contour(contour, base, scene, pose, spread, loss, work, keys)
        system.fill(0.0)
        accumulate(work, len(keys), spread, system)
        if done < steps:
            hold(rest, pose, system)
            step(system, pose, spread, stiffness)
            lay(rest, pose, spread)
    return cost


@attrs.frozen(eq=False)
class HoldingTerm:
    """Implements `Term`, with a `Rest` for each pose. It comes last, and costs nothing."""

    rests: Sequence[Rest]
    spread: float

    def add_to(self, poses: Array, systems: Array) -> Array:
        for each in zip(self.rests, poses, systems, strict=True):
            _hold(*each)
        return np.zeros(len(poses))

    def lay(self, poses: Array) -> None:
        """Takes out what little the steps have left the plane by."""
        for k, rest in enumerate(self.rests):
            laid(rest, poses[k : k + 1], self.spread)


@kernel
def _hold(rest: Rest, pose: Array, system: Array) -> None:
    hold(rest, pose, system)
