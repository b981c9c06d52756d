"""A local frame about one object, in which its pose is well conditioned and the lens is undone."""

import math

import attrs
import numpy as np

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.geometry.pose import Pose
from recog.geometry.rows import DILATION, MAX_NEARNESS, ORIGIN_X, ORIGIN_Y, SCALE
from recog.jit import kernel

_NO_AIM = np.empty((0, 3))


@attrs.frozen(eq=False)
class Viewport:
    """Scene coordinates: pixels about `centre` in units of `radius`; with a camera, those of a virtual one.

    A mask's outline gives a viewport, and so does any pose. A `ball` is a model's centre x, y, z and its radius.

    Attributes:
        centre, radius: In pixels or, with a camera, on the virtual camera's plane z = 1.
        aim: The rotation from the camera to the virtual one, which looks at the object.
    """

    centre: tuple[float, float]
    radius: float
    aim: Array | None = None
    camera: Camera | None = None

    @classmethod
    def about(cls, pose: Pose, ball: Array, camera: Camera | None) -> "Viewport":
        """Centred on a model in this pose, with its radius as the unit."""
        middle = pose.rotation @ ball[:3]
        if camera is None:
            if pose.scale is None or pose.origin is None or not pose.scale > 0:
                raise InputError("without a camera, a pose needs a positive scale and an origin")
            x, y = pose.scale * middle[:2] + pose.origin
            return cls((x, y), pose.scale * ball[3])
        if pose.translation is None:
            raise InputError("with a camera, a pose needs a translation")
        middle = middle + pose.translation
        distance = float(np.linalg.norm(middle))
        if not (middle[2] > 0 and ball[3] < MAX_NEARNESS * distance):
            raise InputError("the pose puts the model behind the camera, or all but around it")
        return cls((0.0, 0.0), ball[3] / distance, aimed_at(middle), camera)

    @property
    def spread(self) -> float:
        """The tangent of the angle that one scene unit subtends; 0 without a camera."""
        return 0.0 if self.aim is None else self.radius

    @property
    def resolution(self) -> float:
        """The picture's pixels in a scene unit, at the centre."""
        middle, across, down = self.pixels(np.array([[0, 0], [0.1, 0], [0, 0.1]]))
        return 10 * math.sqrt(math.dist(across, middle) * math.dist(down, middle))

    def pose(self, row: Array, ball: Array) -> Pose:
        """A row of `geometry.rows` as a pose in the camera's frame."""
        rotation, place, gain = _placed(row, ball, *self.centre, self.radius, _NO_AIM if self.aim is None else self.aim)
        return Pose(rotation, None, gain, place[:2]) if self.aim is None else Pose(rotation, place)

    def row(self, pose: Pose, ball: Array) -> Array:
        """The inverse of `pose`, for one that `about` accepts."""
        if self.aim is None:
            assert pose.scale is not None
            rotation, gain, place = pose.rotation, pose.scale, pose.project(ball[None, :3])[0]
        else:
            middle = self.aim @ (pose.rotation @ ball[:3] + pose.translation)
            rotation, gain, place = self.aim @ pose.rotation, 1 / middle[2], middle[:2] / middle[2]
        return np.array([*rotation.ravel(), gain * ball[3] / self.radius, *(place - self.centre) / self.radius, 0.0])

    def measures(self, rows: Array, radii: Array, ups: Array) -> tuple[Array, Array | None, Array | None]:
        """What priors test, for models of these radii (n,) and up axes (n, 3): see `Priors.allow`."""
        forward = rows[:, 6:9] if self.aim is None else self.aim[:, 2] @ rows[:, :9].reshape(-1, 3, 3)
        heights, gains = -(forward * ups).sum(1), rows[:, SCALE] * self.radius / radii
        if self.aim is None:
            return heights, None, gains
        aside = np.linalg.norm(rows[:, ORIGIN_X:DILATION], axis=1) * self.radius
        return heights, np.hypot(1, aside) / (gains + 1e-300), None

    def pixels(self, points: Array) -> Array:
        """Scene coordinates (n, 2) as the picture's pixels."""
        plane = points * self.radius + self.centre
        if self.camera is None or self.aim is None:
            return np.asarray(plane)
        return self.camera.project(plane @ self.aim[:2] + self.aim[2])

    def points(self, pixels: Array) -> Array:
        """The inverse of `pixels`."""
        if self.camera is not None and self.aim is not None:
            rays = self.camera.normalise(pixels) @ self.aim[:, :2].T + self.aim[:, 2]
            pixels = rays[:, :2] / rays[:, 2:]
        return np.asarray((pixels - self.centre) / self.radius)


@kernel
def _placed(row: Array, ball: Array, x: float, y: float, radius: float, aim: Array) -> tuple[Array, Array, float]:
    """The rotation, the translation or else the origin, and the scale."""
    gain, rotation, place = row[SCALE] * radius / ball[3], np.empty((3, 3)), np.empty(3)
    x, y = row[ORIGIN_X] * radius + x, row[ORIGIN_Y] * radius + y
    for i in range(3):
        a, b, c = (aim[0, i], aim[1, i], aim[2, i]) if len(aim) else (1.0 * (i == 0), 1.0 * (i == 1), 1.0 * (i == 2))
        place[i] = (a * x + b * y + c) / gain
        for j in range(3):
            rotation[i, j] = a * row[j] + b * row[3 + j] + c * row[6 + j]
            place[i] -= rotation[i, j] * ball[j]
        place[i] *= 1.0 if len(aim) else gain
    return rotation, place, gain


def aimed_at(point: Array) -> Array:
    """The rotation from a camera to one that looks at a point before it, with its x axis still level."""
    forward = point / np.linalg.norm(point)
    right = np.array([forward[2], 0, -forward[0]]) / np.hypot(forward[0], forward[2])
    return np.array([right, np.cross(forward, right), forward])
