"""Fits the weights of the search without masks: which regions are promising, and which answers are right.

It needs the networks of `proposals` and the weights of `photographs`.
"""

from collections.abc import Iterator

import attrs
import numpy as np
from numpy.random import Generator

from recog.fits import TIE
from recog.fitting.photo_scenes import Truth
from recog.fitting.photographs import Trial, generated_trials, qualities, run
from recog.fitting.regression import logistic_regression
from recog.models import ModelSet
from recog.options import Options
from recog.outlines.instances import overlap, pixels_inside
from recog.pictures import segment
from recog.scene import Box, Scene
from recog.score.photographs import BEHIND, MASKED, PROMISE, UNMASKED
from recog.score.weights import Weights, shipped_weights
from recog.silhouettes.photographs.ranking import PhotoRanking
from recog.silhouettes.photographs.unmasked import UnmaskedSchedule
from recog.silhouettes.search import SilhouetteSearch
from recog.silhouettes.stages import Stages

SCENES = 300
_BOXED = 0.2  # the share of scenes that come with a detector's boxes
_FIRST_GUESS = {"objectness": 0.4, "seed_left_out": -4.0, "grown": -2.0, "box_agreement": 8.0, "in_box": -7.0}
_RIGHT = 0.4  # the quality from which a pose is right
_ON_OBJECT = 0.55  # the intersection over union from which a region is worth pursuing

Example = tuple[dict[str, float], bool]


def fit(seed: int, scenes: int) -> tuple[dict[str, Weights], dict[str, dict[str, int]]]:
    """The weights of each kind, and counts of what they were fitted on."""
    examples: dict[str, list[Example]] = {PROMISE: [], UNMASKED: []}
    rng = np.random.default_rng(seed)
    for trial in generated_trials(seed + 1, scenes):
        for name, example in _examples(trial, rng):
            examples[name].append(example)
    weights, counts = {}, {}
    for name, each in examples.items():
        rows, right = zip(*each, strict=True)
        weights[name] = logistic_regression(rows, right, 10.0, {BEHIND: (-1, -1)})
        counts[name] = {"regions": len(rows), "right": sum(right)}
    return weights, counts


def _examples(trial: Trial, rng: Generator) -> Iterator[tuple[str, Example]]:
    models = trial.library.shelves["silhouettes"]
    stages = Stages.of(models, Options(), _first_weights)
    for masked, truths in trial.scenes:
        scene = _unmasked(masked, truths, rng)
        assert scene.photograph is not None
        schedule = UnmaskedSchedule(scene, stages, () if scene.boxes else segment(scene.photograph))
        run(SilhouetteSearch(stages, schedule), scene)
        for ranking in schedule.glanced:
            if ranking.matches:
                yield PROMISE, (ranking.features(ranking.matches[0]), _shows_model(ranking, truths, models, scene))
        for ranking, _, _ in schedule.judged:
            yield UNMASKED, (ranking.features(ranking.matches[0]), _is_right(ranking, truths, models))


def _first_weights(name: str) -> Weights:
    """Until they are fitted, regions are judged much as masks are."""
    if name not in (PROMISE, UNMASKED):
        return shipped_weights(name)
    masked = shipped_weights(MASKED)
    return Weights(masked.bias, {**masked.features, **_FIRST_GUESS})


def _unmasked(scene: Scene, truths: list[Truth], rng: Generator) -> Scene:
    """Without its masks; but some with their boxes, which are named for half of the known objects."""
    if rng.random() > _BOXED or not truths:
        return attrs.evolve(scene, regions=(), masked=False)
    names = [truth.mesh.name if truth.mesh.name and rng.random() < 0.5 else None for truth in truths]
    boxes = (
        Box(each.x, each.y, each.mask.shape[1], len(each.mask), name)
        for each, name in zip(scene.regions, names, strict=True)
    )
    return attrs.evolve(scene, regions=(), boxes=tuple(boxes))


def _shows_model(ranking: PhotoRanking, truths: list[Truth], models: ModelSet, scene: Scene) -> bool:
    """Whether its outline is roughly that of an object that it was tried for."""
    assert scene.size is not None
    names = np.array(models.names)[slice(None) if ranking.only is None else ranking.only]
    region = pixels_inside(ranking.outline, scene.size)
    return any(truth.mesh.name in names and overlap(truth.shown, region) > _ON_OBJECT for truth in truths)


def _is_right(ranking: PhotoRanking, truths: list[Truth], models: ModelSet) -> bool:
    """Whether the best match, or one of its alternatives, is an object's model and pose."""
    tied = [each for each in ranking.matches if each.merit > ranking.matches[0].merit - TIE]
    numbers, poses = np.array([each.model for each in tied]), np.array([each.pose for each in tied])
    return any(qualities(truth, models, numbers, poses, ranking.outline.viewport).max() > _RIGHT for truth in truths)
