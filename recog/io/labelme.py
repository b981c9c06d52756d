"""labelme's JSON: the shapes drawn on one picture."""

import base64
import math
import os
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from PIL import Image, ImageDraw

from recog.errors import InputError
from recog.io import limits
from recog.io.entries import SceneEntry
from recog.io.files import Blame, beside, read_json
from recog.io.images import decode_picture
from recog.io.masks import annotated_picture, with_masks
from recog.io.reading import Reading
from recog.io.values import finite_points, names_for
from recog.pictures import check_regions, cropped
from recog.scene import Region, Scene

_FORM = "labelme annotations"
_AREAS = ("polygon", "circle", "mask")


@attrs.frozen
class LabelmeEntry(SceneEntry):
    """A picture and the `file` of its shapes, which is read again when loaded since it may embed the picture."""

    file: str = ""
    labels: tuple[str, ...] = ()

    def categories_used(self, reading: Reading) -> tuple[str, ...]:
        return self.labels

    def files(self) -> tuple[str, ...]:
        return self.name, self.file

    def picture(self, reading: Reading) -> Scene:
        if os.path.lexists(path := self.located(self.name)):
            return annotated_picture(path, reading)
        with Blame(f"in {self.file}", _FORM):
            embedded = read_json(self.located(self.file)).get("imageData")
            return annotated_picture(decode_picture(base64.b64decode(embedded)), reading) if embedded else Scene()

    def contents(self, reading: Reading) -> Scene:
        if reading.detections is not None:
            return super().contents(reading)
        pictured = self.picture(reading)
        with Blame(f"in {self.file}", _FORM):
            document = read_json(self.located(self.file))
            stated = document.get("imageWidth") and (int(document["imageWidth"]), int(document["imageHeight"]))
            if not (size := stated or pictured.size):
                raise InputError("shapes need their image's width and height")
            scene = _drawn(document["shapes"], size, reading)
        return with_masks(pictured, scene) if scene.masked else scene


def labelme_entry(path: str, document: Mapping[str, Any]) -> LabelmeEntry:
    with Blame(form=_FORM):
        labels = tuple(str(shape["label"]) for shape in document["shapes"] if _kind(shape) in _AREAS)
        return LabelmeEntry(beside(path, document["imagePath"]), file=path, labels=labels)


def _kind(shape: Mapping[str, Any]) -> str:
    return str(shape.get("shape_type") or "polygon")


def _drawn(shapes: list[Any], size: tuple[int, int], reading: Reading) -> Scene:
    """Shapes of one label and group are one instance, numbered as the first of them."""
    groups = defaultdict(list)
    for number, shape in enumerate(shapes):
        if _kind(shape) in _AREAS:
            groups[number if shape.get("group_id") is None else (shape["label"], shape["group_id"])].append(number)
    marks = [shape for shape in shapes if _kind(shape) == "point"]
    if shapes and not groups and not marks:
        raise InputError(f"the shapes have no polygon, circle, mask or point; a {_kind(shapes[0])!r} is not enough")
    limits.PIXELS.check(size[0] * size[1])
    regions: list[Region] = []
    for numbers in groups.values():
        canvas = Image.new("L", size)
        for number in numbers:
            _draw(shapes[number], ImageDraw.Draw(canvas))
        label = str(shapes[numbers[0]]["label"]) if reading.categories else None
        found = cropped(np.asarray(canvas), single=True, label=label)
        regions += (attrs.evolve(region, instance=numbers[0], rough=True) for region in found)
        check_regions(len(regions), sum(region.mask.size for region in regions))
    scene = Scene(size=size, regions=tuple(regions), masked=bool(groups) or not marks)
    if not marks:
        return scene
    names = [shape["label"] for shape in marks]  # one name for several points tells no correspondence
    return attrs.evolve(
        scene,
        points=finite_points([shape["points"][0] for shape in marks], 2),
        point_names=names_for(names, len(names), "points") if len(set(names)) == len(names) else None,
    )


def _draw(shape: Mapping[str, Any], pen: ImageDraw.ImageDraw) -> None:
    """With the pixels that labelme's own export gives."""
    corners = finite_points(shape["points"], 2)
    limits.POLYGON_OUTLINE.check(np.abs(np.diff(corners, axis=0, prepend=0)).sum())
    points = [(x, y) for x, y in corners.tolist()]
    if _kind(shape) == "circle":
        (x, y), radius = points[0], math.dist(*points)
        pen.ellipse((x - radius, y - radius, x + radius, y + radius), fill=1, outline=1)
    elif _kind(shape) == "mask":
        patch = np.atleast_3d(decode_picture(base64.b64decode(shape["mask"])).pixels)[..., 0] > 0
        pen.bitmap(tuple(corners.min(axis=0).astype(int).tolist()), Image.fromarray(patch), fill=1)
    elif len(points) > 2:
        pen.polygon(points, fill=1, outline=1)
