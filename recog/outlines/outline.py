"""A scene's outline, made ready for retrieval and alignment."""

import attrs
import numpy as np

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.geometry.rows import turn
from recog.geometry.viewport import Viewport
from recog.jit import kernel
from recog.outlines.sampling import sample
from recog.outlines.tracing import gyration_frame, loop_moments

_WIDEST_SPREAD = 2.0  # the tangent of the angle that a radius of gyration may take up
_CLOSED_ENOUGH, _BENT_ENOUGH = 0.6, 0.2  # as two thirds of a circle, and as a rectangle of 1 by 9
_LEAST_WIDTH = 1.2  # in pixels, on average


@attrs.frozen(eq=False)
class Outline:
    """Loops in scene coordinates: centred on the centroid, with the radius of gyration as the unit.

    Attributes:
        points, starts: The loops, as `trace` gives them.
        coarse, fine: Evenly spaced, smoothed points and outward normals: rows x, y, nx, ny.
        length: Of all loops.
        noise_scale: The finest detail that is judged: `noise_pixels` pixels, which is one except in a large picture.
        roughness: How far the edge typically strays from its own smoothed course, in noise scales.
        viewport: The way between scene coordinates and pixels.
        is_cut: Whether some of the loops is no real edge, and is left out of `coarse`, `fine` and `length`.
        ignored: Which of `points` those are.
        pixels: `points` as they were traced.
        sampled: Which of `points` each of the `fine` ones stands for.
    """

    points: Array
    starts: Array
    coarse: Array
    fine: Array
    length: float
    noise_scale: float
    noise_pixels: float
    roughness: float
    viewport: Viewport
    is_cut: bool
    ignored: Array
    pixels: Array
    sampled: Array

    @classmethod
    def of(cls, pixels: Array, starts: Array, camera: Camera | None, ignored: Array | None = None) -> "Outline":
        """From traced loops. `ignored` marks points that are no part of the object's own edge."""
        points = pixels.copy() if camera is None else camera.normalise(pixels)
        aim = None if camera is None else _aim(points, starts)
        x, y, radius = _centre(points, starts)
        if not 0 < radius < (np.inf if camera is None else _WIDEST_SPREAD):
            raise InputError("an object fills too wide an angle for this camera: is its focal length in pixels?")
        is_cut = ignored is not None
        ignored = np.zeros(len(points), bool) if ignored is None else ignored
        coarse, fine, sampled, length, noise_scale, pixel, roughness = sample(points, starts, ignored)
        viewport = Viewport((x, y), radius, aim, camera)
        noise = noise_scale, noise_scale / pixel, roughness
        return cls(points, starts, coarse, fine, length, *noise, viewport, is_cut, ignored, pixels, sampled)

    @property
    def is_shape(self) -> bool:
        """False for a line one pixel wide."""
        return self.width * self.noise_pixels > _LEAST_WIDTH

    @property
    def width(self) -> float:
        """The mean thickness, in noise scales."""
        return 2 * float(loop_moments(self.points, self.starts)[:, 0].sum()) / (self.length * self.noise_scale + 1e-30)

    @property
    def straightness(self) -> float:
        """1 where the edge faces one way or two opposite ways, and 0 for a circle or a square."""
        return float(abs(((self.fine[2] + 1j * self.fine[3]) ** 2).mean()))

    @property
    def size(self) -> float:
        """The radius of gyration, in noise scales."""
        return 1 / self.noise_scale

    @property
    def telling_edge(self) -> float:
        """The real edge's length in noise scales, less if it fixes no pose by facing one way, or two opposite ways."""
        normals = self.fine[2] + 1j * self.fine[3]
        closed, bent = (1 - abs(normals.mean())) / _CLOSED_ENOUGH, (1 - self.straightness) / _BENT_ENOUGH
        return self.length / self.noise_scale * max(float(min(closed, 1) ** 2 * min(bent, 1)), 1e-6)


@kernel
def _aim(points: Array, starts: Array) -> Array:
    """Turn the camera towards the centroid of loops on its plane z = 1, move them along, and return that rotation."""
    rotation, step = np.zeros(9), np.empty(9)
    rotation[0] = rotation[4] = rotation[8] = 1
    for _ in range(3):  # turning changes the shape, and so moves the centroid a little
        x, y, _ = gyration_frame(points, starts)
        gain = 2 / (1 + np.sqrt(1 + x * x + y * y))
        for k in range(9):
            step[k] = k % 4 == 0
        turn(step, gain * y, -gain * x, 0.0)
        turn(rotation, gain * y, -gain * x, 0.0)
        for k in range(len(points)):
            u, v = points[k, 0], points[k, 1]
            near = 1 / max(step[6] * u + step[7] * v + step[8], 0.0)  # behind the camera, infinite
            points[k, 0] = (step[0] * u + step[1] * v + step[2]) * near
            points[k, 1] = (step[3] * u + step[4] * v + step[5]) * near
    return rotation.reshape(3, 3)


@kernel
def _centre(points: Array, starts: Array) -> tuple[float, float, float]:
    """Move loops into scene coordinates, and return the frame that they had."""
    x, y, radius = gyration_frame(points, starts)
    for k in range(len(points)):
        points[k, 0], points[k, 1] = (points[k, 0] - x) / radius, (points[k, 1] - y) / radius
    return x, y, radius
