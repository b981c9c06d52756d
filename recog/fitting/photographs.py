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
from recog.library import Library
from recog.options import Options
from recog.outlines.outline import Outline
from recog.registry import Registry
from recog.scene import Scene
from recog.score.photographs import BEHIND, MASKED, RANKING, SCREENING
from recog.score.weights import Weights
from recog.silhouettes.photographs.masked import MaskedSchedule
from recog.silhouettes.photographs.verification import PhotoVerifier
from recog.silhouettes.search import SilhouetteSearch
from recog.silhouettes.stages import Stages

SCENES = 900
_LIBRARY_SIZES = (1, 3, 6, 6, 8)
_SCENES_A_MODEL = 3
_UNKNOWN = 0.45  # the share of objects; with those too hidden to find, about half of the best guesses are wrong
_UNPAINTED = 0.25  # the share of libraries whose meshes lack the colours that the objects have
_SCREENING_SHARE = 0.35  # of the libraries: each object gives that ranking hundreds of rivals, so it needs fewer
_RIGHT = 0.4  # the quality from which a pose is right
_FIRST_GUESS = Weights(0.0, {"contour_cost": -1.0, "slope_correlation": 2.0})
_UNSURE = Weights(0.0, {})  # so that no search ends early

Rivals = tuple[Mapping[str, Array], Array]  # features and qualities


class Trial(NamedTuple):
    """A library, and scenes with the truth about each of their regions."""

    library: Library
    scenes: list[tuple[Scene, list[Truth]]]


class Example(NamedTuple):
    """The lists of rivals that one object's search ranked, by the name of the ranking."""

    truth: Truth
    lists: dict[str, list[Rivals]]


def fit(seed: int, scenes: int) -> tuple[dict[str, Weights], dict[str, dict[str, int]]]:
    """The weights of each kind, and counts of what they were fitted on."""
    trials = list(_trials(seed, scenes))
    first = [
        each for trial in trials[: round(_SCREENING_SHARE * len(trials)) + 1] for each in examples(trial, _FIRST_GUESS)
    ]
    screening = softmax_regression([rivals for each in first for rivals in each.lists[SCREENING]], ridge=5e-3)
    ranked = [
        _joined(each.lists[RANKING]) for trial in trials for each in examples(trial, screening) if each.lists[RANKING]
    ]
    ranking = softmax_regression(ranked, ridge=5e-3)
    rows, right = zip(*(best_of(rivals, ranking) for rivals in ranked), strict=True)
    weights = {
        SCREENING: screening,
        RANKING: ranking,
        MASKED: logistic_regression(rows, right, 3.0, {BEHIND: (-1, -1)}),
    }
    counts = {"objects": len(ranked), "right": sum(right)}
    return weights, {SCREENING: {"objects": len(first)}, RANKING: counts, MASKED: counts}


def best_of(rivals: Rivals, ranking: Weights) -> tuple[dict[str, float], bool]:
    """The best one's features, and whether it or one of its alternatives is right."""
    values, qualities = rivals
    merits = np.sum([weight * values[name] for name, weight in ranking.features.items()], 0)
    row = {name: float(each[merits.argmax()]) for name, each in values.items()}
    return row | {BEHIND: 0.0}, bool(qualities[merits > merits.max() - TIE].max() > _RIGHT)


def examples(trial: Trial, screening: Weights) -> Iterator[Example]:
    """Searches with both rankings made by `screening`."""
    models, options = trial.library.shelves["silhouettes"], Options()
    usual = Stages.of(models, options).photographs
    recorder = _Recorder(models, usual.pruner, usual.viewer, lambda name: _UNSURE if name == MASKED else screening)
    stages = attrs.evolve(Stages.of(models, options), photographs=recorder)
    for scene, truths in trial.scenes:
        schedule = MaskedSchedule(scene, stages)
        run(SilhouetteSearch(stages, schedule), scene)
        for ranking, region in schedule.rankings:
            assert region.instance is not None
            example = Example(truths[region.instance], {SCREENING: [], RANKING: []})
            for name, values, numbers, poses in recorder.seen.pop(ranking.outline, ()):
                qualities, own = np.zeros(len(poses)), np.array(models.names)[numbers] == example.truth.mesh.name
                if own.any():
                    ball = trial.library[example.truth.mesh.name].arrays["ball"][0]
                    placed = [ranking.outline.viewport.pose(pose, ball) for pose in poses[own]]
                    qualities[own] = example.truth.qualities(placed, scene.camera)
                example.lists[name].append((values, qualities))
            yield example


def run(search: SilhouetteSearch, scene: Scene) -> None:
    """Takes a search through the loop, with the default estimator."""
    estimators, stages = {"phase": Registry.discover().estimator("phase")}, search.stages
    Loop("silhouettes", stages.models, _Given(search), estimators, stages.options).search(scene, Outcome())


def _trials(seed: int, scenes: int) -> Iterator[Trial]:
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

    given: SilhouetteSearch

    def search(self, scene: Scene) -> SilhouetteSearch:
        return self.given
