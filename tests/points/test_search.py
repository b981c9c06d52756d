"""Lists of points, through the whole loop."""

import itertools

import numpy as np
import pytest

from recog import Camera, InputError, Library, PointCloud, Recognizer, Scorer
from recog.geometry import rotation_angle, view_rotation

CAMERA = Camera(700, 720, 320, 240, (-0.2, 0.05, 0.001, 0))
TILTED = view_rotation(50, 30, 70)


def named(view):
    return {str(number): point for number, point in enumerate(view)}


@pytest.mark.parametrize("estimator", [None, "svd", "slnn"])
@pytest.mark.parametrize("name", ["two", "three", "cloud", "flat"])
def test_an_object_is_found_among_strays_and_gaps(library, shapes, make, name, estimator):
    view = shapes[name] @ TILTED[:2].T * 1.3 + 40
    scene, shown = make.spoiled(view, 0, missing=4, strays=10)
    (found,) = Recognizer(library, estimator).find(scene)
    assert (found.model, found.estimator) == (name, estimator or "svd")
    assert found.score > 0.99
    assert make.error(found, view) < 0.6
    assert found.matches == {str(point): row for row, point in enumerate(shown) if point >= 0}
    assert found.visible == pytest.approx(20 / 24)
    assert found.box == pytest.approx((*view.min(0), *np.ptp(view, axis=0)), abs=2)


def test_two_views_predict_any_linear_map_by_the_users_own_columns(library, shapes, make):
    view = shapes["two"] @ np.array([[1.2, 0.5, -0.7], [0.1, -0.8, 0.4]]).T
    (found,) = Recognizer(library).find(make.spoiled(view, 1, missing=2, strays=3)[0])
    left, right = make.views(shapes["two"])
    assert found.pose is None
    assert found.basis == ("left.x", "left.y", "right.x", "right.y", "1")
    assert make.error(found, np.c_[left, right, np.ones(24)] @ found.coefficients.T) < 1e-6
    assert make.error(found, view) < 0.6


def test_three_views_give_the_rotation_from_the_first_and_its_twin(library, shapes, make):
    (found,) = Recognizer(library).find(shapes["three"] @ TILTED[:2].T * 2 + (10, 20))
    (twin,) = found.alternatives
    assert min(rotation_angle(each.pose.rotation, TILTED) for each in (found, twin)) < 0.01
    assert twin.pose.rotation == pytest.approx(np.diag([1, 1, -1]) @ found.pose.rotation @ np.diag([1, 1, -1]))
    assert (found.pose.scale, *found.pose.origin) == pytest.approx((2, 10, 20), abs=1e-3)


def test_3d_points_give_one_pose_in_their_own_coordinates(library, shapes):
    (found,) = Recognizer(library).find(shapes["cloud"] @ TILTED[:2].T * 2 + (10, 20))
    assert not found.alternatives
    assert rotation_angle(found.pose.rotation, TILTED) < 0.01
    assert (found.pose.scale, *found.pose.origin) == pytest.approx((2, 10, 20), abs=1e-2)


@pytest.mark.parametrize(("estimator", "refine"), [(None, True), ("svd", True), ("pnp", False)])
def test_a_camera_gives_the_perspective_pose(library, shapes, make, estimator, refine):
    translation = (120, -60, 600) - TILTED @ (500, 500, 500)
    view = CAMERA.project(shapes["cloud"] @ TILTED.T + translation)
    scene = make.spoiled(view, 2, missing=2, strays=5, noise=0.1)[0] if refine else named(view)
    (found,) = Recognizer(library, estimator, refine=refine).find(scene, CAMERA)
    assert rotation_angle(found.pose.rotation, TILTED) < 0.1
    assert found.pose.translation == pytest.approx(translation, abs=2)
    assert make.error(found, view) < 0.1
    assert make.error(found, found.pose.project(shapes["cloud"], CAMERA)) < 1e-3


def test_a_fisheye_gives_the_perspective_pose(library, shapes):
    camera, translation = Camera(300, 300, 320, 240, fisheye=True), (300, -60, 400) - TILTED @ (500, 500, 500)
    view = camera.project(shapes["cloud"] @ TILTED.T + translation)
    (found,) = Recognizer(library).find(view, camera)
    assert found.pose.translation == pytest.approx(translation, abs=0.01)
    assert np.array(list(found.points.values())) == pytest.approx(view, abs=0.01)


def test_a_scorer_gets_each_pose_with_features_that_add_up_to_its_log_odds(library, shapes, make):
    seen = []

    class Watcher(Scorer):
        name = "watcher"

        def score(self, fits, scene):
            seen.extend(fits)
            return [fit.log_odds for fit in fits]

    recognizer = Recognizer(library, scorer=Watcher())
    recognizer.find(make.spoiled(shapes["three"] @ TILTED[:2].T, 0, missing=4)[0])
    assert [(fit.evidence, len(fit.support.sites)) for fit in seen] == [("points", 20)] * 2
    recognizer.find(named(shapes["two"][:4] @ TILTED[:2].T))
    assert any(fit.flaw and fit.features["flaw"] < 0 for fit in seen)
    assert [sum(fit.features.values()) for fit in seen] == pytest.approx([fit.log_odds for fit in seen])


def test_a_known_elevation_chooses_between_depth_reversed_twins(library, shapes):
    scene = shapes["three"] @ TILTED[:2].T
    (either,) = Recognizer(library).find(scene)
    heights = [np.degrees(np.arcsin(-each.pose.rotation[2, 0])) for each in (either, *either.alternatives)]
    for height, wanted in zip(heights, (either, *either.alternatives), strict=True):
        (found,) = Recognizer(library, up="x", elevation=(height - 5, height + 5)).find(scene)
        assert (found.alternatives, rotation_angle(found.pose.rotation, wanted.pose.rotation)) == ((), 0)


def test_a_planar_model_is_found_in_perspective(library, shapes, make):
    view = Camera(500, 500, 0, 0).project(shapes["flat"] @ TILTED.T + (0, 0, 450))
    (found,) = Recognizer(library).find(make.spoiled(view, 3, strays=4, noise=0.2)[0])
    assert make.error(found, view) < 0.3
    assert found.coefficients is None


def test_coplanar_3d_points_report_both_tilts(shapes):
    (found,) = Recognizer(Library.build(PointCloud("plate", shapes["flat"]))).find(shapes["flat"] @ TILTED[:2].T)
    errors = sorted(rotation_angle(each.pose.rotation, TILTED) for each in (found, *found.alternatives))
    assert errors == pytest.approx([0, 80], abs=0.1)


def test_several_objects_and_copies_are_each_found_once(library, shapes, make):
    names = ["three", "two", "three"]
    views = [shapes[name] @ make.rotation(k)[:2].T + (280 * k, 0) for k, name in enumerate(names)]
    scene = np.concatenate([make.spoiled(view, 4, missing=2, strays=4)[0] for view in views])
    found = sorted(Recognizer(library).find(scene), key=lambda each: each.box[0])
    assert [each.model for each in found] == names
    assert max(map(make.error, found, views)) < 0.6
    assert len(Recognizer(library, max_instances=2).find(scene)) == 2
    assert [each.model for each in Recognizer(library, models=["two"]).find(scene)] == ["two"]


def test_an_object_is_found_in_a_large_scene(library, shapes, make):
    view = shapes["three"] @ TILTED[:2].T
    strays = np.random.default_rng(0).uniform(-800, 800, (600, 2))
    (found,) = Recognizer(library).find(np.r_[strays, view])
    assert make.error(found, view) < 0.01


def test_boxes_that_differ_by_a_stretch_are_told_apart_and_symmetry_is_reported():
    cube = np.array(list(itertools.product((-50.0, 50.0), repeat=3)))
    recognizer = Recognizer(Library.build([PointCloud("cube", cube), PointCloud("box", cube * (1, 1.4, 2))]))
    for name, corners in {"cube": cube, "box": cube * (1, 1.4, 2)}.items():
        (found,) = recognizer.find(corners @ TILTED[:2].T)
        assert {each.model for each in (found, *found.alternatives)} == {name}
        assert found.alternatives


RNG = np.random.default_rng(5)
CLUTTER = {
    "a stranger": RNG.uniform(0, 200, (40, 2)),
    "a line": np.arange(40.0)[:, None] * (1, 2),
    "a noisy line": np.c_[RNG.uniform(0, 400, 60), RNG.normal(0, 1, 60)],
    "clumps": RNG.uniform(0, 400, (15, 2)).repeat(4, 0) + RNG.normal(0, 1, (60, 2)),
    "a grid": np.indices((7, 7)).reshape(2, -1).T * 30.0,
    "a far point": np.r_[RNG.uniform(0, 200, (30, 2)), [[1e12, 1e12]]],
}


@pytest.mark.parametrize("scene", CLUTTER.values(), ids=CLUTTER)
def test_clutter_gives_only_a_weak_best_guess(library, scene):
    assert not Recognizer(library).find(scene)
    (guess,) = Recognizer(library, min_score=0).find(scene)
    assert guess.score < 0.1
    assert np.isfinite(list(guess.points.values())).all()


@pytest.mark.parametrize("scene", [np.empty((0, 2)), np.ones((30, 2)), CLUTTER["a stranger"][:4]])
def test_too_few_distinct_points_give_nothing(library, scene):
    assert not Recognizer(library, min_score=0).find(scene)


def test_too_many_points_are_refused(library):
    with pytest.raises(InputError, match="limit of 10,000"):
        Recognizer(library).find(np.zeros((10_001, 2)))


def test_named_points_skip_the_search_and_wrong_names_are_left_out(library, shapes, make):
    view = shapes["two"] @ TILTED[:2].T
    scene = named(view[[1, 2, 0, *range(3, 18)]])
    result = Recognizer(library, explain=True).result(scene)
    (found,) = result.detections
    assert ["no retrieval" in step for step in result.steps] == [True]
    assert found.matches == {str(row): row for row in range(3, 18)}
    assert make.error(found, view) < 1e-3


def test_names_that_no_model_has_are_ignored(library, shapes):
    scene = {f"blob{row}": point for row, point in enumerate(shapes["two"] @ TILTED[:2].T)}
    assert [found.model for found in Recognizer(library).find(scene)] == ["two"]


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param(range(8), id="coplanar"),
        pytest.param(range(8, 12), id="none to spare"),
        pytest.param(range(12, 17), id="collinear"),
    ],
)
def test_named_points_that_fix_no_pose_are_not_believed(make, rows):
    points = make.shape(6)
    points[:8, 2], points[12:17] = 0, np.arange(5)[:, None] * (9, 14, 11)
    recognizer = Recognizer(Library.build(make.model("part", make.views(points))), min_score=0)
    view = points @ TILTED[:2].T
    (guess,) = recognizer.find({str(row): view[row] for row in rows})
    assert guess.score < 0.01


def test_what_is_known_of_the_pose_rules_out_others(library, shapes):
    scene = shapes["cloud"] @ TILTED[:2].T * 2
    assert Recognizer(library, elevation=(45, 55), scale=2).find(scene)
    assert not Recognizer(library, elevation=(0, 40)).find(scene)
    result = Recognizer(library, scale=1, explain=True).result(scene)
    assert not result.detections
    assert any("not as the options say" in trial.reason for trial in result.rejected)
    near = CAMERA.project((shapes["cloud"] - 500) @ TILTED.T + (0, 0, 700))
    assert Recognizer(library, distance=(650, 750)).find(near, CAMERA)
    assert not Recognizer(library, distance=(800, 900)).find(near, CAMERA)
    with pytest.raises(InputError, match="needs a camera"):
        Recognizer(library, distance=(650, 750)).find(near)
    with pytest.raises(InputError, match="without a camera"):
        Recognizer(library, scale=2).find(near, CAMERA)


def test_a_known_scale_tells_apart_models_that_differ_in_size(make):
    small = make.shape(7, 12)
    library = Library.build([PointCloud("small", small), PointCloud("large", small * 1.5)])
    scene = small @ TILTED[:2].T * 3
    (either,) = Recognizer(library).find(scene)
    assert {each.model for each in (either, *either.alternatives)} == {"small", "large"}
    assert [[each.model for each in Recognizer(library, scale=s).find(scene)] for s in (3, 2)] == [["small"], ["large"]]
