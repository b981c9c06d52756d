"""The hypothesize-and-verify loop, for the models of one representation. It knows neither points nor silhouettes."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from recog.arrays import Array
from recog.core.reported import reported_fits
from recog.core.selection import instance_under
from recog.errors import InputError, PluginError
from recog.fits import Fit
from recog.models import ModelSet
from recog.options import Options
from recog.protocols import Candidates, Estimator, Hypotheses, Matcher, Query, Refiner
from recog.registry import propose
from recog.results import Detection, Trial
from recog.scene import Scene


@attrs.define
class Outcome:
    """What the representations have made of one scene. Only an explanation fills `rejected` and `steps`."""

    fits: list[Fit] = attrs.field(factory=list)
    rejected: list[Trial] = attrs.field(factory=list)
    steps: list[str] = attrs.field(factory=list)
    faults: list[str] = attrs.field(factory=list)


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
        search = self.matcher.search(scene)
        if search is None:
            if explain:
                outcome.steps.append(f"{self.representation}: the scene holds nothing of this kind")
            return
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
        for fit in fits if scene.regions and scene.regions[0].instance is not None else ():
            if fit.instance is None:
                fit.instance = instance_under(fit, scene.regions)
        outcome.fits += fits
        if explain:
            outcome.rejected += search.rejected()

    def refine(self, scene: Scene, start: Detection, outcome: Outcome) -> None:
        """Verify a given pose in place of retrieving and estimating."""
        if not isinstance(self.matcher, Refiner):
            raise InputError(f"the representation {self.representation!r} cannot start from a given pose")
        outcome.fits += self.matcher.refine(scene, self.numbers[start.model], start)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.models.names)}

    def _allowed(self, scene: Scene) -> Array | None:
        """The only models worth retrieving: those that the options allow and, if every mask has a label, those."""
        labels = {region.label for region in scene.regions}
        if not labels or None in labels:
            return self._wanted
        labelled = np.array(sorted(self.numbers[label] for label in labels if label in self.numbers), int)
        return labelled if self._wanted is None else np.intersect1d(labelled, self._wanted)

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
