"""The `dinov2` scorer. Most of this needs the extra `learned`, and the hub or its cache."""

import pickle
import subprocess
import sys
from importlib.util import find_spec

import attrs
import pytest

import recog
from recog.fitting.__main__ import main
from recog.score import read_weights, shipped_weights
from recog_plugins.dinov2.network import HUB_NAME
from recog_plugins.dinov2.scorer import Dinov2

learned = pytest.mark.skipif(not (find_spec("torch") and find_spec("transformers")), reason="needs recog3d[learned]")


@attrs.define(eq=False, kw_only=True)
class Given(recog.Fit):
    place: recog.Pose

    def detection(self, score, lost=None):
        return recog.Detection(self.model.name, score, pose=self.place)


@pytest.fixture(scope="module")
def scene(studio):
    picture, _ = studio.shoot([("teapot", studio.pose("teapot"))], neighbours=3)
    return recog.Scene(size=studio.size, photograph=picture, camera=studio.camera)


@pytest.fixture(scope="module")
def fits(studio, library):
    """Of equal log odds: the truth; then upside down, elsewhere, and another model."""
    places = [
        ("teapot", studio.pose("teapot")),
        ("teapot", studio.pose("teapot", angles=(35, 50, 200))),
        ("teapot", studio.pose("teapot", at=(70, 70))),
        ("bracket", studio.pose("bracket")),
    ]
    return [
        Given(model=library[name], log_odds=0.0, support=recog.Support(0), evidence="photograph", place=pose)
        for name, pose in places
    ]


def test_without_the_extra_the_error_says_what_to_install(library, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(recog.InputError, match=r"scorer 'dinov2': .* pip install 'recog3d\[learned\]'"):
        recog.Recognizer(library, scorer="dinov2")


def test_listing_the_scorer_does_not_import_torch():
    script = "import sys, recog.registry as r; print('dinov2' in r.Registry.discover().scorers, 'torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["True", "False"]


@learned
def test_the_true_pose_is_most_alike(fits, scene):
    true, *wrong = Dinov2().score(fits, scene)
    assert true > max(wrong) + 0.3


@learned
def test_what_it_cannot_judge_keeps_its_log_odds(fits, scene):
    fit = attrs.evolve(fits[0], log_odds=1.25)
    assert Dinov2().score([attrs.evolve(fit, evidence="mask"), fit], scene)[0] == 1.25
    assert Dinov2().score([fit], attrs.evolve(scene, photograph=None)) == [1.25]


@learned
def test_a_search_with_it_finds_the_object_and_travels_to_workers(studio, library, recognizer, scene):
    judged = pickle.loads(pickle.dumps(recog.Recognizer(library, scorer="dinov2")))
    found = judged.find(scene)[0]
    assert found.model == "teapot"
    assert studio.pixels_off(found, studio.pose("teapot")) < 5
    assert found.score != recognizer.find(scene)[0].score


@learned
def test_a_folder_serves_as_the_hub_does_and_a_wrong_one_is_refused(fits, scene, tmp_path):
    from transformers import Dinov2Config, Dinov2Model

    Dinov2Model.from_pretrained(HUB_NAME).save_pretrained(tmp_path / "right")
    assert Dinov2(str(tmp_path / "right")).score(fits, scene) == pytest.approx(Dinov2().score(fits, scene), abs=1e-4)
    Dinov2Model(Dinov2Config(hidden_size=12, num_hidden_layers=1)).save_pretrained(tmp_path / "other")
    (tmp_path / "empty").mkdir()
    for name, cause in ("absent", "is no folder"), ("empty", "cannot be loaded"), ("other", "holds another network"):
        with pytest.raises(recog.InputError, match=f"{name}: {cause}"):
            Dinov2(str(tmp_path / name))


@learned
def test_the_script_fits_the_weights_that_the_scorer_reads(tmp_path):
    main(["dinov2", "--scenes", "2", "-o", str(tmp_path / "weights.json")])
    ((evidence, weights),) = read_weights(tmp_path / "weights.json").items()
    assert weights.features.keys() == shipped_weights(evidence).features.keys()
    assert weights.features["log_odds"] > 0
