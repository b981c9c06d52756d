import json
import pickle
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from pycocotools import mask as coco_masks

from recog import Camera, InputError
from recog.io import Reading, as_scene, scene_entries
from recog.io.rle import segmentation_regions
from recog.pictures import full_frame


def packed(mask):
    encoded = coco_masks.encode(np.asfortranarray(mask, np.uint8))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def listed(mask):
    runs = [len(list(run)) for _, run in groupby(mask.T.ravel())]
    return {"size": list(mask.shape), "counts": [0] * int(mask[0, 0]) + runs}


def coco(*annotations):
    return json.dumps(
        {
            "images": [{"id": k, "file_name": f"shots\\{k}.jpg", "width": 160, "height": 120} for k in (7, 3)],
            "categories": [{"id": 1, "name": "bracket", "keypoints": ["heel", "toe", "eye"]}],
            "annotations": [{"image_id": 7, "category_id": 1} | annotation for annotation in annotations],
        }
    )


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=70)))
def test_both_forms_of_rle_decode_to_the_mask(mask):
    for encoded in (packed(mask), listed(mask)):
        size = mask.shape[::-1]
        assert np.array_equal(full_frame(segmentation_regions(encoded, size, True, None), size), mask)


def test_coco_gives_a_scene_for_each_image(write, mask, frame, tmp_path):
    squares = [[10, 20, 30, 20, 30, 25, 10, 25], [150, 110, 170, 110, 170, 130, 150, 130]]
    annotations = (
        {"segmentation": packed(mask)},
        {"segmentation": listed(mask), "iscrowd": 1},
        {"segmentation": squares},
    )
    first, second = scene_entries([write("set.json", coco(*annotations))])
    assert (first.name, first.image_id, second.image_id) == (str(tmp_path / "shots/7.jpg"), 7, 3)
    scene = pickle.loads(pickle.dumps(first)).load()
    assert [(region.single, region.label) for region in scene.regions] == [(True, None), (False, None), (True, None)]
    expected = mask.copy()
    expected[20:25, 10:30] = expected[110:, 150:] = True
    assert np.array_equal(frame(scene), expected)
    assert first.load(reading=Reading(categories=True)).regions[0].label == "bracket"
    assert second.load().regions == ()


def test_keypoints_that_were_not_placed_are_dropped(write):
    marked = {"keypoints": [5, 6, 2, 0, 0, 0, 7.5, 8, 1]}
    scene = next(scene_entries([write("one.json", coco(marked))])).load()
    assert (scene.points.tolist(), scene.point_names) == ([[5, 6], [7.5, 8]], ("heel", "eye"))
    scene = next(scene_entries([write("two.json", coco(marked, marked))])).load()
    assert (len(scene.points), scene.point_names) == (4, None)


@pytest.mark.parametrize(
    ("annotation", "cause"),
    [
        ({"area": 12}, "no segmentation, no bbox and no keypoints"),
        ({"segmentation": {"size": [120, 160], "counts": [5, 10**12]}}, "do not add up"),
        ({"segmentation": {"size": [120, 160], "counts": [19_205, -5]}}, "do not add up"),
        ({"segmentation": {"size": [120, 160], "counts": "1é"}}, "string is damaged"),
        ({"segmentation": {"size": [160, 120], "counts": [19_200]}}, r"size \[160, 120\]"),
        ({"segmentation": {"size": [120, 160]}}, "'counts' is missing"),
        ({"segmentation": [[0, 0, 1e9, 0, 5, 5]]}, "polygon outline are more than the limit"),
        ({"image_id": 99}, "image 99, which the file does not list"),
    ],
)
def test_broken_annotations_name_the_file(annotation, cause, write):
    with pytest.raises(InputError, match=f"set.json: .*{cause}"):
        next(scene_entries([write("set.json", coco(annotation))])).load()


@pytest.fixture
def split(write, mask, tmp_path):
    cameras = {str(k): {"cam_K": [500 + k, 0, 80, 0, 500, 60, 0, 0, 1]} for k in (10, 2)}
    for scene in ("000001", "000048"):
        write(f"test/{scene}/scene_camera.json", json.dumps(cameras))
        write(f"test/{scene}/scene_gt.json", "true poses are not to be read")
        Image.fromarray(mask).save(write(f"test/{scene}/rgb/000002.jpg", b""))
        for place, pixels in enumerate([mask, mask & False, ~mask]):
            Image.fromarray(pixels).save(write(f"test/{scene}/mask_visib/000002_{place:06d}.png", b""))
    return tmp_path / "test"


def test_a_bop_split_gives_each_image_its_camera_and_masks(split, mask):
    entries = list(scene_entries([split]))
    assert [(entry.scene_id, entry.image_id) for entry in entries] == [(1, 2), (1, 10), (48, 2), (48, 10)]
    assert list(scene_entries([split / "000048"])) == entries[2:]
    seen, bare = entries[0].load(), entries[1].load()
    assert (seen.name, seen.scene_id, seen.image_id) == (str(split / "000001/rgb/000002.jpg"), 1, 2)
    assert [(region.mask.sum(), region.single) for region in seen.regions] == [
        (mask.sum(), True),
        ((~mask).sum(), True),
    ]
    assert (seen.camera.fx, bare.camera.fx, bare.regions) == (502, 510, ())
    assert entries[0].load(Camera(9, 9, 1, 1)).camera.fx == 9


def test_a_detection_file_replaces_the_masks(split, write, mask, frame):
    found = [{"scene_id": 48, "image_id": 10, "category_id": 5, "score": 0.4, "segmentation": listed(mask)}]
    path = write("found.json", json.dumps(found))
    scenes = [entry.load(reading=Reading(detections=path, categories=True)) for entry in scene_entries([split])]
    assert [len(scene.regions) for scene in scenes] == [0, 0, 0, 1]
    assert (scenes[3].regions[0].label, scenes[3].camera.fx) == ("obj_000005", 510)
    assert np.array_equal(frame(scenes[3]), mask)
    alone = as_scene(path)
    assert (alone.scene_id, alone.image_id) == (48, 10)
    assert np.array_equal(frame(alone), mask)


def test_a_folder_stands_for_its_scenes_in_order(write, tmp_path):
    for name in ("b.PNG", "a.csv", "._b.PNG", ".DS_Store", "Thumbs.db", "README.txt", "camera.json", "more/c.png"):
        write(name, "?")
    assert [entry.name for entry in scene_entries([tmp_path])] == [str(tmp_path / "a.csv"), str(tmp_path / "b.PNG")]


def test_what_cannot_be_listed_fails_in_its_turn(write, tmp_path):
    paths = [write("cut.json", '{"images": ['), write("none/README", "?").parent, write("good.csv", "x,y\n1,2")]
    cut, empty, good = scene_entries(paths)
    with pytest.raises(InputError, match=r"cut\.json: not valid JSON"):
        cut.load()
    with pytest.raises(InputError, match="none: holds no scenes"):
        empty.load()
    assert good.load().points.tolist() == [[1, 2]]


def test_an_absolute_entry_loads_from_any_folder(split, monkeypatch):
    monkeypatch.chdir(split)
    entry = next(scene_entries(["000001"])).absolute()
    monkeypatch.chdir(split.parent)
    scene = entry.load()
    assert (scene.name, len(scene.regions)) == ("000001/rgb/000002.jpg", 2)
