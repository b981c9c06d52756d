"""The likeliest reason why nothing was found. Only a scene without a detection comes here."""

import math
from collections.abc import Callable, Sequence
from operator import attrgetter

import attrs

from recog.core.loop import Outcome
from recog.core.priors import Priors, off_plane
from recog.core.selection import Selector
from recog.fits import Fit
from recog.options import Options
from recog.results import Result, Trial, score_of
from recog.scene import Scene


class Reasons:
    """It reads the trials of an explanation, so the two agree. Threads may share one.

    Searches prune by the priors early, and may leave no fit to look at. `unpruned` gives the scored fits of a search
    that knows no priors.
    """

    def __init__(self, options: Options, unpruned: Callable[[Scene], Sequence[Fit]]) -> None:
        self._options, self._priors, self._unpruned = options, Priors(options), unpruned
        self._selector = Selector(attrs.evolve(options, explain=True))

    def explained(self, result: Result, scene: Scene, outcome: Outcome) -> Result:
        """The result with its `reason`. An explanation gains the fits that the priors had pruned."""
        if scene.initial is not None and not scene.initial:
            return attrs.evolve(result, reason="no initial pose is given for this scene")
        if not outcome.wanted:
            return attrs.evolve(result, reason="the labels, targets and models asked for leave no model to look for")
        if lack := _lack(scene) or ("" if outcome.searched else _unsuited(scene)):
            return attrs.evolve(result, reason=lack)
        pruned = self._pruned(scene, outcome.fits)
        further = self._selector.select(pruned, scene)[1]
        own = result.rejected if self._options.explain else self._selector.select(outcome.fits, scene)[1]
        trials = sorted([*own, *further], key=attrgetter("detection.score"), reverse=True)
        if trials:
            reason = self._closest_miss(trials[0], [*outcome.fits, *pruned], scene)
        elif scene.initial:
            reason = "the scene bears out none of the initial poses"
        else:
            reason = "no model could be fitted to anything in the scene"
        return attrs.evolve(result, reason=reason, rejected=tuple(trials) if self._options.explain else ())

    def _pruned(self, scene: Scene, fits: Sequence[Fit]) -> list[Fit]:
        """The fits that would have been reported but for the priors; or any, where the search was left with none."""
        if not self._priors.given or scene.initial or any(map(self._is_good, fits)):
            return []
        telling = [fit for fit in self._unpruned(scene) if self._is_good(fit) or not fits]
        return [fit for fit in telling if self._priors.objection(fit, scene.camera)]

    def _is_good(self, fit: Fit) -> bool:
        return score_of(fit.log_odds) >= self._options.min_score

    def _closest_miss(self, trial: Trial, fits: Sequence[Fit], scene: Scene) -> str:
        model, score = trial.detection.model, trial.detection.score
        best = f"best score {math.floor(round(100 * score, 9)) / 100:.2f} for {model}"  # never up to the threshold
        fit = max((each for each in fits if each.model.name == model), key=attrgetter("log_odds"), default=None)
        if fit and (option := self._priors.objection(fit, scene.camera)):
            return f"{best}, but " + (
                off_plane(fit, scene.camera) if option == "resting" else f"it is outside --{option}"
            )
        return best if score < self._options.min_score else f"{best}, but {trial.reason}"


def _unsuited(scene: Scene) -> str:
    """Why no representation took a scene that holds something."""
    if scene.points is not None and not scene.regions:
        return "none of the models searched for can be found in a list of points"
    if scene.regions:
        return "none of the models searched for can be found in a mask"
    if scene.boxes:
        return "none of the models searched for can be found in a box"
    return "none of the models searched for can be found in a photograph without a plain background"


def is_unsuited(scene: Scene, outcome: Outcome) -> bool:
    """Whether the scene is of a kind that no representation takes, which is more likely a slip than an answer."""
    return outcome.wanted and not outcome.searched and not _lack(scene)


def _lack(scene: Scene) -> str:
    """What an empty scene lacks, or ""."""
    if scene.regions or scene.boxes:
        return ""
    if scene.points is not None:
        return "" if len(scene.points) else "no points"
    if scene.photograph is None:
        return "no object pixels"
    return "no object pixels: no mask or box marks anything in the photograph" if scene.masked else ""
