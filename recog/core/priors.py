"""What the user already knows, as one test on poses."""

import numpy as np

from recog.arrays import Array
from recog.fits import Fit
from recog.models import Model
from recog.options import Options

_SCALE_TOLERANCE = 1.05
_SLACK_DEGREES, _SLACK_RATIO = 12.0, 1.25  # how far refinement may yet move a rough pose
_AXES = {sign + name: float(sign + "1") * row for name, row in zip("xyz", np.eye(3), strict=True) for sign in ("", "-")}


class Priors:
    """Selection applies them to every fit. A search may also apply them early, to spend its effort on what is left."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.given = (options.elevation, options.distance, options.scale) != (None, None, None)

    def up(self, model: Model) -> Array:
        """The unit vector from which a model's elevations are measured."""
        return _AXES[self.options.up or model.info.get("up", "z")]

    def allow(self, heights: Array, distances: Array | None, scales: Array | None, rough: bool = False) -> Array:
        """Which poses agree, given the sines (n,) of their elevations, and their distances or their scales."""
        allowed = np.ones(len(heights), bool)
        for agree in self._tests(heights, distances, scales, rough).values():
            allowed &= agree
        return allowed

    def objection(self, fit: Fit) -> str:
        """The name of an option that rules out a fit, or ""."""
        pose = fit.pose if self.given else None
        if pose is None:
            return ""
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


def _within(values: Array, low: float, high: float) -> Array:
    return np.asarray((low <= values) & (values <= high))
