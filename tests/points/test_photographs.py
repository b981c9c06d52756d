"""Point models in photographs: of a generated, textured hill, and of the CMU house."""

import itertools
from pathlib import Path

import cv2
import numpy as np
import pytest

from recog import Aspect, Camera, Detection, InputError, Library, PointCloud, Pose, Recognizer, ReferenceViews, Scene

SIDE = 320
LANDMARKS = np.random.default_rng(0).uniform(20, SIDE - 20, (20, 2))


def texture(seed, side=SIDE):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(side, side)), (0, 0), 3)
    return cv2.GaussianBlur(np.uint8(40 + 60 * np.digitize(noise / noise.std(), [-0.7, 0, 0.7])), (0, 0), 1)


def height(x, y):
    return 70 * np.exp(-((x - SIDE / 2) ** 2 + (y - SIDE / 2) ** 2) / 120**2)


def seen(tilt, places=LANDMARKS):
    """A point moves by its height times the tilt."""
    return places + height(*places.T)[:, None] * tilt


def photograph(tilt):
    row, column = y, x = np.indices((SIDE, SIDE), float)
    for _ in range(8):
        x, y = column - tilt[0] * height(x, y), row - tilt[1] * height(x, y)
    return cv2.remap(texture(1), np.float32(x), np.float32(y), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def pasted(canvas, tilt, angle, scale, centre, places=LANDMARKS):
    """Draws the hill on the canvas, and returns where the places fall."""
    warp = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), angle, scale)
    warp[:, 2] += np.subtract(centre, SIDE / 2)
    cv2.warpAffine(photograph(tilt), warp, canvas.shape[::-1], canvas, borderMode=cv2.BORDER_TRANSPARENT)
    return seen(tilt, places) @ warp[:, :2].T + warp[:, 2]


def hill(landmarks=True, tilts=((0, 0), (0.35, 0.1))):
    points = np.array([seen(tilt) for tilt in tilts]) if landmarks else np.empty((len(tilts), 0, 2))
    return ReferenceViews("hill", (Aspect(points, photographs=tuple(map(photograph, tilts))),))


@pytest.fixture(scope="module")
def hills():
    return Library.build(hill())


@pytest.mark.parametrize("estimator", ["svd", "slnn"])
@pytest.mark.parametrize("scale", [0.5, 1.4])
def test_landmarks_are_predicted_in_a_new_photograph(hills, make, estimator, scale):
    canvas = texture(2, 640)
    view = pasted(canvas, (-0.15, 0.25), 110, scale, (330, 300))
    (found,) = Recognizer(hills, estimator).find(Scene(photograph=np.dstack([canvas // 2 + 30] * 3)))
    assert make.error(found, view) < 0.7
    assert found.matches is None


def test_each_copy_is_found_once(hills, make):
    canvas = texture(2, 640)
    views = [pasted(canvas, (0.2, 0), 30, 0.7, (170, 170)), pasted(canvas, (0, -0.2), 200, 0.8, (450, 450))]
    found = sorted(Recognizer(hills).find(Scene(photograph=canvas)), key=lambda each: each.box[0])
    assert [make.error(*pair) < 0.7 for pair in zip(found, views, strict=True)] == [True, True]


def test_rough_points_are_refined_on_their_own_copy(hills, make):
    canvas = texture(2, 640)
    views = [pasted(canvas, (0.2, 0), 30, 0.7, (170, 170)), pasted(canvas, (0, -0.2), 200, 0.8, (450, 450))]
    for view, shift in itertools.product(views, [(12, -9), (250, -250)]):
        start = Detection("hill", points={str(row): tuple(place) for row, place in enumerate(view * 1.02 + shift)})
        refined = Recognizer(hills).refine(Scene(photograph=canvas), start)
        assert [make.error(each, view) < 0.7 for each in refined] == ([True] if shift[0] < 20 else [])


def test_corners_where_the_lens_model_folds_over_are_left_out(hills, make):
    canvas = texture(2, 640)
    view = pasted(canvas, (0, 0), 0, 0.5, (320, 320))
    (found,) = Recognizer(hills).find(Scene(photograph=canvas), Camera(400, 400, 320, 320, (-0.4, 0, 0, 0)))
    assert make.error(found, view) < 2


def test_other_photographs_give_only_a_weak_best_guess(hills):
    (guess,) = Recognizer(hills, min_score=0).find(Scene(photograph=texture(3, 500)))
    assert guess.score < 0.01
    for blank in (np.zeros((200, 200), np.uint8), np.zeros((2, 3), np.uint8)):
        assert not Recognizer(hills, min_score=0).find(Scene(photograph=blank))


@pytest.mark.parametrize("tilts", [[(0, 0), (0.3, 0.1)], [(0, 0)]], ids=["two", "one"])
def test_photographs_without_landmarks_make_a_model(make, tilts):
    recognizer = Recognizer(Library.build(hill(landmarks=False, tilts=tilts)))
    (first,) = recognizer.find(Scene(photograph=photograph((0, 0))))
    canvas, tilt = texture(2, 500), (0.1, -0.2) if len(tilts) > 1 else (0, 0)
    view = pasted(canvas, tilt, 250, 0.9, (250, 250), np.array(list(first.points.values())))
    (found,) = recognizer.find(Scene(photograph=canvas))
    assert make.error(found, view) < 0.7


@pytest.mark.parametrize(
    ("photographs", "cause"),
    [((texture(1), texture(2)), "too little in common"), ((np.full((99, 99), 7, np.uint8),), "too few corners")],
)
def test_photographs_that_make_no_model_are_named(photographs, cause):
    with pytest.raises(InputError, match=cause):
        Library.build(ReferenceViews("bad", (Aspect(np.empty((0, 0, 2)), photographs=photographs),)))


def test_a_model_without_photographs_is_found_by_bare_corners(make):
    points = make.shape(5, 16) * 2
    view, canvas = points @ make.rotation(0)[:2].T + 350, np.full((700, 700), 30, np.uint8)
    for centre in np.rint(view).astype(int).tolist():
        cv2.circle(canvas, centre, 2, 220, -1, cv2.LINE_AA)
    recognizer = Recognizer(Library.build(PointCloud("dots", points)))
    (found,) = recognizer.find(Scene(photograph=canvas))
    start = Detection("dots", pose=Pose(make.rotation(0), scale=1.05, origin=(365, 340)))
    (refined,) = recognizer.refine(Scene(photograph=canvas), start)
    assert max(make.error(found, view), make.error(refined, view)) < 1


def test_the_house_is_found_from_two_other_frames(data, make):
    frames = np.loadtxt(data / "cmu/house.csv", delimiter=",", skiprows=1)[:, 2:].reshape(-1, 30, 2)
    pictures = [cv2.imread(str(data / f"cmu/house/{k:03d}.png"), cv2.IMREAD_GRAYSCALE) for k in (10, 80)]
    recognizer = Recognizer(Library.build(make.model("house", frames[[10, 80]], photographs=tuple(pictures))))
    for frame in (0, 45, 105):
        for scene in (data / f"cmu/house/{frame:03d}.png", frames[frame, ::-1]):
            (found,) = recognizer.find(scene)
            assert make.error(found, frames[frame]) < 0.006 * np.linalg.norm(np.ptp(frames[frame], axis=0))


STORED = Path(__file__).with_name("tile.recog")
TILE, TILE_LANDMARKS = texture(4, 100), LANDMARKS[:6] * 0.3


def test_the_first_releases_corners_and_linear_groups_are_still_found(make):
    """tile.recog holds one view of TILE with TILE_LANDMARKS. Never rebuild it: its codes are those that users have."""
    recognizer = Recognizer(Library.open(STORED))
    turned = np.c_[TILE_LANDMARKS[:, 1], 99 - TILE_LANDMARKS[:, 0]]
    for scene in (Scene(photograph=np.rot90(TILE).copy()), turned[::-1]):
        assert make.error(recognizer.find(scene)[0], turned) < 0.5
