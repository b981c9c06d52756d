"""The log odds of a point model's view: the log of a Bayes factor against clutter, as named terms that add up to it.

Each inlier gains. Everything that was chosen or fitted to suit the inliers costs what it could gain by chance.
"""

import math

import numpy as np

from recog.refine.point_matching import PointAlignment

EVIDENCE = "points"
LOOSER_VIEW = 12.0  # what a looser kind of view costs
_SCALE_AND_NOISE = 3.0  # what choosing those two may gain by chance
_MOST_IF_FLAWED = -10.0
_HOPELESS = -1e3  # a view with less is not even a guess


def point_features(alignment: PointAlignment, choices: int, flawed: bool = False) -> dict[str, float]:
    """The terms, where so many aspects might have been present. A flaw takes away whatever makes the view credible."""
    inliers, matchable, scene = np.count_nonzero(alignment.match >= 0), alignment.matchable, alignment.scene
    features = {
        "inliers": alignment.total_gain,
        "parameters": -alignment.parameter_cost,
        "visibility": math.lgamma(inliers + 1) + math.lgamma(matchable - inliers + 1) - math.lgamma(matchable + 2),
        "place": 0.0 if scene.kind == "named" else -math.log(len(scene.table)),
        "aspect": -math.log(choices),
        "scale_and_noise": -_SCALE_AND_NOISE,
        "looser_view": -LOOSER_VIEW if alignment.loosened else 0.0,
    }
    features["flaw"] = min(_MOST_IF_FLAWED - sum(features.values()), 0.0) if flawed else 0.0
    return features


def log_odds_from(features: dict[str, float]) -> float:
    """Their sum, or minus infinity for a view that is not even a guess."""
    total = sum(features.values())
    return total if total > _HOPELESS else -math.inf
