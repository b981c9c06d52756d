import json

import numpy as np
import pytest
from scipy.special import expit

from recog.fitting import masks, variances
from recog.fitting.__main__ import main
from recog.fitting.families import Family, altered
from recog.fitting.regression import logistic_regression
from recog.score import read_weights
from recog.score.masks import FEATURES
from recog.synth import bracket


@pytest.fixture(scope="module")
def examples():
    rng = np.random.default_rng(0)
    table = rng.normal((3, 0), (2, 0.1), (20_000, 2))
    right = rng.random(len(table)) < expit(1 + table @ (-0.5, 8))
    return [{"a": a, "b": b, "constant": 0.0} for a, b in table], right


def test_a_regression_recovers_the_weights_that_made_its_examples(examples):
    weights = logistic_regression(*examples)
    assert weights.bias == pytest.approx(1, abs=0.1)
    assert weights.features == pytest.approx({"a": -0.5, "b": 8, "constant": 0}, rel=0.06)


def test_bounds_hold_a_weight(examples):
    weights = logistic_regression(*examples, bounds={"a": (0, np.inf), "constant": (-4, -4)})
    assert (weights.features["a"], weights.features["constant"]) == (0, -4)


def test_the_script_writes_the_same_file_for_the_same_seed(tmp_path, monkeypatch):
    mesh = bracket()
    monkeypatch.setattr(masks, "families", lambda rng: [(Family([mesh], [mesh], altered), 1)])
    for name in "ab":
        main(["masks", "--seed", "3", "--scenes", "24", "-o", str(tmp_path / name)])
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert {kind: each.features.keys() for kind, each in read_weights(tmp_path / "a").items()} == {
        kind: {*features, "behind"} for kind, features in FEATURES.items()
    }
    assert json.loads((tmp_path / "a").read_text())["seed"] == 3


def test_fitted_variances_give_the_coverage_that_they_promise():
    examples = [each for each in variances.generated(60, np.random.default_rng(1)) if each.fit.evidence == "mask"]
    squares = variances.squared_distances(examples, variances.fitted(examples))
    assert len(examples) > 10
    assert np.quantile(squares, 0.95) == pytest.approx(7.81, rel=0.1)
