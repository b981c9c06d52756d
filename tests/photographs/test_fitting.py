"""The regressions behind the weights, and the scripts that feed them."""

import numpy as np
import pytest

from recog.fitting import photographs, proposals
from recog.fitting.ranking import softmax_regression
from recog.fitting.training import trained
from recog.proposals.features import BORDER_FEATURES, REGION_FEATURES
from recog.proposals.regions import MERGING, OBJECTNESS
from recog.score.networks import shipped_network
from recog.score.photographs import FEATURES, MASKED, RANKING, SCREENING
from recog.score.weights import shipped_weights


def test_the_ranking_weighs_the_feature_that_tells():
    rng = np.random.default_rng(0)
    qualities = [rng.permutation([1.0, 0, 0, 0]) for _ in range(200)]
    lists = [({"telling": -each + rng.normal(0, 0.4, 4), "noise": rng.normal(size=4)}, each) for each in qualities]
    weights = softmax_regression(lists, 1e-2).features
    assert weights["telling"] < -2
    assert abs(weights["noise"]) < 0.5


def test_a_perceptron_learns_what_no_weighted_sum_can():
    rng = np.random.default_rng(0)
    rows = rng.normal(5, 2, (2000, 2)).astype(np.float32)
    targets = (rows[:, 0] > 5) ^ (rows[:, 1] > 5)
    assert np.mean((trained("xy", rows, targets * 1.0, (16,), rng, 1500)(rows) > 0) == targets) > 0.95


def test_the_shipped_weights_are_for_the_present_features():
    assert (shipped_network(MERGING).features, shipped_network(OBJECTNESS).features) == (
        BORDER_FEATURES,
        REGION_FEATURES,
    )
    for name in SCREENING, RANKING, MASKED:
        assert shipped_weights(name).features.keys() - {"behind"} == FEATURES.keys()


def test_a_small_fit_of_photographs_already_favours_inliers():
    weights, counts = photographs.fit(0, 5)
    assert counts[MASKED]["objects"] > 10
    assert weights[SCREENING].features["inliers"] > 0


def test_the_same_seed_trains_the_same_networks(monkeypatch):
    monkeypatch.setattr(proposals, "_STEPS", 60)
    first, second = (proposals.fit(3, 3)[OBJECTNESS][0].layers[0][0] for _ in range(2))
    assert first == pytest.approx(second)
