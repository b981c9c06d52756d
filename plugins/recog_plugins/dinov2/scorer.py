"""Weighs verification's log odds together with the likeness of patch tokens."""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np

import recog
from recog.score import shipped_weights
from recog_plugins.dinov2.network import HUB_NAME, PATCH, network, patch_tokens

_EVIDENCE, _WEIGHTS = "photograph", "photograph, dinov2"
_GRID = 8  # patches along a crop's side
_BATCH = 8  # fits


@attrs.frozen
class Dinov2(recog.Scorer):
    """Judges meshes in photographs that have no masks. `model` may name a folder that holds the network."""

    name = "dinov2"

    model: str = HUB_NAME

    def __attrs_post_init__(self) -> None:
        network(self.model)  # so that it is refused at once, or downloaded before any worker starts

    def score(self, fits: Sequence[recog.Fit], scene: recog.Scene) -> list[float]:
        judged, weights = dict(self.features(fits, scene)), shipped_weights(_WEIGHTS)
        return [weights.log_odds(judged[fit]) if fit in judged else fit.log_odds for fit in fits]

    def features(self, fits: Sequence[recog.Fit], scene: recog.Scene) -> Iterator[tuple[recog.Fit, dict[str, float]]]:
        """For each fit that it can judge. `similarity` is the mean cosine between the patches that the model covers."""
        crops = [
            (fit, crop)
            for fit in fits
            if fit.evidence == _EVIDENCE and (pose := fit.pose)
            if (crop := recog.rendered_crop(fit.model, pose, scene, _GRID * PATCH))
        ]
        for start in range(0, len(crops), _BATCH):
            batch = crops[start : start + _BATCH]
            tokens = patch_tokens(self.model, np.concatenate([(each.crop, each.rendering) for _, each in batch]))
            for (fit, each), cosines in zip(batch, (tokens[::2] * tokens[1::2]).sum(2), strict=True):
                cover = each.cover.reshape(_GRID, PATCH, _GRID, PATCH).mean((1, 3)).ravel()
                similarity, coloured = float(np.average(cosines, weights=cover)), float("colours" in fit.model.arrays)
                yield fit, {"log_odds": fit.log_odds, "similarity": similarity, "coloured": coloured}
