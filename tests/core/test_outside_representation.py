"""What the core does for a representation that reads no option, label, target or instance."""

import json
import pickle
from pathlib import Path

import attrs
import numpy as np
import pytest
from PIL import Image

import recog
from recog.evaluation import compare
from recog.geometry import view_rotation
from recog.io import Reading
from recog.registry import unregister

# Whatever the mask shows: each model's log odds, elevation, azimuth, and scale or distance.
ANSWERS = {"ant": (9, 60, 0, 2), "bee": (7, -20, 90, 5), "cow": (1, 10, 180, 8)}
PHOTOGRAPH = np.random.default_rng(0).integers(0, 256, (80, 100, 3), np.uint8)
MASK = np.zeros((80, 100), bool)
MASK[10:30, 20:50] = True


@attrs.define(eq=False, kw_only=True)
class BlindFit(recog.Fit):
    found: recog.Detection

    def detection(self, score, lost=None):
        return attrs.evolve(self.found, score=score)


@attrs.define
class BlindSearch:
    models: recog.ModelSet
    scene: recog.Scene
    fits: list = attrs.field(factory=list)

    def queries(self):
        yield recog.Query("codes", np.zeros((1, 2)), neighbours=3)

    def candidates(self, query, hits):
        return recog.Candidates(self.models, hits.model[hits.model >= 0])

    def verify(self, candidates, proposals):
        boxes = [(each.x, each.y, *each.mask.shape[::-1]) for each in self.scene.regions]
        for box in boxes + [(each.x, each.y, each.width, each.height) for each in self.scene.boxes]:
            support = recog.Support(object())
            for model in map(self.models.__getitem__, candidates.model.tolist()):
                log_odds, elevation, azimuth, size = ANSWERS[model.name]
                placed = {"translation": (0, 0, size)} if self.scene.camera else {"scale": size, "origin": box[:2]}
                pose = recog.Pose(view_rotation(elevation, azimuth), **placed)
                found = recog.Detection(model.name, 0, next(iter(proposals)), pose, box)
                self.fits.append(BlindFit(model=model, log_odds=log_odds, support=support, found=found))

    def detections(self):
        return self.fits

    def rejected(self):
        return []


@attrs.frozen
class Blind:
    name: str
    default_estimators: tuple
    models: recog.ModelSet = None

    def accepts(self, source):
        return isinstance(source, recog.PointCloud)

    def describe(self, source):
        return recog.Description({}, {"codes": source.points[:1, :2]}, {"by": self.name})

    def matcher(self, models, options):
        return attrs.evolve(self, models=models)

    def search(self, scene):
        return BlindSearch(self.models, scene) if scene.regions or scene.boxes else None


class Guess(recog.Estimator):
    name, serves = "guess", "blind"

    def estimate_one(self, candidates, row):
        return np.eye(2, 4)


class Hunch(Guess):
    name, serves = "hunch", "twin"


@attrs.frozen
class Shifted(recog.Scorer):
    name = "shifted"
    by: float = 0.0

    def score(self, fits, scene):
        return [fit.log_odds + self.by for fit in fits]


@pytest.fixture(autouse=True)
def registered():
    plugins = [Blind("blind", ("guess",)), Blind("twin", ("hunch",)), Guess, Hunch, Shifted]
    yield list(map(recog.register, plugins))
    for plugin in plugins:
        unregister(plugin.name)


@pytest.fixture
def blind(clouds):
    return recog.Library.build(clouds.values(), estimators="guess")


@pytest.fixture
def both(clouds):
    return recog.Library.build(clouds.values(), estimators=["guess", "hunch"])


def offered(detections):
    return [[each.model for each in (best, *best.alternatives)] for best in detections]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", ["ant", "bee"]),
        ("--label cow", ["cow"]),
        ("--models bee,cow", ["bee"]),
        ("--elevation -30 30", ["bee"]),
        ("--elevation 0 30", ["cow"]),
        ("--elevation 60 90 --up y", ["bee"]),
        ("--elevation 60 90 --up -x", ["cow"]),
        ("--scale 8", ["cow"]),
        ("--distance 4 6 --camera camera.json", ["bee"]),
        ("--scorer shifted:by=-7.5", ["ant", "bee"]),
        ("--scorer shifted:by=-10", None),
    ],
)
def test_options_apply(blind, cli, tmp_path, monkeypatch, flags, expected):
    monkeypatch.chdir(tmp_path)
    blind.save("library")
    Image.fromarray(MASK).save("mask.png")
    Path("camera.json").write_text('{"fx": 500, "fy": 500, "cx": 50, "cy": 40}')
    found = json.loads(cli("find", "library", "mask.png", *flags.split())[1])["detections"]
    names = [[each["model"] for each in (best, *best.get("alternatives", ()))] for best in found]
    assert names == ([expected] if expected else [])


def test_each_detection_says_which_mask_it_came_from(blind):
    masks = [MASK & False, np.roll(MASK, 40, 0), MASK]
    found = recog.Recognizer(blind).find(PHOTOGRAPH, masks=masks)
    assert {each.instance: each.box[:2] for each in found} == {1: (20, 50), 2: (20, 10)}


def test_a_scorer_sees_which_box_a_fit_lies_in_and_only_the_models_named(blind):
    seen = set()

    class Watching(Shifted):
        def score(self, fits, scene):
            seen.update((fit.model.name, fit.instance, fit.detection(0).box[0]) for fit in fits)
            return super().score(fits, scene)

    boxes = recog.Box(5, 5, 20, 20, "bee"), recog.Box(60, 40, 30, 30, "cow")
    recog.Recognizer(blind, scorer=Watching()).find(recog.Scene(photograph=PHOTOGRAPH, boxes=boxes))
    assert seen == {(model, *place) for model in ("bee", "cow") for place in ((0, 5), (1, 60))}


def test_targets_limit_retrieval(blind):
    scene = recog.Scene(regions=(recog.Region(MASK),), targets={"cow": 1})
    result = recog.Recognizer(blind, explain=True).result(scene)
    assert offered(result.detections) == [["cow"]]
    assert "models 1," in result.steps[0]


def test_two_representations_keep_their_indexes_and_report_an_object_once(both, tmp_path):
    both.save(tmp_path / "library")
    library = recog.Library.open(tmp_path / "library")
    assert {name: (shelf.names, list(shelf.indexes())) for name, shelf in library.shelves.items()} == dict.fromkeys(
        ("blind", "twin"), (("ant", "bee", "cow"), ["codes"])
    )
    result = recog.Recognizer(library, explain=True).result(MASK)
    assert [step.split(":")[0] for step in result.steps] == ["blind", "twin"]
    assert [each.model for each in result.detections] == ["ant"]
    assert offered(result.detections)[0][:2] == ["ant", "bee"]
    library.remove("ant")
    assert [shelf.names for shelf in library.shelves.values()] == [("bee", "cow")] * 2


def test_info_lists_each_model_once_with_its_other_representations(both, cli, tmp_path):
    both.save(path := tmp_path / "library")
    models = json.loads(cli("info", path, "--json")[1])["models"]
    assert [model["name"] for model in models] == ["ant", "bee", "cow"]
    assert {each["info"]["by"] for each in (models[0], *models[0]["others"])} == {"blind", "twin"}
    assert "3 models" in (lines := cli("info", path)[1].splitlines())[0]
    assert [line.split()[0] for line in lines[2:]] == ["ant", "ant", "bee", "bee", "cow", "cow"]


def test_compare_runs_each_estimator_without_the_other_representation(both):
    compared = compare(both, [recog.Result("", (recog.Detection("ant"),))], [MASK])
    assert {name: each.results[0].detections[0].estimator for name, each in compared.items()} == {
        "guess": "guess",
        "hunch": "hunch",
    }


def test_a_scorer_travels_to_workers(blind):
    recognizer = recog.Recognizer(blind, scorer="shifted:by=-9")
    assert pickle.loads(pickle.dumps(recognizer)).find(MASK)[0].score == 0.5
    assert [result.detections[0].score for result in recog.find_all(recognizer, [MASK] * 2, jobs=2)] == [0.5, 0.5]


def test_plugins_lists_scorers_and_marks_the_default(cli):
    rows = json.loads(cli("plugins", "--json")[1])
    assert {row["name"]: row["default"] for row in rows if row["kind"] == "scorer"} == {
        "dinov2": False,
        "logistic": True,
        "shifted": False,
    }
    assert "logistic *" in cli("plugins")[1]


def test_a_representation_without_a_refiner_refuses_a_start(blind):
    with pytest.raises(recog.InputError, match="'blind' cannot start from a given pose"):
        recog.Recognizer(blind).refine(MASK, recog.Detection("ant", pose=recog.Pose(np.eye(3))))


@pytest.mark.parametrize("explain", [False, True])
@pytest.mark.parametrize(
    ("scene", "settings", "reason"),
    [
        (MASK & False, {}, "no object pixels"),
        (np.empty((0, 2)), {}, "no points"),
        (np.eye(5, 2), {}, "none of the models searched for can be found in a list of points"),
        (MASK, {"scorer": "shifted:by=-9.8"}, "best score 0.31 for ant"),
        (
            MASK ^ np.pad(MASK[14:26, 24:46], ((14, 54), (24, 54))),
            {"scorer": "shifted:by=-20"},
            "best score 0.00 for ant",
        ),
        (MASK, {"scale": 20}, "best score 0.99 for ant, but it is outside --scale"),
        (MASK, {"models": "ant", "reading": Reading(label="bee")}, "the labels, targets and models asked for leave"),
        (recog.Scene(regions=(recog.Region(MASK),), initial=()), {}, "no initial pose is given"),
    ],
)
def test_an_empty_result_gives_the_reason(blind, scene, settings, reason, explain):
    result = recog.Recognizer(blind, explain=explain, **settings).result(scene)
    assert (result.detections, result.error) == ((), None)
    assert result.reason.startswith(reason)
    assert bool(result.rejected) == (explain and "best score" in reason)
    assert all(trial.detection.model in reason for trial in result.rejected[:1])


def test_a_scene_with_a_detection_is_searched_once_and_has_no_reason(blind, monkeypatch):
    searches = []
    monkeypatch.setattr(BlindSearch, "detections", lambda self: searches.append(self) or self.fits)
    assert recog.Recognizer(blind, scale=2).result(MASK).reason is None
    assert len(searches) == 1


def test_a_scene_of_the_wrong_kind_is_warned_of_once(blind, caplog):
    recognizer = recog.Recognizer(blind)
    assert [recognizer.find(scene) for scene in (MASK & False, np.eye(5, 2), np.eye(6, 2))] == [[]] * 3
    assert caplog.messages == ["none of the models searched for can be found in a list of points"]


@pytest.mark.parametrize("region", [(1, 2, 3), (0, 0, 0, 5), (0, 0, 5, -1), (0, float("nan"), 5, 5), "wide", 3])
def test_a_region_must_be_a_box(region):
    with pytest.raises(recog.InputError, match="region must be"):
        recog.Options(region=region)


def test_a_region_must_meet_the_picture(blind):
    with pytest.raises(recog.InputError, match="outside the picture, which is 100 x 80"):
        recog.Recognizer(blind, region=(100, 0, 50, 50)).find(MASK)
