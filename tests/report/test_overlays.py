import attrs
import cv2
import numpy as np
import pytest
import trimesh
from PIL import Image

from recog import Camera, Detection, InputError, Library, Mesh, Pose, Result, Scene, Trial
from recog.geometry import view_rotation
from recog.report import draw_edges, overlay, save_overlay
from recog.report.pen import INK, MATCHED, MISSING, STRAY
from recog.scene import Box, Region
from recog.synth import Conditions, bracket, synthesize


def sample(**conditions):
    return next(synthesize(bracket(), 1, 4, Conditions(**conditions)))


def areas(picture):
    """How many pixels above the legend are matched, missing and stray."""
    pixels = np.asarray(picture)
    pixels = pixels[: -len(pixels) // 14]
    return [int((pixels == colour).all(2).sum()) for colour in (MATCHED, MISSING, STRAY)]


@pytest.mark.parametrize("camera", [None, Camera(500, 500, 320, 240, (-0.2, 0.05, 0, 0))])
@pytest.mark.parametrize("thumbnail", [False, True])
def test_the_true_pose_leaves_nothing_missing_or_stray(library, camera, thumbnail):
    taken = sample(camera=camera)
    matched, missing, stray = areas(overlay(library, taken.scene, taken.truth, thumbnail=thumbnail))
    assert matched > 0.7 * taken.data.sum()
    assert missing + stray < 0.002 * matched


def test_hidden_parts_are_missing_and_blobs_are_stray(library):
    taken = sample(occlusion=0.3)
    taken.data[2:22, 2:42] = True
    matched, missing, stray = areas(overlay(library, taken.data, taken.truth.detections))
    assert 0.2 < missing / matched < 0.43  # hatched, so less than 0.3 / 0.7
    assert stray == pytest.approx(800, abs=20)


@pytest.mark.parametrize(("size", "width"), [((64, 64), 640), ((4000, 3000), 1600)])
def test_tiny_and_huge_scenes_come_out_at_a_readable_size(library, size, width):
    taken = sample(size=size)
    picture = overlay(library, taken.scene, taken.truth)
    assert picture.width == width
    assert areas(picture)[0] == pytest.approx(taken.data.sum() * (width / size[0]) ** 2, rel=0.2)


def test_a_speck_in_a_huge_scene_is_shown_close_up(library):
    taken = sample(size=(4000, 3000), extent=(0.03, 0.03))
    assert areas(overlay(library, taken.scene, taken.truth))[0] > 30_000


def test_the_closest_miss_is_drawn_only_where_nothing_was_found(library):
    taken = sample()
    miss = Trial(taken.truth.detections[0], "its score is under 0.5")
    plain, explained = (overlay(library, taken.scene, Result("", rejected=each)) for each in ((), (miss,)))
    assert areas(plain)[2] > 0.95 * taken.data.sum()
    red, _, blue = np.moveaxis(np.asarray(explained)[:480][taken.data].astype(int), 1, 0)
    assert (blue > red + 60).mean() > 0.9
    assert areas(explained)[0] == 0  # dimmed, so that it does not pass for a find
    found = attrs.evolve(taken.truth, rejected=(Trial(attrs.evolve(miss.detection, box=(0, 0, 9, 9)), ""),))
    assert overlay(library, taken.scene, found) == overlay(library, taken.scene, taken.truth)


def test_points_are_told_apart():
    scene = Scene(size=(640, 480), points=np.array([(100.0, 100), (300, 200)]))
    found = Detection("m", 0.9, points={"seen": (100, 100), "unseen": (200, 300)}, matches={"seen": 0})
    pixels = np.asarray(overlay(None, scene, [found])).astype(int)
    for (x, y), colour in {(100, 100): MATCHED, (200, 300): MISSING, (300, 200): STRAY}.items():
        assert np.abs(pixels[y - 5 : y + 6, x - 5 : x + 6] - colour).max(2).min() < 30


def test_a_photograph_is_changed_only_along_edges_and_by_the_marks(library):
    taken = sample()
    photograph = np.where(taken.data[..., None], (150, 40, 40), (220, 200, 90)).astype(np.uint8)
    plain, masked = (
        np.asarray(overlay(library, scene, taken.truth))[:480]
        for scene in (Scene(photograph=photograph), attrs.evolve(taken.scene, photograph=photograph, masked=True))
    )
    for pixels in plain, masked:
        same = (pixels == photograph).all(2)
        assert same[~taken.data].mean() > 0.97
        assert same[taken.data].mean() > 0.6
    outline = taken.data & ~cv2.erode(taken.data.view(np.uint8), None).view(bool)
    assert cv2.dilate(is_edge(plain).view(np.uint8), None)[outline].mean() > 0.95


def test_masks_and_boxes_are_outlined_on_their_photograph(library):
    photograph = np.zeros((480, 640, 3), np.uint8)
    region, box = Region(np.ones((200, 200), bool), 100, 100), Box(400, 100, 100, 200)
    scene = Scene(photograph=photograph, regions=(region,), boxes=(box,), masked=True)
    row = np.asarray(overlay(library, scene, []))[200]
    assert set((np.flatnonzero(row[:, 0] > 80) + 2) // 4 * 4) == {100, 300, 400, 500}


def is_edge(pixels):
    return pixels[..., 1].astype(int) - pixels[..., 0] > 50


@pytest.fixture(scope="module")
def blocks():
    """A cube of side 2, and the same with a smaller one well in front of it."""
    cube = trimesh.creation.box((2, 2, 2))
    both = cube + trimesh.creation.box((1, 1, 1)).apply_translation((0, 0, -3))
    return Library.build([Mesh(name, each.vertices, each.faces) for name, each in (("cube", cube), ("both", both))])


def edges_of(blocks, *detections, camera=None):
    picture = np.zeros((200, 200, 3), np.uint8)
    draw_edges(picture, blocks, detections, camera)
    return cv2.dilate(is_edge(picture).view(np.uint8), None).view(bool)


def test_the_creases_in_front_are_drawn_and_no_others(blocks):
    pose = Pose(view_rotation(20, 30), scale=45, origin=(100, 100))
    edges = edges_of(blocks, Detection("cube", pose=pose))
    seen, hidden, faces = [(0, 1, 1), (1, 0, 1), (1, 1, 0)], [(0, -1, -1), (-1, 0, -1), (-1, -1, 0)], np.eye(3)
    for points, is_drawn in (seen, True), (hidden, False), (faces, False):
        assert [edges[y, x] for x, y in pose.project(points).round().astype(int)] == [is_drawn] * 3


def test_a_step_between_parallel_faces_is_drawn(blocks):
    row = edges_of(blocks, Detection("both", pose=Pose(np.eye(3), scale=80, origin=(100, 100))))[100]
    assert set((np.flatnonzero(row) + 5) // 10 * 10) == {20, 60, 140, 180}


@pytest.mark.parametrize("order", [1, -1])
def test_a_nearer_detection_hides_a_farther_one_whatever_their_order(blocks, order):
    near, far = (Detection("cube", pose=Pose(np.eye(3), place)) for place in ((0, 0, 11), (1, 0, 21)))
    row = edges_of(blocks, *(near, far)[::order], camera=Camera(600, 600, 100, 100))[100]
    assert set((np.flatnonzero(row) + 5) // 10 * 10) == {40, 160}


def test_from_afar_the_better_detection_hides_the_other(blocks):
    first, second = (Detection("cube", pose=Pose(np.eye(3), scale=40, origin=(x, 100))) for x in (80, 120))
    assert set((np.flatnonzero(edges_of(blocks, first, second)[100]) + 5) // 10 * 10) == {40, 120, 160}


def test_what_cannot_be_projected_is_drawn_by_its_box(library):
    taken = sample(camera=Camera(500, 500, 320, 240))
    (truth,) = taken.truth.detections
    behind = attrs.evolve(truth, pose=attrs.evolve(truth.pose, translation=-truth.pose.translation))
    left, top = (side - 8 for side in truth.box[:2])
    for picture in (
        overlay(None, taken.scene, [truth]),
        overlay(library, taken.data, [truth]),
        overlay(library, taken.scene, [behind]),
        overlay(library, taken.scene, [attrs.evolve(truth, model="another")]),
    ):
        assert areas(picture)[:2] == [0, 0]
        assert np.abs(np.subtract(picture.getpixel((left + 4, top)), INK)).max() < 60


@pytest.mark.parametrize(
    "scene", [np.zeros((1, 900), bool), np.zeros((900, 1), bool), np.empty((0, 2)), np.array([[1e12, -5.0]])]
)
def test_odd_scenes_and_names_still_give_a_picture_with_its_legend(scene):
    found = Detection("Gehäuse 部品\n\udcff" * 40, 0.5, box=(-1e30, 0, 1e31, float("nan")))
    pixels = np.asarray(overlay(None, scene, Result("x" * 999, (found,), "an error")))
    assert (pixels == MATCHED).all(2).any()


def test_saving_keeps_the_colours_and_refuses_an_unknown_format(library, tmp_path):
    taken = sample()
    save_overlay(library, taken.scene, taken.truth, tmp_path / "ü.png")
    assert np.array_equal(Image.open(tmp_path / "ü.png"), overlay(library, taken.scene, taken.truth))
    with pytest.raises(InputError, match=r"a\.doc: needs the suffix"):
        save_overlay(library, taken.scene, taken.truth, tmp_path / "a.doc")
