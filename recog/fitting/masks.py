"""The weights of the scores of plain and rough masks."""

import math
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from recog.fits import TIE, Fit
from recog.fitting.families import families
from recog.fitting.mask_scenes import MaskScene, mask_scene
from recog.fitting.regression import logistic_regression
from recog.library.library import Library
from recog.library.shelf import Shelf
from recog.options import Options
from recog.protocols import Search
from recog.registry import Registry, propose
from recog.scene import Scene
from recog.score import masks
from recog.score.weights import Weights
from recog.silhouettes import Silhouettes, mesh_of, rounds
from recog.silhouettes.ranking import Ranking
from recog.silhouettes.schedule import Schedule
from recog.silhouettes.search import SilhouetteSearch
from recog.silhouettes.stages import Question, Stages

SCENES = 10_000
_ESTIMATOR = "phase"
_ROUGH_SHARE = 0.3
_DOUBTING = Weights(-1.0, {})  # accepts nothing, so that the search is the same whatever weights are shipped
_LUCK = 0.05  # about so many of the fits that plainly fail are still the right model, roughly posed
_PASSES = 3  # of fitting, and choosing each scene's outline by the weights so far
# Weights that are not fitted. No tiny outline is to pass; clutter is already log odds; and `behind` is 1 for a tie.
# A plain mask must match within the noise that its edge shows, so noise too faint to show excuses no misplaced pixels.
_GIVEN = {"tiny": -8.0, "clutter": -1.0, masks.BEHIND: -TIE, "misplaced_pixels": -3.0}


class Example(NamedTuple):
    """The best fit to one outline."""

    evidence: str
    features: dict[str, float]
    right: bool


def fit(seed: int, scenes: int) -> tuple[dict[str, Weights], dict[str, dict[str, int]]]:
    """The weights for each kind of evidence, and the counts of the scenes that they rest on."""
    found = []
    for made, rankings in searched(seed, scenes):
        found.append((made.kind, [Example(each.evidence, each.features(), right) for each, right in rankings]))
    return fitted(found)


def fitted(scenes: Sequence[tuple[str, list[Example]]]) -> tuple[dict[str, Weights], dict[str, dict[str, int]]]:
    """A search reports the outline that scores best, so only that one counts for each scene."""
    weights, counts = {}, {}
    for evidence, features in masks.FEATURES.items():
        mine = [(kind, [e for e in own if e.evidence == evidence and not e.features["tiny"]]) for kind, own in scenes]
        mine = [(kind, examples) for kind, examples in mine if examples]
        bounds = {name: (0.0, math.inf) if feature.sign > 0 else (-math.inf, 0.0) for name, feature in features.items()}
        bounds |= {name: (weight, weight) for name, weight in _GIVEN.items()}
        chosen = [examples[0] for _, examples in mine]
        for _ in range(_PASSES):
            best = logistic_regression(
                [e.features for e in chosen], [e.right for e in chosen], bounds=bounds, luck=_LUCK
            )
            chosen = [max(examples, key=lambda each: best.log_odds(each.features)) for _, examples in mine]
        weights[evidence], kinds = best, Counter(kind for kind, _ in mine)
        counts[evidence] = {"scenes": len(mine), **dict(sorted(kinds.items())), "right": sum(e.right for e in chosen)}
    return weights, counts


def generated(seed: int, scenes: int) -> Iterator[tuple[Library, MaskScene]]:
    """About so many scenes, each with the library to search."""
    for number, (family, share) in enumerate(families(np.random.default_rng(seed))):
        if count := round(share * scenes):
            print(f"library {number + 1}: {len(family.sources)} models, {count} scenes", file=sys.stderr)
            library = Library.build(family.sources, estimators=[_ESTIMATOR])
            for rng in (np.random.default_rng([seed, number, each]) for each in range(count)):
                yield library, mask_scene(family, rng.random() < _ROUGH_SHARE, rng)


def searched(seed: int, scenes: int) -> Iterator[tuple[MaskScene, list[tuple[Ranking, bool]]]]:
    """Each scene, with the outlines that were tried for its object, and whether the answer for each is right."""
    for library, made in generated(seed, scenes):
        shelf = library.shelves[Silhouettes.name]
        yield made, [(ranking, _is_right(ranking, made, shelf)) for ranking in _rankings(made, shelf)]


class _FirstObject:
    """A `Plan` for the first region's largest piece, which keeps every ranking that might have been reported."""

    def __init__(self, scene: Scene, shelf: Shelf) -> None:
        self._schedule = Schedule(scene, scene.regions[:1], shelf, lambda _: _DOUBTING)
        self.rankings: list[Ranking] = []

    def rounds(self) -> Iterator[Question]:
        for ranking, stage in self._schedule.rounds():
            if self._schedule.objects:
                return
            if stage is rounds.QUICK:
                self.rankings.append(ranking)
            yield ranking, stage

    def fits(self) -> list[Fit]:
        return []


def _rankings(made: MaskScene, shelf: Shelf) -> list[Ranking]:
    plan, estimator = _FirstObject(made.scene, shelf), Registry.discover().estimator(_ESTIMATOR)
    search: Search = SilhouetteSearch(Stages.of(shelf, Options()), plan)
    for query in search.queries():
        candidates = search.candidates(query, shelf.retrieve(query, None))
        if len(candidates):
            search.verify(candidates, {_ESTIMATOR: propose(estimator, candidates)})
    return [ranking for ranking in plan.rankings if ranking.alignments]


def _is_right(ranking: Ranking, made: MaskScene, shelf: Shelf) -> bool:
    """Whether the best fit, or one that is as good, shows the known object."""
    for each in ranking.tied():
        if (model := shelf[each.model]).name == made.model:
            return made.shows(mesh_of(model), ranking.outline.viewport.pose(each.pose, model.arrays["ball"][0]))
    return False
