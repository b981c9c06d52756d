"""The paper's test that a view stays in the unit square."""

import attrs
import numpy as np
import pytest

import recog
from recog import Recognizer
from recog.geometry import view_rotation
from recog.points import aspect_points, homogeneous
from recog_plugins.svd import Svd

TILTED = view_rotation(50, 30, 70)
STRAYS = np.random.default_rng(1).uniform(0, 200, (6, 40, 2))


@attrs.frozen
class Sparse(Svd):
    """Proposes only for candidates with few correspondences, and only views that stay among STRAYS, or that leave."""

    name = "sparse"
    leaving: bool = False

    def estimate(self, candidates):
        views, rows = Svd.estimate(self, candidates).projection, []
        for row in np.flatnonzero(candidates.used.sum(1) <= 10):
            points = aspect_points(candidates.models[int(candidates.model[row])])[0]
            reach = abs(homogeneous(points) @ views[row].T - 100).max()
            rows += [row] if (reach > 115 if self.leaving else reach < 100) else []
        return recog.Hypotheses(np.array(rows, int), views[rows])


@pytest.mark.parametrize("leaving", [False, True])
def test_a_view_that_leaves_the_square_is_rejected_yet_serves_as_the_last_guess(make, leaving):
    library = recog.Library.build(make.model("part", make.views(make.shape(0, 30))))
    recognizer = Recognizer(library, Sparse(leaving), explain=True)
    reasons = {trial.reason for scene in STRAYS for trial in recognizer.result(scene).rejected}
    assert {reason == "it fails the range test" for reason in reasons} == {leaving}
    guesses = [guess for scene in STRAYS for guess in Recognizer(library, Sparse(leaving), min_score=0).find(scene)]
    assert max(guess.score for guess in guesses) < 0.001


def test_a_close_up_is_found_though_its_parameters_are_far_out_of_range(make):
    points = np.r_[make.shape(1, 16), make.shape(2, 6) * 30]
    view = points @ TILTED[:2].T
    (found,) = Recognizer(recog.Library.build(recog.PointCloud("part", points))).find(view[:16])
    assert make.error(found, view) < 0.01


@pytest.mark.parametrize("name", ["two", "three", "cloud", "flat"])
@pytest.mark.parametrize("side", [(1, 0), (-1, 1)])
def test_a_half_hidden_object_is_found_though_its_view_leaves_the_square(library, shapes, make, name, side):
    view = shapes[name] @ TILTED[:2].T
    (found,) = Recognizer(library).find(view[(view @ side).argsort()[:12]])
    assert found.model == name
    assert make.error(found, view) < 0.01
