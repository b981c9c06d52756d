"""Fits the weights of the `dinov2` scorer, on the fits that the search without masks gives. It needs the extra."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from recog.fits import Fit
from recog.fitting.pose_errors import PoseErrors
from recog.fitting.regression import logistic_regression
from recog.fitting.whole_scenes import Shown, pictures, related_objects
from recog.library import Library
from recog.protocols import Scorer
from recog.recognizer import Recognizer
from recog.registry import Registry
from recog.scene import Scene
from recog.score.unmasked import UNMASKED
from recog.score.weights import Weights
from recog.silhouettes.fits import MeshFit

SCENES = 96
_EVIDENCE = f"{UNMASKED}, dinov2"
_MODELS, _SCENES_A_LIBRARY = 4, 8
_STREAM = 1  # of random numbers, so that these are other scenes than the search was trained on
_RIGHT = 0.22  # the most error, in radii
_HOPELESS = -9.0  # log odds under which a fit is left out, since so many are that they would set the slope


def fit(seed: int, scenes: int) -> tuple[dict[str, Weights], dict[str, dict[str, int]]]:
    """The weights, and the counts of what they were fitted on."""
    rows, right = zip(*examples(seed, scenes), strict=True)
    counts = {"scenes": scenes, "fits": len(rows), "right": sum(right)}
    return {_EVIDENCE: logistic_regression(rows, right)}, {_EVIDENCE: counts}


def examples(seed: int, scenes: int) -> Iterator[tuple[dict[str, float], bool]]:
    """Each fit's features, and whether it is right. Every other library has no colours."""
    scorer: Any = Registry.discover().scorer("dinov2")
    for number, start in enumerate(range(0, scenes, _SCENES_A_LIBRARY)):
        rng = np.random.default_rng([seed, number, _STREAM])
        known, unknown = related_objects(_MODELS, rng)
        library = Library.build([attrs.evolve(mesh, colours=None) if number % 2 else mesh for mesh in known])
        errors = {name: PoseErrors(library[name]) for name in library}
        recognizer = Recognizer(library, scorer=(kept := _Keeper()))
        for picture in pictures(known, unknown, min(_SCENES_A_LIBRARY, scenes - start), rng):
            scene = Scene(size=picture.rgb.shape[1::-1], photograph=picture.rgb, camera=picture.camera)
            kept.fits.clear()
            recognizer.find(scene)
            for found, features in scorer.features([each for each in kept.fits if each.log_odds > _HOPELESS], scene):
                yield features, any(_is_right(found, each, errors[found.model.name]) for each in picture.objects)


def _is_right(found: MeshFit, shown: Shown, errors: PoseErrors) -> bool:
    if shown.name != found.model.name:
        return False
    true = found.viewport.row(shown.pose, found.model.arrays["ball"][0])
    return bool(errors(found.row[None], true, found.viewport.spread)[0] < _RIGHT)


@attrs.frozen
class _Keeper(Scorer):
    """Notes the fits, and leaves their log odds alone."""

    name = "keeper"

    fits: list[Fit] = attrs.field(factory=list)

    def score(self, fits: Sequence[Fit], scene: Scene) -> list[float]:
        self.fits.extend(fits)
        return [each.log_odds for each in fits]
