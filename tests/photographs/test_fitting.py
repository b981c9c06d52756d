"""The regressions behind the weights, and the scripts that feed them."""

import numpy as np
import pytest

from recog.fitting import photographs, proposals, search
from recog.fitting.ranking import softmax_regression
from recog.fitting.training import trained
from recog.proposals.features import BORDER_FEATURES, REGION_FEATURES
from recog.proposals.regions import MERGING, OBJECTNESS
from recog.score import unmasked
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
    for name in unmasked.ROUGH, unmasked.REFINED, unmasked.EXACT:
        assert shipped_network(name).features == unmasked.FEATURES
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


@pytest.mark.parametrize("name", [unmasked.ROUGH, unmasked.REFINED, unmasked.EXACT])
def test_better_evidence_never_lowers_the_log_odds(name):
    network, rows = shipped_network(name), np.random.default_rng(0).random((200, len(unmasked.FEATURES)))
    for k, feature in enumerate(unmasked.FEATURES):
        better = rows + 0.2 * unmasked.direction(feature) * np.eye(rows.shape[1])[k]
        assert (network(better) >= network(rows) - 1e-6).all(), feature


def test_a_small_fit_of_the_search_already_ranks_right_poses_first(monkeypatch):
    monkeypatch.setattr(search, "_MODELS", 2)
    monkeypatch.setattr(search, "_STEPS", 200)
    examples = search.examples_of(1, 3, dict.fromkeys(search._LESSONS, search._first_guess), 0)
    network, _ = search.networks_from([examples], 0)[unmasked.REFINED]
    features, errors, *_ = map(np.concatenate, zip(*examples[unmasked.REFINED], strict=True))
    log_odds = network(features.astype(np.float32))
    assert np.median(log_odds[errors < 0.1]) > np.quantile(log_odds[errors > 0.5], 0.9)
