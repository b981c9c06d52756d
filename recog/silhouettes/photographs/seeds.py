"""Which of a window's region proposals to try, for which models, and how many of them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from recog.arrays import Array
from recog.proposals.window import Window
from recog.scene import Box
from recog.score.photographs import colour_mismatch
from recog.silhouettes.stages import Stages

_COLOUR_WEIGHT = 2.0  # of a mismatch with a model's colours, against the log odds of objectness
_BOX_WEIGHT = 14.0  # and of intersection over union with a detector's box
_MOST_COLOURED = 24  # with more coloured models than this, none gets regions of its own


class Quota(NamedTuple):
    """Of the proposals by `priority` (n,), so many are `glanced` at and `pursued`, for the models `only`."""

    only: Array | None
    priority: Array
    glanced: int
    pursued: int


def free_quotas(window: Window, stages: Stages) -> Iterator[Quota]:
    """For any model, by objectness; and for each with colours, some more that have those."""
    yield Quota(None, window.objectness, 70, 14)
    coloured = [model for model in stages.meshes.tolist() if "colours" in stages.models[model].arrays]
    for model in coloured if len(coloured) <= _MOST_COLOURED else ():
        yield Quota(np.array([model]), _priority(window, model, stages), 10, 1)


def target_quotas(window: Window, stages: Stages, targets: Mapping[str, int]) -> Iterator[Quota]:
    for model in stages.meshes.tolist():
        if count := targets.get(stages.models.names[model]):
            yield Quota(np.array([model]), _priority(window, model, stages), 20 + 10 * count, 3 + 2 * count)


def box_quota(window: Window, stages: Stages, box: Box) -> Quota:
    only = stages.labelled(box.label)
    priority = window.objectness if only is None else _priority(window, int(only[0]), stages)
    return Quota(only, priority / 2 + _BOX_WEIGHT * box_agreement(window.corners(window.proposals.members), box), 12, 4)


def box_agreement(corners: Array, box: Box) -> Array:
    """Intersection over union, for rows of left, top, right and bottom."""
    low, high = np.array([box.x, box.y]), np.array([box.x + box.width, box.y + box.height])
    shared = (np.minimum(corners[:, 2:], high) - np.maximum(corners[:, :2], low)).clip(0).prod(1)
    return np.asarray(shared / ((corners[:, 2:] - corners[:, :2]).prod(1) + box.width * box.height - shared))


def _priority(window: Window, model: int, stages: Stages) -> Array:
    colours = stages.photographs.viewer.colours(model)
    if not len(colours):
        return window.objectness
    seen = window.colours.T[..., None]
    mismatch = np.log1p((2 * (seen[0] - colours[:, 0])) ** 2)
    if abs(seen[1:]).max(initial=0) > 0.02:
        mismatch = mismatch + colour_mismatch(seen[1] + 1j * seen[2], colours[:, 1] + 1j * colours[:, 2])
    return np.asarray(window.objectness - _COLOUR_WEIGHT * mismatch.min(1))
