"""How generated scenes are taken."""

import math

import attrs

from recog.errors import InputError
from recog.geometry.camera import Camera

_USUAL_SIZE = (640, 480)
_SIDES = (32, 10_000)  # pixels
_MOST_CLUTTER = 10_000
_MOST_NEIGHBOURS = 100
_MOST_PHOTOGRAPH_PIXELS = 16_000_000


@attrs.frozen(kw_only=True)
class Conditions:
    """The camera, and what spoils its pictures. The defaults give clean views from any side.

    Attributes:
        size: (width, height). By default the camera's, or twice its principal point, or 640 x 480.
        camera: Gives perspective views of meshes and 3-D points; without one, views are as from afar.
        elevation: The range of the camera's elevation, in degrees.
        roll: The largest turn of the picture to either side, in degrees.
        extent: The range of the object's size, as a share of the picture's shorter side.
        noise: The standard deviation, in pixels, of each point and of the outline; in a photograph, that of the
            sensor, in grey levels.
        occlusion: The share of the object's area, or of its points, that is hidden.
        clutter: The number of stray blobs, stray points, or unknown objects that lie about in a photograph.
        strangers: The share of scenes that show an unknown object instead.
        photograph: Whether meshes give photographs, and not masks.
    """

    size: tuple[int, int] | None = None
    camera: Camera | None = None
    elevation: tuple[float, float] = (-90, 90)
    roll: float = 180
    extent: tuple[float, float] = (0.4, 0.8)
    noise: float = 0
    occlusion: float = 0
    clutter: int = 0
    strangers: float = 0
    photograph: bool = False

    def __attrs_post_init__(self) -> None:
        most_clutter = _MOST_NEIGHBOURS if self.photograph else _MOST_CLUTTER
        rules = {
            "size": (all(_SIDES[0] <= side <= _SIDES[1] for side in self.frame), "have sides of 32 to 10,000 pixels"),
            "elevation": (-90 <= self.elevation[0] <= self.elevation[1] <= 90, "run upward within -90 to 90 degrees"),
            "roll": (0 <= self.roll <= 180, "lie within 0 to 180 degrees"),
            "extent": (0.02 <= self.extent[0] <= self.extent[1] <= 1, "run upward within 0.02 to 1"),
            "noise": (0 <= self.noise < math.inf, f"be 0 {'grey levels' if self.photograph else 'pixels'} or more"),
            "occlusion": (0 <= self.occlusion < 1, "be a share from 0 to under 1, such as 0.2"),
            "clutter": (0 <= self.clutter <= most_clutter, f"be a count from 0 to {most_clutter:,}"),
            "strangers": (0 <= self.strangers <= 1, "be a share from 0 to 1, such as 0.2"),
        }
        for name, (kept, rule) in rules.items():
            if not kept:
                raise InputError(f"{name} must {rule}, not {self.frame if name == 'size' else getattr(self, name)}")
        if self.photograph and math.prod(self.frame) > _MOST_PHOTOGRAPH_PIXELS:
            raise InputError(
                f"size must be at most {_MOST_PHOTOGRAPH_PIXELS:,} pixels for photographs, not {self.frame}"
            )
        if self.camera and self.camera.size and self.camera.size != self.frame:
            raise InputError(f"size is {self.frame}, but the camera is calibrated for {self.camera.size}")

    @property
    def frame(self) -> tuple[int, int]:
        """The (width, height) of the pictures."""
        if self.size or not self.camera:
            return self.size or _USUAL_SIZE
        return self.camera.size or (round(2 * self.camera.cx + 1), round(2 * self.camera.cy + 1))
