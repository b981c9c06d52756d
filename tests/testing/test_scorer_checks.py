"""The built-in scorer passes every check, and for each check a wrong scorer fails it."""

import itertools
import threading

import attrs
import numpy as np
import pytest

import recog
from recog.testing import CheckFailed, check_plugin, checks_for

TICKS = itertools.count()


def test_the_built_in_scorer_conforms():
    assert "logistic turns down unknown objects" in map(str, checks_for("logistic:weights="))
    check_plugin("logistic")


@attrs.frozen
class Spoilt(recog.Scorer):
    name = "spoilt"
    spoil: object

    def score(self, fits, scene):
        return self.spoil(np.array([fit.log_odds for fit in fits]), fits, scene)


class Undeclared(Spoilt):
    def __init__(self):
        super().__init__(lambda odds, *_: odds)


def in_main_thread():
    return threading.current_thread() is threading.main_thread()


@pytest.mark.parametrize(
    ("check", "scorer"),
    [
        ("declares its options", Undeclared()),
        ("returns valid log odds", Spoilt(lambda odds, *_: odds * np.nan)),
        ("returns valid log odds", Spoilt(lambda odds, *_: odds[:, None])),
        ("returns valid log odds", Spoilt(lambda odds, _, scene: odds + scene.photograph.mean())),
        ("leaves its input alone", Spoilt(lambda odds, fits, _: setattr(fits[0], "log_odds", 0.5) or odds)),
        ("repeats itself", Spoilt(lambda odds, *_: odds + next(TICKS))),
        ("works in threads", Spoilt(lambda odds, *_: odds + in_main_thread())),
        ("travels to workers", Spoilt(lambda odds, *_, lock=threading.Lock(): odds)),  # noqa: B008
        ("copes with awkward scenes", Spoilt(lambda odds, fits, _: odds + 1 / int(max(odds) > 0))),
        ("accepts known objects", Spoilt(lambda odds, *_: -abs(odds))),
        ("turns down unknown objects", Spoilt(lambda odds, *_: odds - odds.min() + 1)),
    ],
)
def test_a_wrong_scorer_fails(check, scorer):
    (chosen,) = (each for each in checks_for(scorer) if each.name == check)
    with pytest.raises(CheckFailed):
        chosen()
