import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import recog
from recog.registry import unregister


@pytest.fixture
def scene(clouds):
    """All of the bee, three quarters of the cow and a quarter of the ant."""
    return np.vstack([clouds["ant"].points[:2], clouds["bee"].points, clouds["cow"].points[:6]])[:, :2]


class Broken(recog.Estimator):
    name = "broken"
    serves = "spots"

    def estimate_one(self, candidates, row):
        return np.full((2, 4), np.nan)


def named(detections):
    return [(detection.model, detection.score) for detection in detections]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [("bee", 1), ("cow", 0.75)]),
        ({"min_score": 0}, [("bee", 1), ("cow", 0.75), ("ant", 0.25)]),
        ({"min_score": 1}, [("bee", 1)]),
        ({"max_instances": 1}, [("bee", 1)]),
        ({"models": ["cow", "ant"]}, [("cow", 0.75)]),
        ({"models": []}, []),
    ],
)
def test_detections_are_ranked_and_cut(library, scene, options, expected):
    assert named(recog.Recognizer(library, **options).find(scene)) == expected


def test_an_explanation_holds_all_that_was_turned_down(library, scene):
    result = recog.Recognizer(library, explain=True, max_instances=1).result(scene)
    reasons = [(trial.detection.model, trial.reason) for trial in result.rejected]
    assert reasons == [("cow", "only 1 may be reported"), ("ant", "its score is under 0.5")]
    assert result.steps == ("spots: index 'spots', codes 16, candidates 3, models 3, poses 3 from still",)
    plain = recog.Recognizer(library).result(scene)
    assert (plain.rejected, plain.steps) == ((), ())


def test_a_scene_of_another_kind_gives_nothing_and_says_why(library):
    result = recog.Recognizer(library, explain=True).result(np.eye(20, dtype=bool))
    assert (result.detections, result.error) == ((), None)
    assert "nothing of this kind" in result.steps[0]


def test_named_estimators_replace_defaults_only_for_their_own_representation(spots, library, clouds):
    other = type("Other", (spots.Spots,), {"name": "other", "default_estimators": ("calm",)})
    recog.register(other())
    recog.register(type("Calm", (spots.Still,), {"name": "calm", "serves": "other"}))
    try:
        with pytest.raises(recog.PluginError, match="'calm' serves 'other' models, and the library has none"):
            recog.Recognizer(library, "calm")
        library.add(recog.PointCloud("dog", clouds["ant"].points), estimators="calm")
        found = recog.Recognizer(library, "fatal").find(clouds["ant"].points[:, :2])
        assert {(each.model, each.estimator) for each in found} == {("ant", "fatal"), ("dog", "calm")}
    finally:
        unregister("other")
        unregister("calm")


def test_two_settings_of_one_estimator_are_told_apart(library, scene):
    result = recog.Recognizer(library, ["still", "still:gain=2"], explain=True).result(scene)
    assert result.steps[0].endswith("3 from still, 3 from still#2")


def test_a_failing_estimator_is_named_and_the_others_go_on(library, scene):
    recognizer = recog.Recognizer(library, [Broken(), "still"])
    result = recognizer.result(scene)
    assert named(result.detections) == [("bee", 1), ("cow", 0.75)]
    assert "'broken'" in result.error
    with pytest.raises(recog.PluginError, match="'broken'"):
        recognizer.find(scene)


def test_a_failing_representation_is_named(spots, library, scene, monkeypatch):
    monkeypatch.setattr(spots.SpotSearch, "verify", lambda *_: 1 / 0)
    assert "representation 'spots' failed: ZeroDivisionError" in recog.Recognizer(library).result(scene).error
    monkeypatch.setattr(spots.Spots, "matcher", lambda *_: 1 / 0)
    with pytest.raises(recog.PluginError, match="representation 'spots' failed: ZeroDivisionError"):
        recog.Recognizer(library)


@pytest.mark.parametrize("score", [float("nan"), 1.5])
def test_a_score_outside_0_to_1_is_a_fault(spots, library, scene, monkeypatch, score):
    monkeypatch.setattr(spots.SpotSearch, "detections", lambda _: [recog.Detection("ant", score)])
    result = recog.Recognizer(library).result(scene)
    assert not result.detections
    assert "'spots'" in result.error


def test_a_missing_default_estimator_is_reported(spots, library, scene, monkeypatch, caplog):
    monkeypatch.setattr(spots.Spots, "default_estimators", ("gone", "still"))
    assert recog.Recognizer(library).find(scene)[0].model == "bee"
    assert "no estimator 'gone'" in caplog.text
    unregister("still")
    with pytest.raises(recog.PluginError, match="no estimator 'still'"):
        recog.Recognizer(library)


def test_a_missing_representation_is_reported(library):
    unregister("spots")
    with pytest.raises(recog.PluginError, match="'spots' models cannot be found"):
        recog.Recognizer(library)


def test_wrong_calls_are_explained(library):
    with pytest.raises(recog.InputError, match="no model named 'bees'; did you mean 'bee'"):
        recog.Recognizer(library, models=["bees"])
    with pytest.raises(recog.InputError, match=r"Library\.open"):
        recog.Recognizer("toy.recog")


def test_one_name_may_stand_for_a_list(library, scene):
    assert named(recog.Recognizer(library, models="cow").find(scene)) == [("cow", 0.75)]


def test_a_recognizer_keeps_the_library_as_it_was(library, scene):
    recognizer = recog.Recognizer(library)
    library.remove("bee")
    assert recognizer.find(scene)[0].model == "bee"
    assert pickle.loads(pickle.dumps(recognizer)).find(scene)[0].model == "bee"


def test_threads_share_a_recognizer(library, clouds):
    recognizer, names = recog.Recognizer(library, "still:gain=3"), list(clouds) * 40
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda name: recognizer.find(clouds[name].points[:, :2])[0].model, names)
    assert list(found) == names


@pytest.mark.parametrize("spelling", ["b\xe9e", "be\u0301e"])
def test_composed_and_decomposed_accents_are_one_name(library, clouds, spelling):
    library.add(recog.PointCloud("be\u0301e", points := clouds["bee"].points + 1), estimators="still")
    assert (spelling in library, library[spelling].name) == (True, "b\xe9e")
    assert named(recog.Recognizer(library, models=spelling).find(points[:, :2])) == [("b\xe9e", 1)]
    library.remove(spelling)
    assert library.names == tuple(clouds)


def test_a_library_overwritten_between_searches_is_an_error(library, scene, tmp_path):
    library.save(path := tmp_path / "library")
    recognizer = recog.Recognizer(recog.Library.open(path))
    assert recognizer.find(scene)[0].model == "bee"
    path.write_bytes(b"short")
    with pytest.raises(recog.LibraryError, match="overwritten while in use"):
        recognizer.find(scene)


def test_a_batch_guards_the_library_once_for_each_scene(library, scene, tmp_path, monkeypatch):
    library.save(tmp_path / "library")
    recognizer, checks = recog.Recognizer(recog.Library.open(tmp_path / "library")), []
    monkeypatch.setattr("recog.library.files._Mapped.check", lambda _: checks.append(None))
    assert len(list(recog.find_all(recognizer, [scene] * 3, jobs=1))) == 3
    assert len(checks) == 2 * 3  # before and after
