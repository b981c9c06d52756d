"""COCO annotation files, and the detection files of COCO and BOP."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, TypeAlias

import attrs
import numpy as np

from recog.errors import InputError
from recog.io import limits
from recog.io.entries import SceneEntry
from recog.io.files import Blame, beside, read_json
from recog.io.masks import annotated_picture, with_masks
from recog.io.reading import Reading
from recog.io.rle import segmentation_regions
from recog.io.values import finite_points, names_for
from recog.pictures import check_regions
from recog.scene import Region, Scene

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

    def picture(self, reading: Reading) -> Scene:
        return annotated_picture(self.located(self.name), reading)


def coco_entries(path: str) -> Iterator[SceneEntry]:
    """One entry for each image of an annotation or detection file."""
    document = read_json(path)
    with Blame(form=_FORM):
        if isinstance(document, list):
            for (scene_id, image_id), found in _by_image(document).items():
                name = f"{path}#{image_id}" if scene_id is None else f"{path}#{scene_id}/{image_id}"
                yield CocoEntry(name, image_id, scene_id, path, None, tuple(found))
            return
        annotations = defaultdict(list)
        for annotation in document.get("annotations", ()):
            annotations[annotation["image_id"]].append(annotation)
        categories = {category["id"]: category for category in document.get("categories", ())}
        if orphans := annotations.keys() - {image["id"] for image in document["images"]}:
            raise InputError(f"an annotation is for the image {min(orphans)!r}, which the file does not list")
        for image in document["images"]:
            size = (int(image["width"]), int(image["height"])) if image.get("width") else None
            own = tuple(annotations[image["id"]]) if "annotations" in document else None
            yield CocoEntry(beside(path, image["file_name"]), image["id"], None, path, size, own, categories)


def detected_scene(
    entry: SceneEntry, reading: Reading, size: tuple[int, int] | None, categories: Mapping[int, Record]
) -> Scene:
    """What the detection file of `reading` holds for an entry's image."""
    assert reading.detections is not None
    assert entry.image_id is not None
    pictured = entry.picture(reading)
    with Blame(f"in {reading.detections}", _FORM):
        path = os.path.abspath(entry.located(reading.detections))
        status = os.stat(path)
        detections = _detections(path, status.st_mtime_ns, status.st_size)
        if isinstance(detections, str):
            raise InputError(detections)
        found = detections.get((entry.scene_id, entry.image_id)) or detections.get((None, entry.image_id), [])
        outlined = any(isinstance(each.get("segmentation"), list) for each in found)
        scene = _annotated(tuple(found), size or (pictured.size if outlined else None), categories, reading)
    return with_masks(pictured, scene) if scene.masked else attrs.evolve(scene, camera=pictured.camera)


@lru_cache(maxsize=1)
def _detections(path: str, *_version: int) -> Detections | str:
    """The file's detections or its fault, so that a batch parses it once either way."""
    try:
        with Blame(form=_FORM):
            document = read_json(path)
            return _by_image(document if isinstance(document, list) else document["annotations"])
    except InputError as error:
        return str(error)


def _by_image(detections: list[Record]) -> Detections:
    grouped = defaultdict(list)
    for detection in detections:
        grouped[detection.get("scene_id"), detection["image_id"]].append(detection)
    return dict(grouped)


def _annotated(
    annotations: tuple[Record, ...], size: tuple[int, int] | None, categories: Mapping[int, Record], reading: Reading
) -> Scene:
    outlined = [(number, each) for number, each in enumerate(annotations) if each.get("segmentation")]
    marked = [annotation for annotation in annotations if annotation.get("keypoints")]
    if annotations and not outlined and not marked:
        raise InputError("the annotations have no segmentation and no keypoints; a box is not enough")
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
    scene = Scene(size=size, regions=tuple(regions), masked=bool(outlined) or not marked)
    if not marked:
        return scene
    keypoints = np.concatenate([np.array(annotation["keypoints"], float).reshape(-1, 3) for annotation in marked])
    placed = np.flatnonzero(keypoints[:, 2] > 0)  # the others are stored at (0, 0)
    names = None
    # With several objects, a name would stand for several points.
    if len(marked) == 1 and (given := categories.get(marked[0].get("category_id", -1), {}).get("keypoints")):
        given = names_for(given, len(keypoints), "keypoints")
        names = tuple(given[row] for row in placed)
    return attrs.evolve(scene, points=finite_points(keypoints[placed, :2], 2), point_names=names)


def _size_of(segmentation: Any) -> tuple[int, int]:
    if not isinstance(segmentation, dict):
        raise InputError("polygons need their image's width and height")
    height, width = segmentation["size"]
    return int(width), int(height)


def _model_of(category: int, categories: Mapping[int, Record]) -> str:
    """The category's name, or else the name of BOP's model with that number."""
    return str(categories[category]["name"]) if category in categories else f"obj_{category:06d}"
