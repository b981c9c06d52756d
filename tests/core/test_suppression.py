"""Non-maximum suppression, on fits made by hand."""

import attrs
import numpy as np

from recog import Detection, Model
from recog.core.suppression import suppress
from recog.fits import Fit, Support


@attrs.define(eq=False, kw_only=True)
class Drawn(Fit):
    box: tuple | None = None
    points: dict | None = None

    def detection(self, score, lost=None):
        return Detection(self.model.name, score, box=self.box, points=self.points)


def fit(log_odds, sites=None, name="a", source="scene", hidden=None, kind="points", **more):
    """Each site gains 1."""
    sites, hidden = (None if each is None else np.array(each) for each in (sites, hidden))
    support = Support(source, sites, None if sites is None else np.ones(len(sites)), hidden)
    return Drawn(model=Model(name, kind, {}, {}), log_odds=log_odds, support=support, **more)


def test_a_whole_source_has_one_winner_and_its_rivals_best_first():
    fits = [fit(1), fit(5, name="b"), fit(3), fit(2, source="other")]
    first, second = suppress(fits)
    assert (first.fit, first.rivals, second.fit, second.rivals) == (fits[1], [fits[2], fits[0]], fits[3], [])


def test_of_fits_that_tie_the_earlier_wins():
    fits = [fit(5, range(4)), fit(5, range(4))]
    (winner,) = suppress(fits)
    assert [winner.fit, *winner.rivals] == fits


def test_a_fit_on_mostly_taken_sites_is_a_rival_of_whoever_holds_most():
    fits = [fit(9, range(4)), fit(8, range(4, 8)), fit(7, [3, 4, 5, 20])]
    assert [winner.rivals for winner in suppress(fits)] == [[], [fits[2]]]


def test_a_few_taken_sites_are_lost_with_their_gains_which_may_change_the_order():
    fits = [fit(9, range(4)), fit(8, range(2, 8)), fit(7, range(100, 104))]
    winners = suppress(fits)
    assert [(each.fit, each.log_odds) for each in winners] == [(fits[0], 9), (fits[2], 7), (fits[1], 6)]
    assert winners[2].lost.tolist() == [True, True, False, False, False, False]


def test_a_twin_stays_with_a_fit_that_lost_half_its_sites():
    fits = [fit(9, range(4)), fit(8, range(2, 6)), fit(8, range(2, 6))]
    assert [winner.rivals for winner in suppress(fits)] == [[], [fits[2]]]


def test_sites_of_different_sources_do_not_compete():
    assert len(suppress([fit(9, range(4)), fit(8, range(4), source="other")])) == 2


def test_only_a_credible_fit_takes_the_sites_that_it_hides():
    behind = fit(-9, range(10, 14))
    assert [winner.rivals for winner in suppress([fit(9, range(4), hidden=range(20)), behind])] == [[behind]]
    assert len(suppress([fit(-1, range(4), hidden=range(20)), behind])) == 2


def test_of_poor_fits_only_the_best_guess_takes_sites_that_carry_gains():
    fits = [fit(-1, range(4)), fit(-2, range(4)), fit(-3, range(4, 8)), fit(-4, range(4, 8))]
    assert [len(winner.rivals) for winner in suppress(fits)] == [1, 0, 0]
    for each in fits:
        each.support = attrs.evolve(each.support, gains=None)
    assert [len(winner.rivals) for winner in suppress(fits)] == [1, 1]


def test_aspects_that_put_shared_points_in_the_same_places_are_one_object():
    def aspect(log_odds, sites, names, shift=0):
        places = {"p": (0, 0), "q": (100, 0), "r": (100, 100), "s": (200, 50)}
        points = {name: (places[name][0] + shift, places[name][1]) for name in names}
        low, high = np.min(list(points.values()), 0), np.max(list(points.values()), 0)
        return fit(log_odds, sites, points=points, box=(*low, *(high - low)))

    fits = [aspect(9, range(3), "pqr"), aspect(8, range(3, 6), "qrs", 1), aspect(7, range(6, 9), "qrs", -30)]
    assert [(each.fit, each.repeats) for each in suppress(fits)] == [(fits[0], [fits[1]]), (fits[2], [])]


def test_two_representations_on_one_mask_are_rivals_where_their_boxes_agree():
    mesh = fit(9, name="mesh", source="outline", kind="silhouettes", instance=0, box=(0, 0, 10, 10))
    same, beside = (fit(8, range(x, x + 4), instance=0, box=(x, 0, 10, 10)) for x in (1, 8))
    assert [(each.fit, each.rivals) for each in suppress([mesh, same, beside])] == [(mesh, [same]), (beside, [])]
