"""The hypothesize-and-verify loop, for the models of one representation. It knows neither points nor silhouettes."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from recog.arrays import Array
from recog.core.reported import reported_fits
from recog.core.selection import instance_under
from recog.errors import PluginError
from recog.fits import Fit
from recog.models import ModelSet
from recog.options import Options
from recog.protocols import Candidates, Estimator, Hypotheses, Matcher, Query, Refiner
from recog.registry import propose
from recog.results import Detection, Trial
from recog.scene import Region, Scene


@attrs.define
class Outcome:
    """What the representations have made of one scene. Only an explanation fills `rejected` and `steps`.

    Attributes:
        wanted: Whether the options, labels and targets left any model to search for.
        searched: Whether the representation of any such model could take the scene.
    """

    fits: list[Fit] = attrs.field(factory=list)
    rejected: list[Trial] = attrs.field(factory=list)
    steps: list[str] = attrs.field(factory=list)
    faults: list[str] = attrs.field(factory=list)
    wanted: bool = False
    searched: bool = False


@attrs.frozen(eq=False, slots=False)
class Loop:
    representation: str
    models: ModelSet
    matcher: Matcher
    estimators: Mapping[str, Estimator[Any]]
    options: Options

    def search(self, scene: Scene, outcome: Outcome) -> None:
        """Retrieve, estimate and verify, round after round, until the search asks for no more."""
        allowed, explain = self._allowed(scene), self.options.explain
        if allowed is not None and not len(allowed):
            return
        outcome.wanted = True
        search = self.matcher.search(scene)
        if search is None:
            if explain:
                outcome.steps.append(f"{self.representation}: the scene holds nothing of this kind")
            return
        outcome.searched = True
        for query in search.queries():
            candidates = search.candidates(query, self.models.retrieve(query, allowed))
            proposals = {}
            for name, estimator in self.estimators.items():
                try:
                    proposals[name] = propose(estimator, candidates)
                except PluginError as fault:
                    outcome.faults.append(str(fault))
            if len(candidates) and proposals:
                search.verify(candidates, proposals)
            if explain:
                outcome.steps.append(self._step(query, candidates, proposals))
        fits = [fit for each in search.detections() for fit in self._as_fits(each)]
        outcome.fits += _with_instances(fits, scene)
        if explain:
            outcome.rejected += search.rejected()

    def refine(self, scene: Scene, start: Detection, outcome: Outcome) -> None:
        """Verify a given pose in place of retrieving and estimating, for a model that it `can_refine`."""
        assert isinstance(self.matcher, Refiner)
        outcome.wanted = outcome.searched = True
        outcome.fits += _with_instances(self.matcher.refine(scene, self.numbers[start.model], start), scene)

    def can_refine(self, model: str) -> bool:
        return isinstance(self.matcher, Refiner) and model in self.numbers

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.models.names)}

    def _allowed(self, scene: Scene) -> Array | None:
        """The only models worth retrieving: by the options, the targets, and labels if each mask and box has one."""
        labels = {region.label for region in scene.regions} | {box.label for box in scene.boxes} or {scene.label}
        allowed = self._wanted
        for names in (None if None in labels else labels, scene.targets):
            if names is not None:
                named = np.array(sorted(self.numbers[name] for name in names if name in self.numbers), int)
                allowed = named if allowed is None else np.intersect1d(named, allowed)
        return allowed

    @cached_property
    def _wanted(self) -> Array | None:
        return None if self.options.models is None else np.flatnonzero(np.isin(self.models.names, self.options.models))

    def _as_fits(self, found: Fit | Detection) -> list[Fit]:
        if isinstance(found, Fit):
            return [found]
        names = {each.model for each in (found, *found.alternatives)}
        return reported_fits(found, {name: self.models[self.numbers[name]] for name in names})

    def _step(self, query: Query, candidates: Candidates, proposals: Mapping[str, Hypotheses]) -> str:
        asked = f"index {query.index!r}, codes {len(query.codes)}" if query.index else "no retrieval"
        poses = ", ".join(f"{len(each.candidate)} from {name}" for name, each in proposals.items())
        among = f"candidates {len(candidates)}, models {len(np.unique(candidates.model))}"
        return f"{self.representation}: {asked}, {among}, poses {poses or 'none'}"


def _with_instances(fits: Sequence[Fit], scene: Scene) -> Sequence[Fit]:
    """A fit that does not say which mask or box it explains gets the one that it lies on."""
    if unplaced := [fit for fit in fits if fit.instance is None]:
        places = [region for region in scene.regions if region.instance is not None]
        for box in scene.boxes:
            filled = np.broadcast_to(True, (math.ceil(box.height), math.ceil(box.width)))
            places.append(Region(filled, round(box.x), round(box.y), instance=box.instance))
        for fit in unplaced if places else ():
            fit.instance = instance_under(fit, places)
    return fits
