import base64
import gzip
import io
import json

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_masks

from recog import InputError
from recog.evaluation.pairing import pair_scenes
from recog.evaluation.truth import read_truth
from recog.io import Reading, as_scene, scene_entries
from recog.io.coverage import covered, with_model_names

SQUARE = [40, 30, 80, 30, 80, 60, 40, 60]
CAMERA = {"cam_K": [500, 0, 80, 0, 500, 60, 0, 0, 1]}
PHOTOGRAPH = np.random.default_rng(0).integers(0, 256, (120, 160), np.uint8)


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "png")
    return file.getvalue()


def boxes(scene):
    return [(region.x, region.y, *region.mask.shape[::-1]) for region in scene.regions]


@pytest.fixture
def coco(write):
    def of(*names, segmentation=(SQUARE,), **more):
        document = {
            "images": [{"id": "7", "file_name": "a.png", "width": 160, "height": 120}],
            "categories": [{"id": k, "name": name} for k, name in enumerate(names)],
            "annotations": [
                {"image_id": 7, "category_id": str(k), "segmentation": segmentation} | more for k in range(len(names))
            ],
        }
        return write("set.json", json.dumps(document))

    return of


def test_a_category_s_number_names_bop_s_model_unless_a_model_has_that_name(coco):
    scene = as_scene(coco("5", "6", "cafe\u0301", "other"), reading=Reading(categories=True))
    named = with_model_names(scene, {"obj_000005", "6", "obj_000006", "caf\xe9"})
    assert [region.label for region in named.regions] == ["obj_000005", "6", "caf\xe9", "other"]


def test_categories_that_name_no_model(coco, caplog):
    reading = Reading(categories=True)
    assert len(list(covered(scene_entries(coco("5", "nut")), reading, {"obj_000005"}))) == 1
    assert caplog.messages == ["masks and boxes are passed over where their category names no model: 'nut'"]
    with pytest.raises(InputError, match="no category names a model of the library: '5', 'nut'"):
        list(covered(scene_entries(coco("5", "nut")), reading, {"bolt"}))


def test_coordinates_scaled_to_one_are_pixels_again(coco):
    shares = (np.reshape(SQUARE, (-1, 2)) / (160, 120)).ravel().tolist()
    scene = as_scene(coco("a", segmentation=[shares], keypoints=[0.5, 0.25, 2]))
    assert boxes(scene) == boxes(as_scene(coco("a"))) == [(40, 30, 40, 30)]
    assert scene.points.tolist() == [[80, 30]]


@pytest.mark.parametrize("height", [119, 121])
def test_a_string_of_the_wrong_length_is_refused(height, coco):
    counts = coco_masks.encode(np.ones((height, 160), np.uint8, "F"))["counts"].decode()
    with pytest.raises(InputError, match="do not add up"):
        as_scene(coco("a", segmentation={"size": [120, 160], "counts": counts}))


@pytest.fixture
def detect(write, tmp_path):
    """The number of masks for image 2 of each of two BOP scenes, from one detection with these ids."""
    for scene in ("000001", "000048"):
        write(f"test/{scene}/scene_camera.json", json.dumps({"2": CAMERA}))
        write(f"test/{scene}/gray/000002.png", png(PHOTOGRAPH))

    def counts(folder="test", name="found.json", pack=bytes, **ids):
        reading = Reading(detections=write(name, pack(json.dumps([ids | {"segmentation": [SQUARE]}]).encode())))
        return [
            len(each.load(reading=reading).regions) for each in covered(scene_entries(tmp_path / folder), reading, ())
        ]

    return counts


def test_detections_with_ids_as_text_or_gzipped(detect):
    assert detect(scene_id="000048", image_id="2") == detect(scene_id=48.0, image_id=2.0) == [0, 1]
    assert detect(name="found.json.gz", pack=gzip.compress, scene_id=1, image_id=2) == [1, 0]
    with pytest.raises(InputError, match=r"cut\.json\.gz: not valid JSON"):
        detect(name="cut.json.gz", pack=lambda data: gzip.compress(data)[:30], image_id=2)


def test_detections_must_meet_an_image_and_only_one(detect):
    assert detect("test/000048", image_id=2) == [1]
    with pytest.raises(InputError, match="give each detection its scene_id"):
        detect(image_id=2)
    with pytest.raises(InputError, match=r"no detection is for any of the images.* scene_id 1 and image_id 2"):
        detect(scene_id=1, image_id=3)


def test_one_mask_must_not_serve_two_photographs():
    with pytest.raises(InputError, match="one mask would serve both"):
        list(covered(scene_entries(["a/1.png", "b/1.png"]), Reading(masks="masks"), ()))


def test_bop_s_layout_for_several_cameras(write, mask, tmp_path):
    for sensor, pictures, focal in (("cam1", "rgb", 500), ("xyz", "gray", 700)):
        write(f"000003/scene_camera_{sensor}.json", json.dumps({"0": {"cam_K": [focal, *CAMERA["cam_K"][1:]]}}))
        true = {"obj_id": 5, "cam_R_m2c": np.eye(3).ravel().tolist(), "cam_t_m2c": [0, 0, focal]}
        write(f"000003/scene_gt_{sensor}.json", json.dumps({"0": [true]}))
        write(f"000003/{pictures}_{sensor}/000000.png", png(PHOTOGRAPH))
        write(f"000003/mask_visib_{sensor}/000000_000000.png", png(mask if focal == 500 else mask[::-1]))
    scenes = [entry.load() for entry in scene_entries(tmp_path)]
    assert [(each.scene_id, each.camera.fx, each.regions[0].y) for each in scenes] == [(3, 500, 22), (3, 700, 15)]
    assert as_scene(tmp_path / "000003/scene_camera_xyz.json").name == str(tmp_path / "000003/gray_xyz/000000.png")
    truth = read_truth(tmp_path).scenes
    assert [each.detections[0].pose.translation[2] for each in truth] == [500, 700]
    assert pair_scenes(truth, truth[1:]) == ([None, truth[1]], 0)


def labelme(*shapes, **more):
    listed = [{"label": "nut", "shape_type": kind, "points": points} | extra for kind, points, extra in shapes]
    return json.dumps({"shapes": listed, "imagePath": "..\\a.png", "imageWidth": 160, "imageHeight": 120} | more)


def test_labelme_s_shapes(write):
    text = labelme(
        ("rectangle", [[0, 0], [9, 9]], {}),
        ("polygon", [[10, 10], [20, 10], [20, 30]], {"group_id": 4}),
        ("circle", [[100, 50], [103, 54]], {"label": "ring"}),
        ("polygon", [[30, 10], [40, 10], [40, 30]], {"group_id": 4}),
        ("mask", [[60, 70], [63, 72]], {"mask": base64.b64encode(png(np.ones((3, 4), np.uint8))).decode()}),
        ("point", [[7.5, 8]], {"label": "tip"}),
        imageData=base64.b64encode(png(PHOTOGRAPH)).decode(),
    )
    scene = as_scene(path := write("notes/a.json", text), reading=Reading(categories=True))
    assert boxes(scene) == [(10, 10, 31, 21), (95, 45, 11, 11), (60, 70, 4, 3)]
    assert [(r.instance, r.label, r.rough) for r in scene.regions] == [
        (1, "nut", True),
        (2, "ring", True),
        (4, "nut", True),
    ]
    assert (scene.points.tolist(), scene.point_names) == ([[7.5, 8]], ("tip",))
    assert np.array_equal(scene.photograph, PHOTOGRAPH)
    write("a.png", png(255 - PHOTOGRAPH))
    assert np.array_equal(as_scene(path).photograph, 255 - PHOTOGRAPH)
    with pytest.raises(InputError, match="a 'rectangle' is not enough"):
        as_scene(write("notes/b.json", labelme(("rectangle", [[0, 0], [9, 9]], {}))))


@pytest.mark.parametrize("method", [cv2.CHAIN_APPROX_NONE, cv2.CHAIN_APPROX_SIMPLE])
def test_opencv_s_contours_are_the_mask_they_enclose(method, mask):
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, method)
    (region,) = as_scene(contours).regions
    assert (region.x, region.y) == (30, 22)
    assert np.array_equal(region.mask, mask[22:105, 30:126])
    outer = as_scene(contours[0])
    assert (boxes(outer), len(outer.points)) == ([(30, 22, 96, 83)], len(contours[0]))
    assert as_scene(contours[0].astype(np.float32)).regions == ()
