"""What the score of a mask is made of, and what it turns down."""

import cv2
import numpy as np
import pytest
from numpy.random import default_rng

import recog
from recog.io import Reading
from recog.outlines.tracing import trace
from recog.score import masks
from recog.score.pixels import straight_length
from recog.score.weights import shipped_weights
from recog.synth import Conditions, synthesize
from recog.synth.damage import damaged_mask
from recog.synth.solids import assemble, block, extruded, ring

ROUGH = Reading(rough_masks=True)
HOLES = [(-35, -15), (-10, 15), (30, -12), (38, 16)]


def plate(holes):
    rim = np.array([(50, -30), (50, 30), (-50, 30), (-50, -30)])
    return assemble("plate", extruded([rim, *(4 * ring(24) + centre for centre in holes)], 0, 1))


@pytest.fixture(scope="module")
def plates():
    return recog.Library.build([plate(HOLES[:3])], estimators=["phase"])


class Recording(recog.Scorer):
    name = "recording"

    def __init__(self):
        self.fits = []

    def score(self, fits, scene):
        self.fits += fits
        return [fit.log_odds for fit in fits]


@pytest.mark.parametrize(("reading", "evidence"), [(Reading(), "mask"), (ROUGH, "rough mask")])
def test_every_fits_log_odds_are_the_weighted_sum_of_its_features(studio, library, reading, evidence):
    scorer = Recording()
    recognizer = recog.Recognizer(library, scorer=scorer, reading=reading)
    for sample in synthesize(studio.meshes.values(), 8, 1, Conditions(noise=0.5, occlusion=0.1, strangers=0.3)):
        recognizer.find(sample.data)
    assert any(fit.features["behind"] > 0 for fit in scorer.fits)
    for fit in scorer.fits:
        assert fit.evidence == evidence
        assert shipped_weights(evidence).log_odds(fit.features) == fit.log_odds


@pytest.mark.parametrize("evidence", masks.FEATURES)
def test_the_shipped_weights_are_for_just_these_features(evidence):
    weights, features = shipped_weights(evidence).features, masks.FEATURES[evidence]
    assert weights.keys() == {*features, "behind"}
    assert all(weights[name] * feature.sign >= 0 for name, feature in features.items())


@pytest.mark.parametrize("angles", [(88, 10, 20), (55, 130, -70)])
@pytest.mark.parametrize(("count", "names"), [(0, []), (2, []), (3, ["plate"]), (4, [])])
def test_a_hole_too_many_or_too_few_is_another_object(studio, plates, count, names, angles):
    mask, _ = studio.shoot(plate(HOLES[:count]), angles, 120)
    assert [found.model for found in recog.Recognizer(plates).find(mask)] == names


@pytest.mark.parametrize("count", [2, 4])
def test_a_rough_mask_may_have_a_hole_too_many_or_too_few(studio, plates, count):
    mask, _ = studio.shoot(plate(HOLES[:count]), (70, 10, 20), 120)
    assert [found.model for found in recog.Recognizer(plates, reading=ROUGH).find(mask)] == ["plate"]


@pytest.mark.parametrize("text", "EFLTK7")
def test_a_letter_is_no_part(recognizer, text):
    assert recognizer.find(cv2.putText(np.zeros((240, 320), np.uint8), text, (110, 170), 0, 5, 255, 14) > 127) == []


@pytest.mark.parametrize("text", "MZ")
def test_a_stroke_of_a_letter_is_no_bar(text):
    bar = recog.Library.build([assemble("bar", block((0, 0, 0), (100, 16, 16)))], estimators=["phase"])
    letter = cv2.putText(np.zeros((240, 320), np.uint8), text, (110, 170), 0, 5, 255, 14) > 127
    assert recog.Recognizer(bar).find(letter) == []


def test_a_piece_among_many_unknown_ones_scores_less(studio, recognizer):
    mask, _ = studio.shoot("teapot", radius=50, at=(70, 70))
    cluttered = mask.astype(np.uint8)
    for x in range(20, 400, 40):
        cv2.circle(cluttered, (x, 250), 6, 1, -1)
    (alone,), (among,) = recognizer.find(mask), recognizer.find(cluttered)
    assert among.score < alone.score


@pytest.mark.parametrize("width", [2, 3, 4])
def test_a_scratch_is_at_most_a_guess_at_a_plate_seen_edge_on(plates, width):
    scratch = cv2.line(np.zeros((240, 320), np.uint8), (90, 60), (200, 150), 255, width)
    assert recog.Recognizer(plates, min_score=0.6).find(scratch) == []


def test_extra_area_counts_against_a_fit_unless_it_is_another_detection(studio, library):
    first, _ = studio.shoot("teapot", radius=80, at=(100, 150))
    second, _ = studio.shoot("fighter", (60, 100, 0), radius=80, at=(205, 150))
    scores = []
    for models in (["teapot"], ["teapot", "fighter"]):
        found = recog.Recognizer(library, models=models, min_score=0).find(first | second)
        scores.append(next(each.score for each in found if each.model == "teapot"))
    assert scores[0] < scores[1]


def test_a_plate_with_a_lug_is_not_surely_the_plate(studio, plates):
    known = plate(HOLES[:3])
    lugged = assemble("", (known.vertices, known.faces), block((-12, 29, 0), (12, 44, 1)))
    assert recog.Recognizer(plates, min_score=0.9).find(studio.shoot(lugged, (80, 10, 20), 120)[0]) == []


@pytest.mark.parametrize("camera", [None, recog.Camera(500, 520, 150, 120, (-0.2, 0.05, 0, 0))])
@pytest.mark.parametrize(("stretch", "noise", "misplaced"), [(1, 0, False), (1, 0.7, False), (1.3, 0, True)])
def test_pixels_count_against_a_small_clean_look_alike_alone(studio, library, camera, stretch, noise, misplaced):
    mesh, scorer = studio.meshes["airliner"], Recording()
    shown = recog.Mesh("", mesh.vertices * (1, stretch, 1), mesh.faces)
    mask = damaged_mask(
        studio.shoot(shown, (55, 50, 20), 40, camera=camera)[0], Conditions(noise=noise), default_rng(0)
    )
    found = recog.Recognizer(library, scorer=scorer).find(mask, camera)
    assert (scorer.fits[0].features["misplaced_pixels"] > 0) == misplaced
    assert [each.model for each in found] == ([] if misplaced else ["airliner"])


@pytest.mark.parametrize("degrees", [0, 7, 26.6, 45, 100, 233])
def test_a_drawn_edge_is_digitally_straight_until_a_pixel_is_added(degrees):
    rows, columns = np.indices((61, 61)) - 30
    mask = rows * np.cos(np.radians(degrees)) + columns * np.sin(np.radians(degrees)) > 0.3
    for spoiled in (False, True):
        mask[29:32, 29:32] |= spoiled
        points = trace(mask)[0]
        inner = np.flatnonzero(abs(points - 30).max(1) < 15)
        assert (straight_length(points, inner[0], len(inner)) < len(inner)) == spoiled


def test_noisy_small_and_partly_hidden_objects_are_mostly_found(studio, recognizer):
    samples = list(synthesize(studio.meshes.values(), 24, 0, Conditions(noise=1.5, occlusion=0.15, extent=(0.15, 0.4))))
    names = [
        ([found.model for found in recognizer.find(each.scene)], each.truth.detections[0].model) for each in samples
    ]
    assert sum(found == [true] for found, true in names) > len(samples) / 2
    assert all(found in ([], [true]) for found, true in names)


@pytest.mark.parametrize("name", ["crank", "chair", "teapot"])
@pytest.mark.parametrize("focal", [600, 1200])
def test_perspective_is_no_flaw_where_no_camera_is_given(studio, recognizer, name, focal):
    mask, pose = studio.shoot(name, camera=recog.Camera(focal, focal, 200, 150))
    (found,) = recognizer.find(mask)
    assert found.model == name
    assert studio.degrees_off(found, pose) < 4


def test_an_empty_wooden_table_holds_nothing(plates):
    grain = cv2.resize(default_rng(0).normal(size=(160, 7)), (640, 480), interpolation=cv2.INTER_CUBIC)
    wood = ((1 + 0.1 * grain[..., None]) * (170, 120, 70)).clip(0, 255).astype(np.uint8)
    assert recog.Recognizer(plates).find(wood) == []
