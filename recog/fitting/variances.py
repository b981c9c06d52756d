"""The weights that size the covariance of a pose, for masks and for photographs with masks."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.stats import chi2

from recog.core.loop import Loop, Outcome
from recog.fitting.families import Family, altered
from recog.fitting.mask_scenes import known_mask_scene
from recog.fitting.photo_scenes import Objects, masked_photographs
from recog.geometry.covariance import covariance_from, difference, sigmas
from recog.geometry.pose import Pose, rotation_angle
from recog.library import Library
from recog.options import Options
from recog.registry import Registry
from recog.scene import Scene
from recog.score.information import Curvature, variance_name
from recog.score.weights import Weights
from recog.silhouettes import Silhouettes
from recog.silhouettes.fits import MeshFit
from recog.silhouettes.symmetries import symmetries_of

SCENES = 1600  # of masks
_MASKS_A_LIBRARY, _PHOTOGRAPHS_A_LIBRARY, _LIBRARY_SIZE = 200, 20, 4
_SAME_ANSWER = 10.0  # degrees
_COVERAGE = 0.95  # errors have long tails, so a Gaussian can be right at only one quantile
_PASSES = 4  # a covariance is not quite in proportion to the variance


class Example(NamedTuple):
    fit: MeshFit
    curvature: Curvature
    truth: Pose


def fit(seed: int, scenes: int) -> tuple[dict[str, Weights], dict[str, dict[str, int]]]:
    """The weights for each kind of evidence, and the counts of the poses that they rest on."""
    kinds: dict[str, list[Example]] = {}
    for number in range(max(scenes // _MASKS_A_LIBRARY, 1)):
        for example in generated(min(scenes, _MASKS_A_LIBRARY), np.random.default_rng([seed, number])):
            kinds.setdefault(variance_name(example.fit.evidence), []).append(example)
    return {kind: fitted(each) for kind, each in kinds.items()}, {k: {"poses": len(each)} for k, each in kinds.items()}


def fitted(examples: Sequence[Example]) -> Weights:
    """Least squares on the log of the squared Mahalanobis distances; then the bias that gives the wanted coverage."""
    names = list(examples[0].curvature.features)
    design = np.array([[1, *each.curvature.features.values()] for each in examples])
    values = np.zeros(design.shape[1])

    def weights() -> Weights:
        bias, *rest = values.round(3).tolist()
        return Weights(bias, dict(zip(names, rest, strict=True)))

    for _ in range(_PASSES):
        values += np.linalg.lstsq(design, np.log(squared_distances(examples, weights())).mean(1), rcond=None)[0]
    for _ in range(_PASSES):
        values[0] += np.log(np.quantile(squared_distances(examples, weights()), _COVERAGE) / chi2.ppf(_COVERAGE, 3))
    return weights()


def squared_distances(examples: Sequence[Example], weights: Weights) -> np.ndarray:
    """Rows (n, 2), of the true rotation and translation."""
    rows = []
    for found, curvature, truth in examples:
        ball = found.model.arrays["ball"][0]
        covariance = covariance_from(curvature.information(weights), found.viewport, found.row, ball)
        rows.append(sigmas(difference(found.pose, truth), covariance))
    return np.square(rows)


def generated(masks: int, rng: Generator) -> Iterator[Example]:
    """From one library: so many masks of its objects, and some photographs."""
    objects = Objects.random(_LIBRARY_SIZE, rng)
    shelf, options = Library.build(objects.known).shelves[Silhouettes.name], Options()
    estimators = {name: Registry.discover().estimator(name) for name in Silhouettes.default_estimators}
    loop = Loop(Silhouettes.name, shelf, Silhouettes().matcher(shelf, options), estimators, options)
    family = Family(objects.known, [*objects.known], altered)
    for number in range(masks):
        made = known_mask_scene(family, number % 2 == 1, rng)
        yield from _examples(loop, made.scene, {0: (made.model, made.pose)})
    for scene, truths in masked_photographs(objects, masks * _PHOTOGRAPHS_A_LIBRARY // _MASKS_A_LIBRARY, 0, rng):
        if scene.camera:
            yield from _examples(loop, scene, {k: (each.mesh.name, each.pose) for k, each in enumerate(truths)})


def _examples(loop: Loop, scene: Scene, truths: Mapping[int, tuple[str | None, Pose]]) -> Iterator[Example]:
    """The best fit of each instance, if it would be reported and is near the truth. Round models are left out."""
    loop.search(scene, outcome := Outcome())
    for instance, (name, truth) in truths.items():
        best = max((e for e in outcome.fits if e.instance == instance), key=lambda each: each.log_odds, default=None)
        if not (isinstance(best, MeshFit) and best.measure and best.log_odds > 0 and best.model.name == name):
            continue
        is_round = len(symmetries_of(best.model).round_axes)
        if rotation_angle(best.pose.rotation, truth.rotation) < _SAME_ANSWER and not is_round:
            yield Example(best, best.measure(), truth)
