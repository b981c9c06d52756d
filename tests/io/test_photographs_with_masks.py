import csv
import json

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_masks

from recog import Detection, InputError, Region, Result, Scene
from recog.io import CSV_HEADER, Reading, as_scene, csv_rows, parse_result, result_line, scene_entries

PHOTOGRAPH = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)


@pytest.fixture
def save(write):
    def to(name, pixels):
        Image.fromarray(pixels).save(path := write(name, b""))
        return path

    return to


def rle(mask):
    return {"size": list(mask.shape), "counts": coco_masks.encode(np.asfortranarray(mask, "u1"))["counts"].decode()}


def summary(scene):
    assert (scene.masked, scene.size) == (True, (160, 120))
    assert np.array_equal(scene.photograph, PHOTOGRAPH)
    return [(region.instance, region.y, region.rough) for region in scene.regions]


@pytest.mark.parametrize("count", [3, 6])
def test_stacks_and_lists_count_their_empty_masks(count, mask, save):
    planes = [mask, *[mask & False] * (count - 2), mask[::-1]]
    stack, paths = np.stack(planes), [save(f"{k}.png", plane) for k, plane in enumerate(planes)]
    for masks in (planes, paths, stack, stack[:, None], stack * 1.0, np.dstack(planes), [p[None] for p in planes]):
        assert summary(as_scene(PHOTOGRAPH, masks=masks)) == [(0, 22, False), (count - 1, 15, False)]
    for alone in (stack, np.dstack(planes), np.dstack(planes).astype(np.uint8)):
        scene = as_scene(alone)
        assert (scene.size, [(r.instance, r.y) for r in scene.regions]) == ((160, 120), [(0, 22), (count - 1, 15)])


def test_a_mask_or_label_image_as_array_or_file(mask, save):
    labels = (mask * np.where(np.arange(160) > 70, 3, 9)).astype(np.uint8)
    for picture in (PHOTOGRAPH, Image.fromarray(PHOTOGRAPH), save("a.png", PHOTOGRAPH), Scene(photograph=PHOTOGRAPH)):
        assert summary(as_scene(picture, masks=mask)) == [(0, 22, False)]
        assert summary(as_scene(picture, masks=save("m.png", labels))) == [(0, 28, False), (1, 22, False)]
    assert summary(as_scene(PHOTOGRAPH, None, Reading(rough_masks=True, foreground=3), labels)) == [(0, 28, True)]
    assert as_scene(PHOTOGRAPH, masks=~mask).regions[0].mask.sum() == (~mask).sum()


def test_no_masks_mean_no_objects(mask):
    shaded = np.where(mask[..., None], PHOTOGRAPH // 4, 220).astype(np.uint8)
    whole = as_scene(shaded, reading=Reading(label="a"))
    assert (whole.masked, whole.regions, whole.label) == (False, (), "a")
    for masks in ([], np.zeros((0, 120, 160), bool), np.zeros((120, 160, 0), bool), mask & False):
        scene = as_scene(shaded, reading=Reading(label="a"), masks=masks)
        assert (scene.masked, scene.regions) == (True, ())


def test_a_scene_made_in_python_keeps_what_it_says(mask):
    regions = (Region(mask & False), Region(mask), Region(mask, instance=7, rough=True))
    assert summary(as_scene(Scene(regions=regions, photograph=PHOTOGRAPH))) == [(1, 22, False), (7, 22, True)]


def test_a_folder_of_masks_is_matched_by_stem(mask, save, tmp_path):
    save("masks/cafe\u0301.PNG", mask)
    reading = Reading(masks=tmp_path / "masks")
    assert summary(as_scene(save("caf\xe9.bmp", PHOTOGRAPH), reading=reading)) == [(0, 22, False)]
    with pytest.raises(InputError, match=r"b\.png: .*no masks named b"):
        as_scene(save("b.png", PHOTOGRAPH), reading=reading)
    with pytest.raises(InputError, match="given by their paths"):
        as_scene(PHOTOGRAPH, reading=reading)


def test_masks_that_do_not_fit_are_refused(mask):
    with pytest.raises(InputError, match="160 x 120, but its masks are 160 x 100"):
        as_scene(PHOTOGRAPH, masks=mask[:100])
    with pytest.raises(InputError, match="no mask or label image"):
        as_scene(mask, masks=PHOTOGRAPH)


@pytest.fixture(params=["bop", "coco", "detections"])
def load(request, write, save, mask, tmp_path):
    """Reads a data set whose picture is 000001/rgb/000002.png, and whose only object is instance 2."""
    write("000001/scene_camera.json", json.dumps({"2": {"cam_K": [500, 0, 80, 0, 500, 60, 0, 0, 1]}}))
    save("000001/mask_visib/000002_000000.png", mask & False)
    save("000001/mask_visib/000002_000002.png", mask)
    records = [{"segmentation": rle(mask & False)}, {"bbox": [1, 2, 3, 4]}, {"segmentation": rle(mask)}]
    records = [{"scene_id": 1, "image_id": 2} | record for record in records]
    images = [{"id": 2, "file_name": "000001/rgb/000002.png", "width": 160, "height": 120}]
    coco = write("coco.json", json.dumps({"images": images, "annotations": records}))
    found = write("found.json", json.dumps(records)) if request.param == "detections" else None
    path = coco if request.param == "coco" else tmp_path / "000001"
    return lambda **options: next(scene_entries(path)).load(reading=Reading(detections=found, **options))


def test_data_sets_hold_the_photograph_where_there_is_one(load, save, mask):
    assert (load().photograph, load().masked, len(load().regions)) == (None, True, 1)
    save("000001/rgb/000002.png", mask)
    assert (load().photograph, len(load().regions)) == (None, 1)
    save("000001/rgb/000002.png", PHOTOGRAPH)
    assert summary(load()) == [(2, 22, True)]
    assert load(kind="mask").photograph is None


def test_a_data_set_s_unusable_picture_is_an_error(load, save):
    path = save("000001/rgb/000002.png", PHOTOGRAPH[:60])
    with pytest.raises(InputError, match=r"000002\.png: the picture is 160 x 60, but its masks are 160 x 120"):
        load()
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match=r"000002\.png: the picture is damaged"):
        load()


def test_results_say_which_instance():
    result = Result("a.png", (Detection("a", 0.9, instance=0), Detection("b", 0.8)))
    assert [each.instance for each in parse_result(result_line(result)).detections] == [0, None]
    assert [row["instance"] for row in csv.DictReader((CSV_HEADER + csv_rows(result)).splitlines())] == ["0", ""]
