"""Trains the three networks of the search without masks, on the poses that the search itself meets.

A few libraries are searched with a first guess, and the rest with the networks that those give. It needs the networks
of `proposals`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import attrs
import numpy as np
from loky import get_reusable_executor
from numpy.random import Generator

from recog.arrays import Array
from recog.fitting.photographs import run
from recog.fitting.pose_errors import PoseErrors
from recog.fitting.regression import logistic_regression
from recog.fitting.training import trained
from recog.fitting.whole_scenes import Picture, Shown, pictures, related_objects
from recog.geometry import rows
from recog.library import Library
from recog.options import Options
from recog.pictures import segment
from recog.proposals.places import Survey
from recog.scene import Box, Scene
from recog.score.networks import Network
from recog.score.unmasked import EXACT, FEATURES, REFINED, ROUGH, direction
from recog.silhouettes.photographs.cascade import Cascade, Trials
from recog.silhouettes.photographs.sweep import Sweep
from recog.silhouettes.photographs.unmasked import UnmaskedSearch
from recog.silhouettes.stages import Stages

SCENES = 600
_MODELS, _SCENES_A_LIBRARY = 6, 10
_FIRST_SHARE = 0.12  # of the libraries
_UNPAINTED, _BOXED, _NAMED = 0.45, 0.2, 0.7  # chances: of a library, of a scene, and of a known object's box
_LEAST_VISIBLE = 0.3  # an object that shows so much is also proposed near its true pose, lest the search miss it
_NEAR_TRUTH = np.array([0.09, 0.09, 0.09, 0.04, 0, 0])
_FIRST_GUESS = {
    **{"edge_excess": 8, "inner_own_edge": 4, "slope_correlation": 3, "edge_orientation_correlation": 2, "pixels": 1},
    **{"own_colour": 2, "own_ends": 2, "flat_edges": -3, "colour_difference": -1, "box_overlap": 3},
}
_FIRST_BIAS = -13.0
_RIVALS = 8  # in each list that is ranked
_HIDDEN, _STEPS, _DECAY = (36,), 6000, 0.15
_HOPELESS, _KNEE, _SLOPES = -5.0, 0.0, (0.6, 4.0)  # for calibration, of the network's own answers
_RIGHT = 0.17  # the error, in radii, up to which a reported pose is right


class Lesson(NamedTuple):
    """For one stage: the error in radii at which a pose is half right, and how sharply; and the share of the hopeless
    poses that is kept. `repeats` weighs the right ones, since an early stage should rather keep too many.
    """

    error: float
    sharpness: int
    kept: float
    repeats: int


class Judged(NamedTuple):
    """Poses: their features, their errors, the object that each lies on or -1, and their `Trials.extents`."""

    features: Array
    errors: Array
    near: Array
    extents: Array


_LESSONS = {ROUGH: Lesson(0.26, 6, 0.08, 2), REFINED: Lesson(0.2, 6, 0.5, 2), EXACT: Lesson(0.16, 10, 1.0, 0)}
Networks = Mapping[str, Callable[[Array], Array]]
Examples = dict[str, list[Judged]]  # by stage, for each scene


def fit(seed: int, scenes: int) -> dict[str, tuple[Network, int]]:
    """Each network, with the count of its examples."""
    numbers, pool = range(-(-scenes // _SCENES_A_LIBRARY)), get_reusable_executor(env={"OMP_NUM_THREADS": "1"})
    first, count = round(_FIRST_SHARE * len(numbers)) + 1, min(scenes, _SCENES_A_LIBRARY)
    examples = list(pool.map(partial(examples_of, seed, count, dict.fromkeys(_LESSONS, _first_guess)), numbers[:first]))
    networks = {name: each for name, (each, _) in networks_from(examples, seed).items()}
    return networks_from(examples + list(pool.map(partial(examples_of, seed, count, networks), numbers[first:])), seed)


def networks_from(examples: list[Examples], seed: int) -> dict[str, tuple[Network, int]]:
    networks, rng, signs = {}, np.random.default_rng(seed), np.array([direction(name) for name in FEATURES])
    for stage, lesson in _LESSONS.items():
        scenes = [scene for each in examples for scene in each[stage]]
        table, errors, near, _ = map(np.concatenate, zip(*scenes, strict=True))
        targets = 1 / (1 + (errors / lesson.error) ** lesson.sharpness)
        numbers = np.repeat(np.arange(len(scenes)), [len(scene.errors) for scene in scenes])
        objects = np.where(near < 0, -1, near + (near.max() + 1) * numbers)
        rivals = None if stage == ROUGH else _rivals(targets, objects, rng)
        which = np.r_[: len(table), np.repeat(np.flatnonzero(targets > 0.3), lesson.repeats)]
        inputs = table[which].astype(np.float32)
        network = trained(FEATURES, inputs, targets[which], _HIDDEN, rng, _STEPS, _DECAY, signs, rivals)
        networks[stage] = _calibrated(network, scenes) if stage == EXACT else network, len(table)
    return networks


def _calibrated(network: Network, scenes: list[Judged]) -> Network:
    """With one more layer, so that its answer is the log odds that the best pose at a place is right.

    The line has a knee, since some look-alikes fit as well as any true object, and the best answers are not certain.
    """
    answers, right = [], []
    for scene in scenes:
        log_odds, (x, y, sizes) = network(scene.features.astype(np.float32)), scene.extents.T
        left = log_odds > _HOPELESS
        while left.any():
            best = np.where(left, log_odds, -np.inf).argmax()
            answers.append({"below": min(log_odds[best] - _KNEE, 0), "above": max(log_odds[best] - _KNEE, 0)})
            right.append(bool(scene.errors[best] < _RIGHT))
            left &= np.hypot(x - x[best], y - y[best]) > np.maximum(sizes, sizes[best])
    line = logistic_regression(answers, right, bounds=dict.fromkeys(("below", "above"), _SLOPES))
    (first, (weights, bias)), sides = network.layers, np.array([-1, 1], np.float32)
    slopes = np.array([[-line.features["below"]], [line.features["above"]]], np.float32)
    return Network(
        network.features,
        (first, (weights * sides, (bias - _KNEE) * sides), (slopes, np.array([line.bias], np.float32))),
    )


def examples_of(seed: int, scenes: int, networks: Networks, number: int) -> Examples:
    """From one library."""
    rng = np.random.default_rng([seed, number])
    known, unknown = related_objects(_MODELS, rng)
    is_painted = rng.random() > _UNPAINTED
    library = Library.build([mesh if is_painted else attrs.evolve(mesh, colours=None) for mesh in known])
    stages = Stages.of(library.shelves["silhouettes"], Options())
    teacher = _Teacher(stages, networks, rng)
    for picture in pictures(known, unknown, scenes, rng):
        for scene, shown in _scenes(picture, rng):
            teacher.search(scene, [each for each in shown if each.name])
    return teacher.examples


def _first_guess(table: Array) -> Array:
    return np.asarray(table @ [_FIRST_GUESS.get(name, 0) for name in FEATURES] + _FIRST_BIAS)


def _scenes(picture: Picture, rng: Generator) -> Iterator[tuple[Scene, list[Shown]]]:
    """The picture alone, or a scene for each object with a detector's box about it."""
    scene = Scene(size=picture.rgb.shape[1::-1], photograph=picture.rgb, camera=picture.camera)
    if len(picture.objects) < 2 or rng.random() > _BOXED:
        yield scene, picture.objects
        return
    for each in picture.objects:
        place = attrs.astuple(each.box)[:4]
        x, y, width, height = place + rng.normal(0, 0.02 * min(place[2:]), 4)
        box = Box(x, y, width, height, each.name if each.name and rng.random() < _NAMED else None)
        yield attrs.evolve(scene, boxes=(box,), masked=True), [each]


class _Teacher:
    """Judges as a search's networks do, and notes how wrong each pose was."""

    def __init__(self, stages: Stages, networks: Networks, rng: Generator) -> None:
        self._stages, self._networks, self._rng = stages, networks, rng
        self._errors = [PoseErrors(stages.models[model]) for model in range(len(stages.models))]
        self._truths: list[tuple[int, Shown]] = []
        self._judged: Examples = defaultdict(list)
        self.examples: Examples = {stage: [] for stage in _LESSONS}

    def search(self, scene: Scene, shown: list[Shown]) -> None:
        assert scene.photograph is not None
        self._truths = [(self._stages.models.names.index(each.name), each) for each in shown]
        plain = () if scene.boxes else segment(scene.photograph)
        run(_Hinted(scene, self._stages, plain, self._judge, self._hints), self._stages, scene)
        for stage, batches in self._judged.items():
            self.examples[stage].append(Judged(*map(np.concatenate, zip(*batches, strict=True))))
        self._judged.clear()

    def _hints(self, cascade: Cascade) -> Iterator[tuple[int, Array]]:
        for model, each in self._truths:
            if each.visible > _LEAST_VISIBLE:
                yield model, rows.moved(self._row(model, each, cascade), self._rng.normal(0, _NEAR_TRUTH, (3, 6)))

    def _judge(self, stage: str, trials: Trials, cascade: Cascade) -> Array:
        log_odds, count = self._networks[stage](trials.features), len(trials.models)
        errors, near = np.full(count, PoseErrors.FAR), np.full(count, -1)
        for k, (model, each) in enumerate(self._truths):
            own, true = np.flatnonzero(trials.models == model), self._row(model, each, cascade)
            errors[own] = np.minimum(errors[own], self._errors[model](trials.poses[own], true, cascade.spread))
            near[
                np.hypot(*(trials.extents[:, :2] - true[rows.ORIGIN_X : rows.DILATION]).T) < 0.6 * true[rows.SCALE]
            ] = k
        is_hard = log_odds.argsort().argsort() > 0.97 * count
        kept = (errors < 0.5) | is_hard | (self._rng.random(count) < _LESSONS[stage].kept)
        self._judged[stage].append(
            Judged(trials.features[kept].astype(np.float16), errors[kept], near[kept], trials.extents[kept])
        )
        return log_odds

    def _row(self, model: int, shown: Shown, cascade: Cascade) -> Array:
        return cascade.pyramid.canvas.viewport.row(shown.pose, self._stages.models[model].arrays["ball"][0])


class _Hinted(UnmaskedSearch):
    """Each sweep starts with some poses that no retrieval gave."""

    def __init__(self, *arguments: Any) -> None:
        *usual, self._hints = arguments
        super().__init__(*usual)

    def begin(self, survey: Survey, box: Box | None) -> Sweep:
        sweep = super().begin(survey, box)
        for model, poses in self._hints(sweep.cascade):
            sweep.propose(np.full(len(poses), model), "truth", poses)
        return sweep


def _rivals(targets: Array, objects: Array, rng: Generator) -> Array:
    """Lists (n, _RIVALS) of examples that lie on one object, each with a right one; -1 pads."""
    order, lists = np.argsort(objects, kind="stable"), []
    for own in np.split(order, np.flatnonzero(np.diff(objects[order])) + 1):
        if objects[own[0]] >= 0 and len(own) > 1 and targets[own].max() > 0.4:
            for _ in range(1 + len(own) // _RIVALS):
                right = rng.choice(own, p=targets[own] ** 2 / (targets[own] ** 2).sum())
                others = rng.permutation(own[own != right])[: _RIVALS - 1]
                lists.append(np.r_[right, others, np.full(_RIVALS - 1 - len(others), -1)])
    return np.array(lists)
