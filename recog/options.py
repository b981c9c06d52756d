"""What steers a search, from Python and the command line alike."""

import math
from collections.abc import Iterable
from numbers import Integral
from typing import Literal, TypeAlias, get_args

import attrs

from recog.errors import InputError

EVEN_ODDS = 0.5
DEFAULT_SCORER = "logistic"

Axis: TypeAlias = Literal["x", "y", "z", "-x", "-y", "-z"]


def _names(names: str | Iterable[str] | None) -> tuple[str, ...] | None:
    return (names,) if isinstance(names, str) else None if names is None else tuple(names)


def _region(given: Iterable[float] | None) -> tuple[float, float, float, float] | None:
    if given is None:
        return None
    try:
        x, y, width, height = map(float, given)
    except (TypeError, ValueError):
        raise InputError(f"region must be four numbers, x, y, width and height, not {given!r}") from None
    if not (math.isfinite(x + y + width + height) and width > 0 and height > 0):
        raise InputError(f"region must be finite, with a positive width and height, not {(x, y, width, height)}")
    return x, y, width, height


@attrs.frozen(kw_only=True)
class Options:
    """How to search, and what is already known.

    Attributes:
        min_score: The least score reported; 0 always gives the best guess.
        refine: False reports poses as the estimator proposed them.
        explain: Whether results say what was tried and turned down.
        models: The only models that may be present.
        elevation: The range of the camera's elevation, in degrees.
        up: The model's axis from which that range is measured. By default its file format's: y for glTF, or else z.
        distance: The range of the distance from the camera to the model's centre, in the model's unit.
        scale: Pixels for each unit of the model, as under a telecentric lens.
        region: x, y, width and height: only objects whose centre is drawn in this box are wanted.
        max_instances: The most detections in a scene.
        resting: Whether meshes rest in a stable pose on the world's z = 0 plane, on its +z side.
    """

    min_score: float = EVEN_ODDS
    refine: bool = True
    explain: bool = False
    models: tuple[str, ...] | None = attrs.field(default=None, converter=_names)
    elevation: tuple[float, float] | None = None
    up: Axis | None = None
    distance: tuple[float, float] | None = None
    scale: float | None = None
    max_instances: int | None = None
    region: tuple[float, float, float, float] | None = attrs.field(default=None, converter=_region)
    resting: bool = False

    def __attrs_post_init__(self) -> None:
        if not 0 <= self.min_score <= 1:
            raise InputError(f"min_score must lie between 0 and 1, not {self.min_score}")
        if self.elevation is not None and not -90 <= self.elevation[0] <= self.elevation[1] <= 90:
            raise InputError(f"elevation must run from low to high within -90 to 90 degrees, not {self.elevation}")
        if self.up is not None and self.up not in get_args(Axis):
            raise InputError(f"up must be one of {', '.join(get_args(Axis))}, not {self.up!r}")
        if self.distance is not None and not 0 <= self.distance[0] <= self.distance[1]:
            raise InputError(f"distance must run from near to far, from 0 up, not {self.distance}")
        if self.scale is not None and not 0 < self.scale < float("inf"):
            raise InputError(f"scale must be positive, not {self.scale}")
        if self.max_instances is not None and not (isinstance(self.max_instances, Integral) and self.max_instances > 0):
            raise InputError(f"max_instances must be a whole number from 1 up, not {self.max_instances}")

    def check_camera(self, has_camera: bool) -> None:
        """Raises InputError where what is known means nothing for a scene with, or without, a camera."""
        if self.distance is not None and not has_camera:
            raise InputError("a range of distance needs a camera")
        if self.scale is not None and has_camera:
            raise InputError("a known scale is for pictures without a camera; with one, give a range of distance")

    def check_size(self, size: tuple[int, int] | None) -> None:
        """Raises InputError where the region lies outside a picture of this width and height."""
        if self.region is not None and size is not None:
            x, y, width, height = self.region
            if not (-width < x < size[0] and -height < y < size[1]):
                raise InputError(f"the region lies outside the picture, which is {size[0]} x {size[1]}")
