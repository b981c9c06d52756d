"""What a search returns."""

import math
from collections.abc import Mapping

import attrs

from recog.arrays import Array
from recog.geometry.camera import Camera
from recog.geometry.pose import Pose


def score_of(evidence: float) -> float:
    """The logistic function of a weight of evidence, in a form that cannot overflow."""
    odds = math.exp(-abs(evidence))
    return 1 / (1 + odds) if evidence >= 0 else odds / (1 + odds)


@attrs.frozen(eq=False)
class Detection:
    """One object found.

    Attributes:
        score: Confidence, 0 to 1, that the evidence is this model and not chance or an unknown object. It is the
            logistic function of the weight of evidence, so 0.5 is even odds.
        pose: None for a point model whose views fix no rotation.
        box: x, y, width and height of the back-projected model.
        visible: The share of the model's outline or points that the scene shows.
        alternatives: Clearly different poses, or other models, that explain the same evidence about as well.
        points: The predicted place of every point of the aspect, seen or not.
        matches: The scene row of each point that was seen.
        basis: Names of the user's coordinate columns that predict `points`.
        coefficients: Weights on those columns: a row for x and a row for y.
        instance: Which of the scene's masks, labels, boxes or annotations it came from, counting from 0.
        covariance: With a translation: (6, 6), of a small rotation vector, in radians and the camera's axes and
            applied on the left of the rotation, and then of the translation. Alternatives have none.
        world: The pose from the model to the world, where the camera's place is known.
        stable_pose: Which of its mesh's stable poses it lies in on the world's z = 0, counting from 0, if in any.
    """

    model: str
    score: float = 0.0
    estimator: str = ""
    pose: Pose | None = None
    box: tuple[float, float, float, float] | None = None
    visible: float | None = None
    alternatives: tuple["Detection", ...] = ()
    points: Mapping[str, tuple[float, float]] | None = None
    matches: Mapping[str, int] | None = None
    aspect: str | None = None
    basis: tuple[str, ...] | None = None
    coefficients: Array | None = None
    instance: int | None = None
    covariance: Array | None = None
    world: Pose | None = None
    stable_pose: int | None = None


@attrs.frozen(eq=False)
class Trial:
    """A verified hypothesis that was turned down, and why, in words."""

    detection: Detection
    reason: str


@attrs.frozen(eq=False)
class Result:
    """The answer for one scene: detections best first, or why the scene could not be searched.

    `rejected` is filled only when an explanation is asked for, best first; `steps` then says what each round tried.

    Attributes:
        reason: Where nothing was found, the likeliest reason, in one line.
        exif_camera: The camera of the poses, where none was given and the photograph's EXIF focal length served.
    """

    scene: str
    detections: tuple[Detection, ...] = ()
    error: str | None = None
    rejected: tuple[Trial, ...] = ()
    steps: tuple[str, ...] = ()
    image_id: int | None = None
    scene_id: int | None = None
    seconds: float | None = None
    reason: str | None = None
    exif_camera: Camera | None = None
