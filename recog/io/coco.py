"""COCO annotation files, and the detection files of COCO and BOP."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import attrs
import numpy as np

from recog.errors import InputError
from recog.io import limits
from recog.io.entries import SceneEntry
from recog.io.files import MALFORMED, Blame, beside, read_json, read_once
from recog.io.masks import annotated_picture, with_masks
from recog.io.object_ids import model_name
from recog.io.reading import Reading
from recog.io.rle import in_pixels, segmentation_regions
from recog.io.values import finite_points, names_for
from recog.pictures import check_regions
from recog.scene import Box, Region, Scene

Record: TypeAlias = Mapping[str, Any]
Detections: TypeAlias = Mapping[tuple[int | None, int], list[Record]]  # by scene and image

_FORM = "COCO or BOP annotations"


@attrs.frozen
class CocoEntry(SceneEntry):
    """An image with its annotations. Without `annotations`, the picture itself is read."""

    file: str = ""
    size: tuple[int, int] | None = None
    annotations: tuple[Record, ...] | None = None
    categories: Mapping[int, Record] = attrs.field(factory=dict)

    def contents(self, reading: Reading) -> Scene:
        if reading.detections is not None:
            return detected_scene(self, reading, self.size, self.categories)
        if self.annotations is None:
            return super().contents(reading)
        with Blame(f"in {self.file}", _FORM):
            scene = _annotated(self.annotations, self.size, self.categories, reading)
        return with_masks(self.picture(reading), scene) if scene.masked else scene

    def categories_used(self, reading: Reading) -> tuple[str, ...]:
        records = self.annotations or () if reading.detections is None else detections_of(self, reading)
        return categories_of(records, self.categories)

    def facts(self) -> object:
        return self.size, self.annotations, list(self.categories.values())

    def picture(self, reading: Reading) -> Scene:
        return annotated_picture(self.located(self.name), reading)


def coco_entries(path: str, document: Any) -> Iterator[SceneEntry]:
    """One entry for each image of an annotation or detection file."""
    with Blame(form=_FORM):
        if isinstance(document, list):
            for (scene_id, image_id), found in _by_image(document).items():
                name = f"{path}#{image_id}" if scene_id is None else f"{path}#{scene_id}/{image_id}"
                yield CocoEntry(name, image_id, scene_id, path, None, tuple(found))
            return
        annotations = defaultdict(list)
        for annotation in document.get("annotations", ()):
            annotations[_id(annotation["image_id"])].append(annotation)
        categories = {_id(category["id"]): category for category in document.get("categories", ())}
        if orphans := annotations.keys() - {_id(image["id"]) for image in document["images"]}:
            raise InputError(f"an annotation is for the image {min(orphans)!r}, which the file does not list")
        for image in document["images"]:
            size = (int(image["width"]), int(image["height"])) if image.get("width") else None
            own = tuple(annotations[_id(image["id"])]) if "annotations" in document else None
            yield CocoEntry(beside(path, image["file_name"]), _id(image["id"]), None, path, size, own, categories)


def detections_of(entry: SceneEntry, reading: Reading) -> list[Record]:
    """The records that the detection file of `reading`, if there is one, holds for an entry's image."""
    if reading.detections is None or entry.image_id is None or entry.takes_yolo(reading):
        return []
    with Blame(f"in {reading.detections}"):
        detections = _detections(entry.located(reading.detections))
    return detections.get((entry.scene_id, entry.image_id)) or detections.get((None, entry.image_id), [])


def detected_scene(
    entry: SceneEntry, reading: Reading, size: tuple[int, int] | None, categories: Mapping[int, Record]
) -> Scene:
    """An entry's picture with its masks from the detection file of `reading`."""
    pictured, found = entry.picture(reading), detections_of(entry, reading)
    with Blame(f"in {reading.detections}", _FORM):
        has_rle = any(isinstance(each.get("segmentation"), dict) for each in found)  # which states its own size
        scene = _annotated(tuple(found), size or (None if has_rle else pictured.size), categories, reading)
    return with_masks(pictured, scene) if scene.masked else attrs.evolve(scene, camera=pictured.camera)


def categories_of(records: Iterable[Record], categories: Mapping[int, Record]) -> tuple[str, ...]:
    """The models that the records with a mask or a box name."""
    with suppress(*MALFORMED):  # the scene reports that when it is read
        placed = (each for each in records if each.get("segmentation") or _is_box(each))
        return tuple(_model_of(each["category_id"], categories) for each in placed)
    return ()


def _id(value: Any) -> Any:
    """A whole number, also where it is written as text or with a decimal point."""
    is_whole = value.is_integer() if isinstance(value, float) else isinstance(value, str) and value.isdecimal()
    return int(value) if is_whole else value


@read_once
def _detections(path: str) -> Detections:
    with Blame(form=_FORM):
        document = read_json(path)
        return _by_image(document if isinstance(document, list) else document["annotations"])


def _by_image(detections: list[Record]) -> Detections:
    grouped = defaultdict(list)
    for detection in detections:
        grouped[_id(detection.get("scene_id")), _id(detection["image_id"])].append(detection)
    return dict(grouped)


def _annotated(
    annotations: tuple[Record, ...], size: tuple[int, int] | None, categories: Mapping[int, Record], reading: Reading
) -> Scene:
    outlined = [(number, each) for number, each in enumerate(annotations) if each.get("segmentation")]
    marked = [annotation for annotation in annotations if annotation.get("keypoints")]
    boxed = [(number, each) for number, each in enumerate(annotations) if _is_box(each) and (outlined or not marked)]
    if annotations and not (outlined or marked or any(each.get("bbox") for each in annotations)):
        raise InputError("the annotations have no segmentation, no bbox and no keypoints")
    check_regions(len(outlined))
    regions: list[Region] = []
    box_pixels = 0
    for number, annotation in outlined:
        size = size or _size_of(annotation["segmentation"])
        limits.PIXELS.check(size[0] * size[1])
        label = _model_of(annotation["category_id"], categories) if reading.categories else None
        for region in segmentation_regions(annotation["segmentation"], size, not annotation.get("iscrowd"), label):
            regions.append(attrs.evolve(region, instance=number, rough=True))
            box_pixels += region.mask.size
        check_regions(len(regions), box_pixels)
    boxes = []
    for number, annotation in boxed:
        x, y, width, height = in_pixels(np.array(annotation["bbox"], float).reshape(2, 2), size).ravel().tolist()
        label = _model_of(annotation["category_id"], categories) if reading.categories else None
        boxes.append(Box(x, y, width, height, label, number))
    scene = Scene(size=size, regions=tuple(regions), boxes=tuple(boxes), masked=bool(outlined) or not marked)
    if not marked:
        return scene
    keypoints = np.concatenate([np.array(annotation["keypoints"], float).reshape(-1, 3) for annotation in marked])
    placed = np.flatnonzero(keypoints[:, 2] > 0)  # the others are stored at (0, 0)
    names = None
    # With several objects, a name would stand for several points.
    if len(marked) == 1 and (given := categories.get(_id(marked[0].get("category_id")), {}).get("keypoints")):
        given = names_for(given, len(keypoints), "keypoints")
        names = tuple(given[row] for row in placed)
    return attrs.evolve(scene, points=in_pixels(finite_points(keypoints[placed, :2], 2), size), point_names=names)


def _is_box(record: Record) -> bool:
    """Whether a box is all that it says of one object."""
    return bool(record.get("bbox")) and not any(map(record.get, ("segmentation", "keypoints", "iscrowd")))


def _size_of(segmentation: Any) -> tuple[int, int]:
    if not isinstance(segmentation, dict):
        raise InputError("polygons need their image's width and height")
    height, width = segmentation["size"]
    return int(width), int(height)


def _model_of(category: Any, categories: Mapping[int, Record]) -> str:
    """The category's name, or else the name of BOP's model with that number."""
    if (category := _id(category)) in categories:
        return str(categories[category]["name"])
    return category if isinstance(category, str) else model_name(category)
