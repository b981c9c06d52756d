"""The stages that all searches of one matcher share."""

from functools import cached_property
from typing import TypeAlias

import attrs
import numpy as np

from recog.arrays import Array
from recog.describe.layout import has_surface, is_mesh
from recog.models import ModelSet
from recog.options import Options
from recog.retrieve.pruning import Pruner
from recog.retrieve.views import ViewRetriever
from recog.score.weights import WeightsFor, shipped_weights
from recog.silhouettes.photographs.ranking import PhotoRanking
from recog.silhouettes.photographs.rounds import PhotoRound
from recog.silhouettes.photographs.verification import PhotoVerifier
from recog.silhouettes.photographs.viewing import Viewer
from recog.silhouettes.ranking import Ranking
from recog.silhouettes.rounds import Round
from recog.silhouettes.verification import MaskVerifier

# What a schedule asks for. By the time it resumes, the ranking holds what the round has found.
Question: TypeAlias = tuple[Ranking, Round] | tuple[PhotoRanking, PhotoRound]


@attrs.frozen(eq=False, slots=False)
class Stages:
    models: ModelSet
    options: Options
    retriever: ViewRetriever
    masks: MaskVerifier
    photographs: PhotoVerifier

    @classmethod
    def of(cls, models: ModelSet, options: Options, weights: WeightsFor = shipped_weights) -> "Stages":
        """`weights` are those for photographs."""
        pruner = Pruner(models, options)
        photographs = PhotoVerifier(models, pruner, Viewer(models), weights)
        return cls(models, options, ViewRetriever(models, pruner), MaskVerifier(models, options, pruner), photographs)

    @cached_property
    def surfaces(self) -> Array:
        """The numbers of the models that the options allow, and that can be compared with a photograph."""
        wanted = np.isin(self.models.names, self.options.models or self.models.names)
        return np.array([model for model in np.flatnonzero(wanted).tolist() if has_surface(self.models[model])], int)

    @cached_property
    def all_meshes(self) -> bool:
        """False if there are posed views too."""
        return all(is_mesh(self.models[model]) for model in range(len(self.models)))

    @cached_property
    def coloured(self) -> Array:
        """Whether each model has colours."""
        return np.array(["colours" in self.models[model].arrays for model in range(len(self.models))])

    @cached_property
    def free_retriever(self) -> ViewRetriever:
        """One that knows no priors, for outlines whose viewport says nothing of the camera."""
        return ViewRetriever(self.models, Pruner(self.models, Options()))

    @cached_property
    def any_mesh(self) -> bool:
        return any(is_mesh(self.models[model]) for model in self.surfaces.tolist())

    def labelled(self, label: str | None) -> Array | None:
        """The number of the model with this name, or no number; None for no name."""
        return None if label is None else np.flatnonzero(np.array(self.models.names) == label)
