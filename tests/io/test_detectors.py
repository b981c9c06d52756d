"""Boxes, YOLO's files, targets and EXIF cameras."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from recog import Box, InputError
from recog.batch.stamps import input_stamp
from recog.io import Reading, as_scene, scene_entries
from recog.io.coverage import covered, with_model_names

PHOTOGRAPH = np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8)
TAG = ExifTags.Base


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A BOP scene of two photographs, and an empty folder for labels."""
    monkeypatch.chdir(tmp_path)
    for name in ("000002/rgb", "labels"):
        Path(name).mkdir(parents=True)
    Path("000002/scene_camera.json").write_text(
        json.dumps({k: {"cam_K": [99, 0, 40, 0, 99, 30, 0, 0, 1]} for k in "12"})
    )
    for image in (1, 2):
        Image.fromarray(PHOTOGRAPH).save(f"000002/rgb/00000{image}.png")


def written(name, content):
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
    return name


def scenes(path="000002", models=("obj_000005", "nut"), **settings):
    reading = Reading(**settings)
    return [entry.load(None, reading) for entry in covered(scene_entries(path), reading, models)]


def detections(*boxes):
    return written("found.json", [{"scene_id": 2, "image_id": 1, "category_id": 5, "bbox": box} for box in boxes])


def test_boxes_are_clipped_and_keep_their_numbers():
    found = detections([10, 20, 30, 15], [5, 5, 0, 9], [-4, 50, 14, 30], [0.25, 0.5, 0.5, 0.25])
    first, second = scenes(detections=found, categories=True)
    assert first.boxes == tuple(
        Box(*box, "obj_000005", number)
        for number, box in {0: (10, 20, 30, 15), 2: (0, 50, 10, 10), 3: (20, 30, 40, 15)}.items()
    )
    assert (first.masked, first.regions, second.masked, second.boxes) == (True, (), True, ())
    np.testing.assert_array_equal(first.photograph, PHOTOGRAPH)
    assert {box.label for box in with_model_names(scenes(detections=found, label="5")[0], ["obj_000005"]).boxes} == {
        "obj_000005"
    }


def test_a_coco_annotation_with_only_a_box():
    images = [{"id": 1, "file_name": "000002/rgb/000001.png"}]
    file = written("set.json", {"images": images, "annotations": [{"image_id": 1, "bbox": [1, 2, 30, 40]}]})
    assert as_scene(file).boxes == (Box(1, 2, 30, 40, None, 0),)
    Path(images[0]["file_name"]).unlink()
    with pytest.raises(InputError, match="needs its photograph"):
        as_scene(file)


@pytest.mark.parametrize(
    ("box", "cause"), [([90, 5, 9, 9], "outside the picture"), ([9, 9, -3, 5], "is no x, y"), ([1, 2, 3], "not valid")]
)
def test_a_bad_box_is_an_error(box, cause):
    with pytest.raises(InputError, match=cause):
        scenes(detections=detections(box))


@pytest.mark.parametrize(
    ("names", "text"), [("labels/classes.txt", "bolt\nnut\n"), ("data.yaml", "names:\n  0: bolt\n  1: nut\n")]
)
@pytest.mark.parametrize("path", ["000002", "000002/rgb"])
def test_yolo_boxes_polygons_and_names(path, names, text):
    written(names, text)
    lines = [
        "1 0.5 0.5 0.25 0.5",
        "0 0.5 0.5 1 1 0.93",
        "1 .25 .25 .75 .25 .75 .5 .5 .5 .25 .5",
        "1 .5 0 1 .5 .5 1 0 .5",
    ]
    written("labels/000001.txt", "\r\n".join(lines))
    first, second = scenes(path, detections="labels", categories=True)
    assert first.boxes == (Box(30, 15, 20, 30, "nut", 0), Box(0, 0, 80, 60, "bolt", 1), Box(0, 0, 80, 60, "nut", 3))
    assert [(r.x, r.y, r.mask.shape, r.instance, r.rough) for r in first.regions] == [(20, 15, (15, 40), 2, True)]
    assert (second.masked, second.boxes) == (True, ())


@pytest.mark.parametrize(
    ("stem", "line", "cause"),
    [
        ("other", "0 .5 .5 .2 .2", "no detection is for any of the images"),
        ("000001", "0 40 30 20 20", "line 1: coordinates must be shares"),
        ("000001", "0 .5 .5", "line 1: needs a class number"),
        ("000001", "nut .5 .5 .2 .2", "line 1: not valid YOLO"),
        ("000001", "0 .5 .5 .2 .2", "classes.txt"),
    ],
)
def test_bad_yolo_labels_are_errors(stem, line, cause):
    written(f"labels/{stem}.txt", line)
    with pytest.raises(InputError, match=cause):
        scenes(detections="labels", categories=True)


def test_targets_choose_images_and_count_objects():
    target = {"scene_id": 2, "im_id": 2, "obj_id": 5, "inst_count": 3}
    assert [(each.image_id, each.targets) for each in scenes(targets=written("a.json", [target]))] == [
        (2, {"obj_000005": 3})
    ]
    assert [each.targets for each in scenes(targets=written("b.json", [{"scene_id": 2, "im_id": 1}]))] == [None]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"scene_id": 3}, "no target is for any of the images"),
        ({"obj_id": 6}, "no target names a model"),
        ({"inst_count": 0}, "record 1: inst_count must be at least 1"),
        ({"im_id": 1.5}, "im_id must be a whole number"),
    ],
)
def test_bad_targets_are_errors(change, cause):
    with pytest.raises(InputError, match=cause):
        scenes(targets=written("targets.json", [{"scene_id": 2, "im_id": 2, "obj_id": 5, "inst_count": 1} | change]))


@pytest.mark.parametrize("what", ["mask", "mask_visib", "detection", "label", "camera"])
def test_only_the_stamp_of_a_changed_scene_changes(what):
    def given(version):
        if what == "detection":
            return Reading(detections=detections([1, 2, 3, 10**version]))
        if what == "label":
            return Reading(detections=Path(written("labels/000001.txt", f"{version} .5 .5 .2 .2")).parent)
        if what == "camera":
            cameras = json.loads(Path("000002/scene_camera.json").read_text())
            cameras["1"]["cam_K"][2] += version
            written("000002/scene_camera.json", cameras)
            return Reading()
        Path(f"000002/{what}").mkdir(exist_ok=True)
        Image.fromarray(np.tri(60, 80, version, dtype=bool)).save(f"000002/{what}/000001.bmp")
        return Reading(masks="000002/mask" if what == "mask" else None)

    before, after = ([input_stamp(entry, r) for r in [given(k)] for entry in scene_entries("000002")] for k in (0, 1))
    assert [old == new for old, new in zip(before, after, strict=True)] == [False, True]


ON_FILM = {TAG.FocalLengthIn35mmFilm: 26}
ON_SENSOR = {
    TAG.FocalLength: 9.0,
    TAG.FocalPlaneXResolution: 4000.0,
    TAG.FocalPlaneResolutionUnit: 3,
    TAG.ExifImageWidth: 4000,
    TAG.ExifImageHeight: 3000,
}


@pytest.mark.parametrize(
    ("tags", "width", "focal"),
    [
        (ON_FILM, 80, 26 * 100 / math.hypot(36, 24)),
        (ON_SENSOR, 80, 9 * 80 / 10),
        (ON_FILM, 65, None),
        (ON_FILM | {TAG.ExifImageWidth: 6000, TAG.ExifImageHeight: 4000}, 80, None),
        (ON_FILM | {TAG.DigitalZoomRatio: 2.0}, 80, None),
        (ON_SENSOR | {TAG.FocalPlaneXResolution: 0.0}, 80, None),
        ({TAG.FocalLength: 4.2}, 80, None),
    ],
)
def test_the_exif_camera_of_a_scaled_and_turned_picture(tags, width, focal):
    exif = Image.Exif()
    exif[TAG.Orientation] = 6
    exif[ExifTags.IFD.Exif] = tags
    Image.fromarray(PHOTOGRAPH[:, :width]).save("picture.jpg", exif=exif)
    camera = as_scene("picture.jpg").exif_camera
    assert (camera and (camera.fx, camera.cx, camera.cy)) == (focal and pytest.approx((focal, 29.5, 39.5)))


def test_targets_do_not_hide_a_mistyped_path():
    reading = Reading(targets=written("targets.json", [{"scene_id": 2, "im_id": 1}]))
    kept = covered(scene_entries(["000002", "00003"]), reading, ())
    assert [entry.name for entry in kept] == ["000002/rgb/000001.png", "00003"]
