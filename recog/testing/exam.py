"""The models and scenes on which plugins are checked. They are the same on every run."""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import attrs
import numpy as np

from recog.errors import PluginError
from recog.geometry.camera import Camera
from recog.geometry.pose import rotation_angle
from recog.io import Reading, as_scene
from recog.library import Library
from recog.protocols import Candidates, Representation
from recog.results import Detection
from recog.scene import Scene
from recog.sources import PointCloud, Source
from recog.synth import Conditions, synthesize
from recog.testing.objects import random_cloud, random_mesh, reference_views, ring_of_views
from recog.testing.recording import candidates_in

_SCENES = 10  # of each kind
_RECORDED = 2  # of those scenes, whose candidates are kept
_POINTS = 20  # of each point model
_DEGREES = 15  # refinement recovers from a rotation this far off
_POINT_ERROR, _BOX_ERROR = 0.03, 0.15  # shares of the diagonal of the true box
_FAR = Conditions(size=(320, 240), extent=(0.6, 0.9), noise=0.2)
_NEAR = attrs.evolve(_FAR, camera=Camera(600, 600, 159.5, 119.5))


@attrs.frozen(eq=False)
class Exercise:
    """Scenes of one kind, the one object in each, and the batches of candidates that the first few bring."""

    kind: str
    scenes: tuple[Scene, ...]
    truths: tuple[Detection, ...]
    batches: tuple[Candidates, ...] = ()


@attrs.frozen(eq=False)
class Exam:
    """A library of every kind of model that a representation accepts, and scenes of them."""

    library: Library
    exercises: tuple[Exercise, ...]


# By the representation's id, since it need not be hashable. Holding it keeps the id its own.
_exams: dict[int, tuple[Exam, Representation]] = {}


def exam_for(representation: Representation) -> Exam:
    """Built once for each representation."""
    if id(representation) not in _exams:
        _exams[id(representation)] = _exam(representation), representation
    return _exams[id(representation)][0]


def _exam(representation: Representation) -> Exam:
    kinds = [kind for kind in _kinds() if representation.accepts(kind[1][0])]
    if not kinds:
        raise PluginError(f"representation {representation.name!r} accepts no kind of model")
    sources = dict.fromkeys(source for _, models, _ in kinds for source in models)
    library = Library.build(sources, estimators=representation.default_estimators)
    exercises = [
        attrs.evolve(each, batches=tuple(candidates_in(library, representation.name, each.scenes[:_RECORDED])))
        for kind in kinds
        for each in _exercises(*kind)
    ]
    return Exam(library, tuple(exercises))


def _kinds() -> list[tuple[str, Sequence[Source], Conditions]]:
    rng = np.random.default_rng(0)
    meshes = [random_mesh(f"mesh-{number}", rng) for number in range(2)]
    cloud, sides, flat = (random_cloud(name, _POINTS, rng) for name in ("cloud", "sides", "flat"))
    flat = PointCloud(flat.name, flat.points * (0, 1, 1), flat.point_names)
    return [
        ("meshes from afar", meshes, _FAR),
        ("meshes before a camera", meshes, _NEAR),
        ("posed silhouettes", [ring_of_views(random_mesh("ring", rng), 24)], _FAR),
        ("two reference views", [reference_views(sides, 2)], _FAR),
        ("a planar model", [reference_views(flat, 1)], _FAR),
        ("3-D points from afar", [cloud], _FAR),
        ("3-D points before a camera", [cloud], _NEAR),
    ]


def _exercises(kind: str, models: Sequence[Source], conditions: Conditions) -> Iterator[Exercise]:
    samples = list(synthesize(models, _SCENES, 0, conditions))
    scenes, truths = tuple(each.scene for each in samples), tuple(each.truth.detections[0] for each in samples)
    yield Exercise(kind, scenes, truths)
    if scenes[0].points is not None:
        yield Exercise(f"{kind}, labelled", tuple(map(_labelled, scenes, truths)), truths)


@cache
def photographed_meshes() -> Exercise:
    """Photographs, with their masks, of the meshes of every exam that has meshes."""
    kind, meshes, _ = _kinds()[1]
    return next(_exercises(f"photographs of {kind}", meshes, attrs.evolve(_NEAR, photograph=True)))


@cache
def unknown_objects() -> tuple[Scene, ...]:
    """Masks of meshes that are in no exam."""
    rng = np.random.default_rng(1)
    strangers = [random_mesh(f"stranger-{number}", rng) for number in range(_SCENES)]
    return tuple(sample.scene for sample in synthesize(strangers, _SCENES, 0, _FAR))


def _labelled(scene: Scene, truth: Detection) -> Scene:
    rows = truth.matches or {}
    return attrs.evolve(scene, point_names=tuple(sorted(rows, key=rows.__getitem__)))


def awkward_scenes() -> Iterator[tuple[str, Scene]]:
    """Valid scenes on which a pose is ill defined, each without and with a camera."""
    y, x = np.mgrid[-120:120, -160:160]
    masks = {
        "a disc": x**2 + y**2 < 80**2,
        "a ring": abs(np.hypot(x, y) - 70) < 10,
        "a thin line": (abs(x) < 100) & (y == 0),
        "a speck": (abs(x) < 5) & (abs(y) < 4),
        "a corner of the picture": x + y < -150,
    }
    steps = np.arange(_POINTS, dtype=float)
    points = {
        "points on a line": np.column_stack([10 * steps, 5 * steps]),
        "points on a grid": 30 * np.column_stack(np.divmod(steps, 5)),
        "points that repeat": 50 * np.column_stack([steps % 2, steps % 3]),
    }
    names = tuple(f"p{number}" for number in range(_POINTS))
    for camera in (None, _NEAR.camera):
        for name, mask in masks.items():
            yield name, as_scene(mask, camera, Reading(kind="mask", foreground="light"))
        for name, places in points.items():
            yield name, Scene(points=places, camera=camera)
            yield f"labelled {name}", Scene(points=places, point_names=names, camera=camera)


def is_close(found: Detection, truth: Detection) -> bool:
    """Whether a detection is the right model, and near enough to the truth for refinement to take over."""
    if found.model != truth.model or found.box is None or truth.box is None:
        return False
    size = np.hypot(*truth.box[2:])
    if truth.points:
        predicted = found.points or {}
        errors = [math.dist(predicted.get(name, (math.inf, 0)), place) for name, place in truth.points.items()]
        return bool(np.mean(errors) < _POINT_ERROR * size)
    if found.pose is None or truth.pose is None:
        return False
    placed = np.abs(np.subtract(found.box, truth.box)).max() < _BOX_ERROR * size
    return bool(placed and rotation_angle(found.pose.rotation, truth.pose.rotation) < _DEGREES)
