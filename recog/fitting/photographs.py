"""Fits the three sets of weights for photographs with masks, each on what the search does with the one before."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import attrs
import numpy as np

from recog.arrays import Array
from recog.core.loop import Loop, Outcome
from recog.fits import TIE
from recog.fitting.photo_scenes import Objects, Truth, masked_photographs
from recog.fitting.ranking import softmax_regression
from recog.fitting.regression import logistic_regression
from recog.geometry.viewport import Viewport
from recog.library import Library
from recog.models import ModelSet
from recog.options import Options
from recog.outlines.outline import Outline
from recog.protocols import Search
from recog.registry import Registry
from recog.scene import Scene
from recog.score.photographs import BEHIND, MASKED, RANKING, SCREENING
from recog.score.weights import Weights
from recog.silhouettes.photographs.masked import MaskedSchedule
from recog.silhouettes.photographs.verification import PhotoVerifier
from recog.silhouettes.search import SilhouetteSearch
from recog.silhouettes.stages import Stages

SCENES = 500
_LIBRARY_SIZES = (1, 3, 6, 6, 8)
_SCENES_A_MODEL = 3
_UNKNOWN = 0.45  # the share of objects; with those too hidden to find, about half of the best guesses are wrong
_UNPAINTED = 0.2  # the share of libraries whose meshes lack the colours that the objects have
_SCREENING_SHARE = 0.3  # of the libraries: each object gives that ranking hundreds of rivals, so it needs fewer
_FIRST_GUESS = Weights(0.0, {"contour_cost": -1.0, "slope_correlation": 2.0})
_UNSURE = Weights(0.0, {})  # so that no search ends early

Rivals = tuple[Mapping[str, Array], Array]  # features and qualities


class Trial(NamedTuple):
    """A library, and scenes with the truth about each of their regions."""

    library: Library
    scenes: list[tuple[Scene, list[Truth]]]


def fit(seed: int, scenes: int) -> tuple[dict[str, Weights], dict[str, dict[str, int]]]:
    """The weights of each kind, and counts of what they were fitted on."""
    trials = list(generated_trials(seed, scenes))
    few = trials[: round(_SCREENING_SHARE * len(trials)) + 1]
    first = [lists for trial in few for lists in _lists(trial, SCREENING, _FIRST_GUESS)]
    screening = softmax_regression([rivals for lists in first for rivals in lists], ridge=5e-3)
    ranked = [_joined(lists) for trial in trials for lists in _lists(trial, RANKING, screening) if lists]
    ranking = softmax_regression(ranked, ridge=5e-3)
    rows, right = zip(*(best_of(rivals, ranking) for rivals in ranked), strict=True)
    weights = {
        SCREENING: screening,
        RANKING: ranking,
        MASKED: logistic_regression(rows, right, 10.0, {BEHIND: (-1, -1)}),
    }
    counts = {"objects": len(ranked), "right": sum(right)}
    return weights, {SCREENING: {"objects": len(first)}, RANKING: counts, MASKED: counts}


def best_of(rivals: Rivals, ranking: Weights) -> tuple[dict[str, float], bool]:
    """The best one's features, and whether it or one of its alternatives is the right model. Others' quality is 0."""
    values, qualities = rivals
    merits = np.sum([weight * values[name] for name, weight in ranking.features.items()], 0)
    row = {name: float(each[merits.argmax()]) for name, each in values.items()}
    return row | {BEHIND: 0.0}, bool(qualities[merits > merits.max() - TIE].max() > 0)


def _lists(trial: Trial, wanted: str, screening: Weights) -> Iterator[list[Rivals]]:
    """For each object, the lists of rivals that one of the rankings meets, where `screening` makes both."""
    models, options = trial.library.shelves["silhouettes"], Options()
    usual = Stages.of(models, options).photographs
    recorder = _Recorder(models, usual.pruner, usual.viewer, lambda name: _UNSURE if name == MASKED else screening)
    stages = attrs.evolve(Stages.of(models, options), photographs=recorder)
    for scene, truths in trial.scenes:
        schedule = MaskedSchedule(scene, stages)
        run(SilhouetteSearch(stages, schedule), stages, scene)
        for ranking, region in schedule.rankings:
            assert region.instance is not None
            seen = [each[1:] for each in recorder.seen.pop(ranking.outline, ()) if each[0] == wanted]
            truth, viewport = truths[region.instance], ranking.outline.viewport
            yield [(values, qualities(truth, models, numbers, poses, viewport)) for values, numbers, poses in seen]


def qualities(truth: Truth, models: ModelSet, numbers: Array, poses: Array, viewport: Viewport) -> Array:
    """Of rows of poses, each for a model."""
    found, own = np.zeros(len(poses)), np.array(models.names)[numbers] == truth.mesh.name
    if own.any():
        ball = models[int(numbers[own][0])].arrays["ball"][0]
        found[own] = truth.qualities([viewport.pose(pose, ball) for pose in poses[own]], viewport.camera) + 1e-9
    return found


def run(search: Search, stages: Stages, scene: Scene) -> None:
    """Takes a search through the loop, with the default estimator."""
    estimators = {"phase": Registry.discover().estimator("phase")}
    Loop("silhouettes", stages.models, _Given(search), estimators, stages.options).search(scene, Outcome())


def generated_trials(seed: int, scenes: int) -> Iterator[Trial]:
    number = 0
    while scenes > 0:
        rng = np.random.default_rng([seed, number := number + 1])
        objects = Objects.random(int(rng.choice(_LIBRARY_SIZES)), rng)
        is_painted, count = rng.random() > _UNPAINTED, min(_SCENES_A_MODEL * len(objects.known), scenes)
        library = Library.build([mesh if is_painted else attrs.evolve(mesh, colours=None) for mesh in objects.known])
        yield Trial(library, list(masked_photographs(objects, count, _UNKNOWN, rng)))
        scenes -= count


def _joined(lists: list[Rivals]) -> Rivals:
    values = {name: np.concatenate([each[name] for each, _ in lists]) for name in lists[0][0]}
    return values, np.concatenate([qualities for _, qualities in lists])


@attrs.frozen(eq=False)
class _Recorder(PhotoVerifier):
    seen: dict[Outline, list[tuple[str, Mapping[str, Array], Array, Array]]] = attrs.field(factory=dict)

    def merits(self, name: str, values: Mapping[str, Array], models: Array, poses: Array, outline: Outline) -> Array:
        self.seen.setdefault(outline, []).append((name, values, models.copy(), poses.copy()))
        return super().merits(name, values, models, poses, outline)


@attrs.frozen
class _Given:
    """A matcher for one search."""

    given: Search

    def search(self, scene: Scene) -> Search:
        return self.given
