"""Results for a terminal. Column widths are known beforehand, so that rows can be printed as they come."""

import math

import attrs

from recog.cli.console import printable
from recog.geometry.camera import Camera
from recog.geometry.covariance import deviations
from recog.geometry.pose import Pose
from recog.results import Detection, Result

_REJECTED_SHOWN = 5
_DIGITS = 5  # of the distance from the camera, in whatever unit
_ANGLES, _PLACE, _DOUBT = "{:>9}  {:>7}  {:>6}", "{:>9} {:>9} {:>9}", "{:>10}  {:<13}"
_WORLD = _PLACE + "  {:>7}  {:>11}"


@attrs.frozen
class ResultTable:
    """`scene_width` and `model_width` are the lengths of the longest names. The scenes' `camera` picks columns."""

    scene_width: int
    model_width: int
    camera: Camera | None = None

    def header(self) -> str:
        columns = [_ANGLES.format("elevation", "azimuth", "roll")]
        if self.camera and self.camera.plane:
            columns = [_WORLD.format("world x", "y", "z", "heading", "stable pose")]
        elif self.camera:
            columns.append(_PLACE.format("x", "y", "z"))
        if self.camera:
            columns.append(_DOUBT.format("± position", "± degrees"))
        return self._line("scene", "  ".join([self._model("model"), "score", *columns, "box centre"]))

    def rows(self, result: Result) -> str:
        cells = []
        for detection in result.detections:
            cells.append(self._detection(detection) + "  (ambiguous)" * bool(detection.alternatives))
            cells += [f"{self._detection(other)}  (alternative)" for other in detection.alternatives]
        if result.error:
            cells.append(f"error: {result.error.removeprefix(f'{result.scene}: ')}")
        cells = cells or [f"nothing known here: {result.reason}" if result.reason else "nothing known here"]
        if result.exif_camera:
            cells.append(f"camera from EXIF: a focal length of {result.exif_camera.fx:.0f} pixels")
        cells += [
            f"{self._detection(t.detection)}  (turned down: {t.reason})" for t in result.rejected[:_REJECTED_SHOWN]
        ]
        cells += [f"tried {step}" for step in result.steps]
        return "".join(self._line("" if row else result.scene, cell) for row, cell in enumerate(cells))

    def _detection(self, detection: Detection) -> str:
        pose, world, box, blank = detection.pose, detection.world, detection.box, [""] * 5
        place, doubt, more = _place(pose, pose), _doubt(detection), ""
        columns = [_ANGLES.format(*([f"{angle:z.1f}" for angle in pose.angles] if pose else blank))]
        if self.camera and self.camera.plane:
            stable = "-" if detection.stable_pose is None else detection.stable_pose
            cells = [*_place(world, pose), f"{world.heading:z.1f}", stable] if world else blank
            columns = [_WORLD.format(*cells)]
        elif self.camera:
            columns.append(_PLACE.format(*place or blank))
        elif place:  # by a camera that was not known beforehand
            more = f"  at {', '.join(place)}" + ("  ± {} and ± {} degrees".format(*doubt) if doubt else "")
        if self.camera:
            columns.append(_DOUBT.format(*doubt or blank))
        centre = f"{box[0] + box[2] / 2:z.0f}, {box[1] + box[3] / 2:z.0f}" if box else ""
        return "  ".join([self._model(detection.model), f"{detection.score:5.2f}", *columns, f"{centre:10}"]) + more

    def _model(self, name: str) -> str:
        return name.ljust(max(self.model_width, len("model")))

    def _line(self, scene: str, rest: str) -> str:
        return printable(f"{scene.ljust(max(self.scene_width, len('scene')))}  {rest}".rstrip()) + "\n"


def _place(pose: Pose | None, seen: Pose | None) -> list[str]:
    """A pose's translation, to as many decimals as suit the distance of the pose that was `seen`."""
    if pose is None or pose.translation is None or seen is None:
        return []
    decimals = max(_DIGITS - 1 - math.floor(math.log10(math.hypot(*seen.tvec) or 1)), 0)
    return [f"{value:z.{decimals}f}" for value in pose.translation]


def _doubt(detection: Detection) -> list[str]:
    if detection.covariance is None:
        return []
    position, degrees, unbounded = deviations(detection.covariance)
    rounded = (f"{float(f'{value:.2g}'):g}" for value in (position, degrees))
    return [next(rounded), "any" if unbounded > 1 else next(rounded) + ", any spin" * unbounded]
