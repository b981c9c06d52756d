import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from recog import InputError
from recog.geometry import even_directions
from recog_plugins.pps import SphericalPPS, classify

DIRECTIONS = even_directions(300)
UNSEEN = even_directions(77)


def features_of(directions, seed=0, size=10):
    rng = np.random.default_rng(seed)
    return np.cos(directions @ rng.normal(0, 1.2, (3, size)) + rng.uniform(0, 6, size))


def noisy(features, sigma=0.1):
    return features + np.random.default_rng(1).normal(0, sigma, features.shape)


def degrees_between(first, second):
    return np.degrees(np.arccos(np.clip(np.einsum("...i,...i", first, second), -1, 1)))


def covariance_at(surface, node):
    """The clamped covariance, written out, with tangents from finite differences."""
    sideways = np.linalg.svd(node[None])[2][1:]
    tangents = np.linalg.qr((surface(node + 1e-5 * sideways) - surface(node - 1e-5 * sideways)).T).Q
    size, along = len(tangents), tangents @ tangents.T
    return surface.variance * (surface.alpha * along + (size - 2 * surface.alpha) / (size - 2) * (np.eye(size) - along))


@pytest.mark.parametrize("alpha", [0.5, 1, 3])
def test_responsibilities_and_objective_are_those_of_the_clamped_gaussians(alpha):
    features = noisy(features_of(DIRECTIONS))
    surface = SphericalPPS.fit(features, DIRECTIONS, nodes=UNSEEN, bases=20, alpha=alpha, smoothing=0.01)
    covariances = [covariance_at(surface, node) for node in surface.nodes]
    densities = [multivariate_normal(*gaussian) for gaussian in zip(surface(surface.nodes), covariances, strict=True)]
    logs = np.transpose([density.logpdf(features) for density in densities])
    penalty = 0.01 * np.sum(surface.weights[:-1] ** 2) / (2 * surface.variance)

    assert np.trace(covariances[0]) == pytest.approx(10 * surface.variance)
    assert surface.responsibilities(features) == pytest.approx(np.exp(logs - logsumexp(logs, 1)[:, None]), abs=1e-6)
    assert surface.objective[-1] == pytest.approx(logsumexp(logs, 1).mean() - np.log(77) - penalty / 300)


@pytest.mark.parametrize("alpha", [0.5, 0.75, 1, 2])
def test_em_takes_every_step_and_each_one_gains(alpha):
    surface = SphericalPPS.fit(noisy(features_of(DIRECTIONS)), DIRECTIONS, bases=20, alpha=alpha, iterations=8)
    assert len(surface.objective) == 9
    assert np.diff(surface.objective).min() > 1e-4


def test_at_alpha_1_a_step_is_that_of_the_generative_topographic_mapping():
    features = noisy(features_of(DIRECTIONS))
    before, after = (SphericalPPS.fit(features, DIRECTIONS, bases=12, smoothing=1e-9, iterations=n) for n in (0, 1))
    shares = before.responsibilities(features)
    gaussians = np.exp(-np.sum((DIRECTIONS[:, None] - before.centres) ** 2, -1) / (2 * before.width**2))
    design = np.column_stack([gaussians, np.ones(300)])
    means = design @ np.linalg.solve(design.T * shares.sum(0) @ design, design.T @ shares.T @ features)

    assert before(DIRECTIONS) == pytest.approx(design @ np.linalg.lstsq(design, features, None)[0], abs=1e-3)
    assert after(DIRECTIONS) == pytest.approx(means, abs=1e-3)
    assert after.variance == pytest.approx(np.sum(shares * np.sum((features[:, None] - means) ** 2, -1)) / 3000, 1e-3)


def test_the_probabilistic_projection_falls_between_nodes():
    many = even_directions(5000)
    surface = SphericalPPS.fit(noisy(features_of(many), 0.15), many, nodes=DIRECTIONS, bases=50, anchor=5)
    nearest, _ = surface.nearest(features_of(UNSEEN))
    assert (nearest @ DIRECTIONS.T).max(1) == pytest.approx(1)
    assert 3 < degrees_between(nearest, UNSEEN).mean() < 6
    assert degrees_between(surface.project(features_of(UNSEEN)), UNSEEN).mean() < 2.5


def test_near_picks_one_of_two_modes():
    def antipodal(directions):
        return np.cos(directions @ np.random.default_rng(0).normal(0, 1.5, (3, 10)))

    surface = SphericalPPS.fit(noisy(antipodal(DIRECTIONS)), DIRECTIONS, anchor=3)
    for mode in (UNSEEN, -UNSEEN):
        found = surface.project(antipodal(UNSEEN), near=mode + np.array([0.1, 0, 0.1]), within=20)
        assert np.median(degrees_between(found, mode)) < 4


@pytest.mark.parametrize("alpha", [0.5, 1, 3])
def test_a_mode_is_the_same_posterior_under_a_prior(alpha):
    features = noisy(features_of(DIRECTIONS), 0.3)
    surface = SphericalPPS.fit(features, DIRECTIONS, bases=20, alpha=alpha)
    log_prior = (DIRECTIONS @ DIRECTIONS.T - 1) / np.radians(15) ** 2
    mean = (surface.responsibilities(features) * np.exp(log_prior) * (log_prior > -4.5)) @ DIRECTIONS
    assert (
        degrees_between(surface.project(features, DIRECTIONS, 15), mean / np.linalg.norm(mean, axis=1)[:, None]).max()
        < 1e-3
    )


def test_an_anchor_keeps_nodes_at_their_poses():
    features = noisy(features_of(DIRECTIONS), 0.3)
    free, anchored = (SphericalPPS.fit(features, DIRECTIONS, iterations=40, anchor=anchor) for anchor in (None, 3))
    errors = [np.abs(surface(UNSEEN) - features_of(UNSEEN)).mean() for surface in (free, anchored)]
    assert errors[1] < 0.9 * errors[0]


def test_classification_picks_the_nearest_surface():
    surfaces = [SphericalPPS.fit(features_of(DIRECTIONS, seed), DIRECTIONS) for seed in range(3)]
    for seed in range(3):
        assert (classify(surfaces, noisy(features_of(UNSEEN, seed), 0.02)) == seed).all()


def test_the_unit_and_origin_of_the_features_do_not_matter():
    features = noisy(features_of(DIRECTIONS))
    plain = SphericalPPS.fit(features, DIRECTIONS, alpha=0.75).project(features)
    moved = 1e-3 * features + 1e3
    assert SphericalPPS.fit(moved, DIRECTIONS, alpha=0.75).project(moved) == pytest.approx(plain, abs=1e-5)


@pytest.mark.parametrize("alpha", [0.5, 1])
@pytest.mark.parametrize("directions", [[[0, 0, 1]], [[0, 0, 1], [0, 0, -1]], DIRECTIONS])
def test_features_that_never_vary_still_give_unit_vectors(directions, alpha):
    surface = SphericalPPS.fit(np.ones((len(directions), 4)), directions, alpha=alpha)
    assert np.linalg.norm(surface.project([[1, 1, 1, 1], [9, 0, 0, 0]]), axis=1) == pytest.approx(1)
    assert surface.project(np.empty((0, 4))).shape == (0, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"alpha": 5}, "alpha must be"),
        ({"alpha": 0}, "alpha must be"),
        ({"bases": 0}, "must be positive"),
        ({"directions": UNSEEN}, "77 for 300"),
        ({"directions": 0 * DIRECTIONS}, "length 0"),
        ({"directions": DIRECTIONS[:, :2]}, r"shape \(n, 3\)"),
        ({"features": np.full((300, 4), np.nan)}, "finite"),
        ({"features": np.full((300, 4), 1j)}, "magnitudes"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, message):
    with pytest.raises(InputError, match=message):
        SphericalPPS.fit(**{"features": features_of(DIRECTIONS), "directions": DIRECTIONS} | change)
