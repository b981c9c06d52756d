"""What the user already knows, as one test on poses."""

import numpy as np

from recog.arrays import Array
from recog.core.world import can_rest
from recog.fits import Fit
from recog.geometry.camera import Camera
from recog.models import Model
from recog.options import Options

_SCALE_TOLERANCE = 1.05
_SLACK_DEGREES, _SLACK_RATIO = 12.0, 1.25  # how far refinement may yet move a rough pose
_HIGHEST = 1.5  # radii: the centre of a part that leans on another, or lies on it
_PLANE_SLACK = 0.03  # of the camera's height: how far off one picture may put the height of a part that is not held
_OTHER_UNIT = 2.0  # a factor of distance that no look-alike explains
_AXES = {sign + name: float(sign + "1") * row for name, row in zip("xyz", np.eye(3), strict=True) for sign in ("", "-")}


class Priors:
    """Selection applies them to every fit. A search may also apply them early, to spend its effort on what is left."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.given = options.resting or (options.elevation, options.distance, options.scale) != (None, None, None)

    def up(self, model: Model) -> Array:
        """The unit vector from which a model's elevations are measured."""
        return _AXES[self.options.up or model.info.get("up", "z")]

    def allow(self, heights: Array, distances: Array | None, scales: Array | None, rough: bool = False) -> Array:
        """Which poses agree, given the sines (n,) of their elevations, and their distances or their scales."""
        allowed = np.ones(len(heights), bool)
        for agree in self._tests(heights, distances, scales, rough).values():
            allowed &= agree
        return allowed

    def near_plane(self, heights: Array, camera_heights: Array, rough: bool = False) -> Array:
        """Which meshes could lie on the plane or on each other, by the heights of their centres, in their radii."""
        slack = camera_heights * (_SLACK_RATIO - 1 if rough else _PLANE_SLACK)
        return np.asarray((-slack <= heights) & (heights <= _HIGHEST + slack))

    def objection(self, fit: Fit, camera: Camera | None = None) -> str:
        """The name of an option that rules out a fit, or ""."""
        pose = fit.pose if self.given else None
        if pose is None:
            return ""
        if self.options.resting and camera and can_rest(fit.model):
            heights = np.divide(_heights(fit, camera), fit.model.arrays["ball"][0, 3])
            if not self.near_plane(*heights):
                return "resting"
        distance = None if pose.translation is None else np.linalg.norm(pose.rotation @ fit.centre + pose.translation)
        measures = (-pose.rotation[2] @ self.up(fit.model), distance, pose.scale)
        height, distances, scales = (None if each is None else np.array(each) for each in measures)
        assert height is not None
        return next((name for name, agrees in self._tests(height, distances, scales, False).items() if not agrees), "")

    def _tests(self, heights: Array, distances: Array | None, scales: Array | None, rough: bool) -> dict[str, Array]:
        degrees, ratio = (_SLACK_DEGREES, _SLACK_RATIO) if rough else (1e-9, 1.0)
        known, tests = self.options, {}
        if known.elevation is not None:
            elevations = np.degrees(np.arcsin(heights.clip(-1, 1)))
            tests["elevation"] = _within(elevations, known.elevation[0] - degrees, known.elevation[1] + degrees)
        if known.distance is not None and distances is not None:
            tests["distance"] = _within(distances, known.distance[0] / ratio, known.distance[1] * ratio)
        if known.scale is not None and scales is not None:
            ratio = max(ratio, _SCALE_TOLERANCE)
            tests["scale"] = _within(scales, known.scale / ratio, known.scale * ratio)
        return tests


def off_plane(fit: Fit, camera: Camera | None) -> str:
    """In words, why a fit is not `near_plane`."""
    assert camera is not None
    height, camera_height = _heights(fit, camera)
    if height >= camera_height:
        return "it is above the horizon of the plane"
    if 1 / _OTHER_UNIT < (ratio := camera_height / (camera_height - height)) < _OTHER_UNIT:
        return f"its centre would be {abs(height):.3g} {'above' if height > 0 else 'under'} the plane"
    return f"the plane is {ratio:.3g} times as far away; are the camera's translation and the models in the same unit?"


def _heights(fit: Fit, camera: Camera) -> tuple[float, float]:
    """Of a fit's centre and of the camera, above the plane."""
    pose, plane = fit.pose, camera.plane
    assert pose is not None
    assert plane is not None
    return float(plane[0] @ (pose.rotation @ fit.centre + pose.tvec)) + plane[1], plane[1]


def _within(values: Array, low: float, high: float) -> Array:
    return np.asarray((low <= values) & (values <= high))
