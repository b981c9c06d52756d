"""How far poses lie from the true ones, allowing for symmetry.

MSSD and MSPD follow Hodan et al., "BOP Challenge 2020 on 6D Object Localization": the largest distance between a
vertex in the two poses, in space or in the picture, under the symmetry that makes it least.
"""

from collections.abc import Sequence

import attrs
import numpy as np
from scipy.spatial.distance import cdist

from recog.arrays import Array
from recog.evaluation.symmetry import Symmetry, about
from recog.geometry.bounds import bounding_ball
from recog.geometry.camera import Camera
from recog.geometry.covariance import difference, sigmas
from recog.geometry.pose import Pose, rotation_angle
from recog.jit import kernel, subkernel

_DIAMETER_STEPS = 256  # outlying vertices compared with all others at a time
_DIAMETER_ERROR = 1e-4  # without any, every vertex of a ball would have to be compared
_AT_ONCE = 4096  # poses compared with every symmetry at a time
_REVERSE_DEPTH = np.array([[1], [1], [-1]])


@attrs.frozen(eq=False)
class Shape:
    """What is known of a model. MSSD and MSPD need its `vertices` (n, 3)."""

    symmetry: Symmetry = attrs.field(factory=Symmetry)
    vertices: Array | None = None
    diameter: float = np.nan
    centre: Array = attrs.field(factory=lambda: np.zeros(3))

    @classmethod
    def of(cls, vertices: Array, symmetry: Symmetry, diameter: float | None = None) -> "Shape":
        centre, _ = bounding_ball(vertices)
        shuffled = np.random.default_rng(0).permutation(vertices)  # so that the first few refute a wrong symmetry
        return cls(symmetry, shuffled, diameter or _diameter(vertices, centre), centre)


def _diameter(vertices: Array, centre: Array) -> float:
    """The largest distance between vertices. One of its ends lies at least half of it from any centre."""
    radii = np.linalg.norm(vertices - centre, axis=1)
    outlying, radii = vertices[np.argsort(-radii)], np.sort(radii)[::-1]
    best = 0.0
    for start in range(0, len(outlying), _DIAMETER_STEPS):
        if 2 * radii[start] <= best * (1 + _DIAMETER_ERROR):
            break
        far_enough = outlying[start:][radii[start:] >= best - radii[start]]
        best = max(best, cdist(outlying[start : start + _DIAMETER_STEPS], far_enough).max())
    return best


def pose_errors(
    shape: Shape, true: Sequence[Pose], found: Sequence[Pose], cameras: Sequence[Camera | None], most_pixels: float
) -> Array:
    """Rows of the rotation's error in degrees, MSSD in diameters and MSPD in pixels; NaN where one does not apply.

    The true poses all have a translation, or none has. Without one, reflections count as symmetries too, with depth
    reversed, since that leaves the silhouette as it was; and MSSD takes the centre's depth to be right.
    An MSPD over `most_pixels`, or an MSSD over both the diameter and a tenth of the distance, is infinite.
    """
    perspective = true[0].translation is not None
    transforms = shape.symmetry.transforms(mirrored=not perspective)
    hands = np.sign(np.linalg.det(transforms))
    true_turns, found_turns = (np.array([pose.rotation for pose in poses], float) for poses in (true, found))
    errors = np.full((len(true), 3), np.nan)
    errors[:, 0], nearest = _rotation_errors(true_turns, found_turns, transforms[:, :3, :3], hands)
    if shape.symmetry.spherical:
        errors[:, 0] = 0
    if (vertices := shape.vertices) is None:
        return errors

    centre = shape.centre
    true_places, found_places = _placements(true, true_turns, centre), _placements(found, found_turns, centre)
    if shape.symmetry.spherical:  # only the centre's place matters
        undo = np.tile(np.eye(4), (len(true), 1, 1))
        undo[:, :3, :3] = found_turns.swapaxes(-1, -2) @ true_turns
        undo[:, :3, 3] = centre - undo[:, :3, :3] @ centre
        found_places, transforms, nearest = found_places @ undo, transforms[:1], np.zeros_like(nearest)

    def farthest(first: Array, second: Array, limits: Array) -> Array:
        distances = _farthest(first, second, transforms, hands, nearest, vertices, limits)
        return np.where(np.isfinite(first).all((1, 2)), distances, np.nan)

    sizes = shape.diameter * np.array([1 if perspective else pose.scale or np.nan for pose in true])
    alike = np.array([(pose.translation is not None) == perspective for pose in found])
    limits = np.where(alike, np.fmax(sizes, perspective * np.linalg.norm(true_places[:, :3, 3], axis=1) / 10), 0)
    errors[:, 1] = farthest(true_places, found_places, limits) / sizes
    true_pixels, found_pixels = _lenses(true, cameras) @ true_places, _lenses(found, cameras) @ found_places
    errors[:, 2] = farthest(true_pixels, found_pixels, np.full(len(true), float(most_pixels)))
    return errors


def mahalanobis(shape: Shape, true: Pose, found: Pose, covariance: Array) -> tuple[float, float]:
    """How many standard deviations the true rotation and translation lie away, under the nearest symmetry."""
    transforms = shape.symmetry.transforms()
    nearest = transforms[rotation_angle(true.rotation @ transforms[:, :3, :3], found.rotation).argmin()]
    if shape.symmetry.spherical:
        nearest = about(shape.centre, (true.rotation.T @ found.rotation)[None])[0]
    return sigmas(difference(found, true @ Pose(nearest[:3, :3], nearest[:3, 3])), covariance)


def _rotation_errors(true: Array, found: Array, turns: Array, hands: Array) -> tuple[Array, Array]:
    """The least angle under any symmetry, and that symmetry's row."""
    nearest = np.empty(len(true), np.int64)
    for start in range(0, len(true), _AT_ONCE):
        rows = slice(start, start + _AT_ONCE)
        direct, reversed_ = (
            (each.swapaxes(-1, -2) @ found[rows]).reshape(-1, 9) @ turns.reshape(-1, 9).T
            for each in (true[rows], true[rows] * _REVERSE_DEPTH)
        )
        nearest[rows] = np.where(hands > 0, direct, reversed_).argmax(1)
    twins = np.where(hands[nearest, None, None] > 0, true, true * _REVERSE_DEPTH) @ turns[nearest]
    return rotation_angle(twins, found), nearest


def _placements(poses: Sequence[Pose], turns: Array, centre: Array) -> Array:
    """Matrices (n, 4, 4) into the camera's frame or, from afar, into pixels with the centre at depth 0; or NaN."""
    places = np.tile(np.eye(4), (len(poses), 1, 1))
    scales = np.array([1 if pose.translation is not None else pose.scale or np.nan for pose in poses])
    places[:, :3, :3] = turns * scales[:, None, None]
    places[:, 2, 3] = -places[:, 2, :3] @ centre
    for place, pose in zip(places, poses, strict=True):
        if pose.translation is not None:
            place[:3, 3] = pose.translation
        else:
            place[:2, 3] = np.nan if pose.origin is None else pose.origin
    return places


def _lenses(poses: Sequence[Pose], cameras: Sequence[Camera | None]) -> Array:
    """Matrices (n, 4, 4) from placements to (x, y, 0) in pixels, in homogeneous form; NaN for want of a camera."""
    lenses = {None: np.full((4, 4), np.nan)} | {
        camera: np.array([[camera.fx, 0, camera.cx, 0], [0, camera.fy, camera.cy, 0], [0, 0, 0, 0], [0, 0, 1, 0]])
        for camera in set(cameras)
        if camera
    }
    flat = np.diag([1.0, 1, 0, 1])
    return np.array([flat if p.translation is None else lenses[c] for p, c in zip(poses, cameras, strict=True)])


@kernel
def _farthest(
    true: Array, found: Array, transforms: Array, hands: Array, first: Array, vertices: Array, limits: Array
) -> Array:
    """For each pair of homogeneous maps, the least over symmetries of the largest distance between a vertex's images.

    The likeliest symmetry goes `first`, so that each of the others is dropped at its first vertex that does worse.
    """
    distances = np.full(len(true), np.inf)
    for pair in range(len(true)):
        best = limits[pair] ** 2
        for step in range(len(transforms)):
            row = (first[pair] + step) % len(transforms)
            worst = 0.0
            for k in range(len(vertices)):
                x, y, z = vertices[k, 0], vertices[k, 1], vertices[k, 2]
                u, v, w = _mapped(found, pair, x, y, z)
                x, y, z = _mapped(transforms, row, x, y, z)
                x, y, z = _mapped(true, pair, x, y, z)
                squared = (x - u) ** 2 + (y - v) ** 2 + (z * hands[row] - w) ** 2
                if not squared < best:
                    worst = np.inf
                    break
                worst = max(worst, squared)
            if worst < best:
                best, distances[pair] = worst, np.sqrt(worst)
    return distances


@subkernel
def _mapped(maps: Array, row: int, x: float, y: float, z: float) -> tuple[float, float, float]:
    weight = 1 / (maps[row, 3, 0] * x + maps[row, 3, 1] * y + maps[row, 3, 2] * z + maps[row, 3, 3])
    return (
        (maps[row, 0, 0] * x + maps[row, 0, 1] * y + maps[row, 0, 2] * z + maps[row, 0, 3]) * weight,
        (maps[row, 1, 0] * x + maps[row, 1, 1] * y + maps[row, 1, 2] * z + maps[row, 1, 3]) * weight,
        (maps[row, 2, 0] * x + maps[row, 2, 1] * y + maps[row, 2, 2] * z + maps[row, 2, 3]) * weight,
    )
