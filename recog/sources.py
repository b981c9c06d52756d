"""What a model is made from, beside a `Mesh`."""

from typing import TypeAlias

import attrs

from recog.arrays import Array
from recog.geometry.mesh import Mesh


@attrs.frozen(eq=False)
class PosedViews:
    """Silhouettes of one object: boolean `masks`, the camera's `rotations` (n, 3, 3), and names for messages.

    A photograph on a plain background may stand for a mask. `photographs` is empty, or has for each view None or the
    grey or RGB bytes behind its mask, at any scale.
    """

    name: str
    masks: tuple[Array, ...]
    rotations: Array
    view_names: tuple[str, ...] = ()
    photographs: tuple[Array | None, ...] = ()


@attrs.frozen(eq=False)
class Aspect:
    """Reference views of one side of an object.

    `points` is (views, points, 2), with NaN where a view lacks a point; it may hold no points if there are
    photographs. `photographs` is empty, or has grey or RGB bytes, or None, for each view.
    """

    points: Array
    view_names: tuple[str, ...] = ()
    point_names: tuple[str, ...] = ()
    photographs: tuple[Array | None, ...] = ()
    name: str = ""


@attrs.frozen(eq=False)
class ReferenceViews:
    """Interest points of one object in reference views, by aspect."""

    name: str
    aspects: tuple[Aspect, ...]


@attrs.frozen(eq=False)
class PointCloud:
    """Interest points (n, 3) of one object."""

    name: str
    points: Array
    point_names: tuple[str, ...] = ()


Source: TypeAlias = Mesh | PosedViews | ReferenceViews | PointCloud
