"""Real candidates and fits, caught on their way to an estimator or a scorer."""

import copy
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from recog.arrays import Array
from recog.fits import Fit
from recog.library import Library
from recog.models import ModelSet
from recog.protocols import Candidates, Estimator, Scorer
from recog.recognizer import Recognizer
from recog.scene import Scene


def candidates_in(library: Library, representation: str, scenes: Sequence[Scene]) -> list[Candidates]:
    """Every batch that a representation offers for these scenes, to an estimator that always passes."""
    batches = []

    class Recorder(Estimator[Any]):
        name = "recorder"
        serves = representation

        def estimate_one(self, candidates: Candidates, row: int) -> None:
            if row == 0:
                batches.append(candidates)

    recognizer = Recognizer(library, Recorder())
    for scene in scenes:
        recognizer.find(scene)
    return batches


def fits_in(library: Library, scenes: Sequence[Scene]) -> list[tuple[list[Fit], Scene]]:
    """What a scorer is given for these scenes."""
    calls = []

    class Recorder(Scorer):
        name = "recorder"

        def score(self, fits: Sequence[Fit], scene: Scene) -> list[float]:
            calls.append((list(map(copy.copy, fits)), scene))
            return [fit.log_odds for fit in fits]

    recognizer = Recognizer(library, scorer=Recorder())
    for scene in scenes:
        recognizer.find(scene)
    return calls


def arrays_of(candidates: Candidates) -> dict[str, Array]:
    """The fields that are arrays."""
    fields = attrs.asdict(candidates, recurse=False)
    return {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}


def copied(candidates: Candidates, models: ModelSet) -> Candidates:
    """The same candidates among equal `models`, with arrays that an estimator can spoil for no other."""
    return attrs.evolve(candidates, models=models, **copy.deepcopy(arrays_of(candidates)))
