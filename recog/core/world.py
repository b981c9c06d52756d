"""Models in the world whose z = 0 is the table: their stable poses, and what that plane says of a detection."""

import math
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import attrs
import numpy as np

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.geometry.pose import Pose
from recog.geometry.sphere import upright_rotations
from recog.geometry.stable import find_stable_poses
from recog.models import Model
from recog.results import Detection

_MOST_TILT, _MOST_LIFT = math.radians(2), 0.01  # of a part in a stable pose; the second is a share of its distance
_TILT_DEVIATION, _LIFT_DEVIATION = math.radians(0.05), 0.001  # of a real part from that; the second is in radii
_EXACT = 1e-6  # of a variance: as good as none
_LEAST_PIXELS = 3.0  # in the radius of a model that could be found
_NO_POSES = np.empty((0, 4))
_stable: WeakKeyDictionary[Model, Array] = WeakKeyDictionary()


def can_rest(model: Model) -> bool:
    return model.representation == "silhouettes" and model.info["kind"] == "mesh"


def stable_poses_of(model: Model) -> Array:
    """As `geometry.stable` gives them. Only a mesh has any; where a library holds none, they are worked out now."""
    if not can_rest(model):
        return _NO_POSES
    if model not in _stable:
        arrays = model.arrays
        stored = arrays.get("stable")
        _stable[model] = find_stable_poses(arrays["vertices"], arrays["faces"]) if stored is None else np.array(stored)
    return _stable[model]


def stable_poses(model: Model) -> list[Pose]:
    """From the model to the world, for each way in which a mesh can lie on z = 0, at the origin and the heading 0."""
    if not len(stable := stable_poses_of(model)):
        return []
    ball, rotations = model.arrays["ball"][0], upright_rotations(-stable[:, :3])
    heights = stable[:, 3] * ball[3] - stable[:, :3] @ ball[:3]
    poses = (Pose(rotation, (0, 0, height)) for rotation, height in zip(rotations, heights, strict=True))
    return [Pose.from_rvec((0, 0, -math.radians(pose.heading)), (0, 0, 0)) @ pose for pose in poses]


def check_plane(camera: Camera | None) -> None:
    """Raises InputError where the camera gives no plane that it looks down on, as resting parts need."""
    if camera is None or (plane := camera.plane) is None:
        raise InputError(
            "resting needs a camera that says where it stands, by a 3 x 3 rotation and a translation; "
            "recog calibrate --table measures them"
        )
    if plane[1] <= 0:
        raise InputError(
            f"the camera stands at z = {plane[1]:z.4g}, but resting parts lie on the +z side of z = 0; its "
            "rotation and translation must take the world to the camera, with z pointing up from the table"
        )


def check_units(diameters: Sequence[float], camera: Camera | None) -> None:
    """Raises InputError where no mesh of these sizes could be found on the plane of a camera that has one."""
    assert camera is not None
    assert camera.plane is not None
    height, question = camera.plane[1], "are the camera's translation and the models in the same unit?"
    if not diameters:
        raise InputError("resting is for meshes, and none of the models searched for is one")
    if min(diameters) > 4 * height:
        raise InputError(
            f"the camera is {height:.4g} above the plane, but the smallest mesh is {min(diameters):.4g} long; "
            + question
        )
    if (pixels := camera.fx * max(diameters) / height) < 2 * _LEAST_PIXELS:
        raise InputError(
            f"the camera is {height:.4g} above the plane, where the largest mesh, {max(diameters):.4g} long, would "
            f"span {pixels:.2g} pixels; {question}"
        )


def in_world(detection: Detection, model: Model, camera: Camera, resting: bool) -> Detection:
    """With its `world` and `stable_pose`. A part that is said to be `resting`, and is, gains the plane's certainty.

    Posed views have no world pose, since their unit is a pixel.
    """
    pose = detection.pose
    if pose is None or pose.translation is None or model.info.get("kind") == "posed views":
        return detection
    standing = Pose(camera.rotation or (), camera.translation)
    detection = attrs.evolve(detection, world=(world := standing.inverse() @ pose))
    if not len(stable := stable_poses_of(model)):
        return detection
    centre, radius = model.arrays["ball"][0, :3], model.arrays["ball"][0, 3]
    number, arm = int((stable[:, :3] @ world.rotation[2]).argmax()), pose.rotation @ centre
    tilt = math.dist(stable[number, :3], world.rotation[2])
    lift = world.rotation[2] @ centre + world.tvec[2] - radius * stable[number, 3]
    if tilt > _MOST_TILT or abs(lift) > _MOST_LIFT * math.hypot(*arm + pose.translation):
        return detection
    covariance = detection.covariance
    if resting and covariance is not None:
        tilts, lifts = tilt**2 + _TILT_DEVIATION**2, lift**2 + (radius * _LIFT_DEVIATION) ** 2
        covariance = _held(covariance, standing.rotation, arm + pose.translation, arm, np.array([tilts, tilts, lifts]))
    return attrs.evolve(detection, stable_pose=number, covariance=covariance)


def _held(covariance: Array, axes: Array, centre: Array, arm: Array, variances: Array) -> Array:
    """Conditioned on the two tilts and the height of the centre, which then get the `variances` of a real part's.

    The columns of `axes` are the world's, and the `centre` lies at `arm` from the model's origin.
    """
    slopes, moves, up = np.zeros((3, 6)), np.zeros((3, 6)), axes[:, 2]
    slopes[:2, :3], slopes[2, :3], slopes[2, 3:] = axes.T[:2], np.cross(arm, up), up
    moves[:2, :3], moves[:2, 3:], moves[2, 3:] = axes.T[:2], np.cross(arm, axes.T[:2]), centre / (centre @ up)
    gain = np.linalg.solve(slopes @ covariance @ slopes.T + np.diag(_EXACT * variances), slopes @ covariance).T
    kept = np.eye(6) - gain @ slopes
    return np.asarray(kept @ covariance @ kept.T + moves.T * variances @ moves)
