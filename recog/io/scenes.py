"""Scenes from paths and from Python values."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from recog.arrays import Array
from recog.errors import InputError
from recog.io.bop import bop_entries, camera_files, is_camera_file
from recog.io.boxes import with_clipped_boxes
from recog.io.cameras import CameraLike, as_camera
from recog.io.coco import coco_entries
from recog.io.contents import picture_scene
from recog.io.contours import contour_scene, contours_in
from recog.io.entries import FaultyEntry, SceneEntry, completed
from recog.io.files import Blame, PathLike, listed, path_list, read_json
from recog.io.images import IMAGE_SUFFIXES, from_array, from_pillow
from recog.io.labelme import labelme_entry
from recog.io.masks import MasksLike, check_sizes, has_planes_last, masks_scene, planes_of, stacked, with_masks
from recog.io.reading import AUTOMATIC, Reading
from recog.io.starts import checked_starts
from recog.io.tables import TABLE_SUFFIXES, lists_files
from recog.io.values import finite_points, names_for, numeric
from recog.pictures import as_photograph, check_regions, cropped
from recog.scene import Region, Scene

SceneLike: TypeAlias = PathLike | Scene | SceneEntry | Image.Image | Mapping[Any, Any] | ArrayLike

_SUFFIXES = IMAGE_SUFFIXES | TABLE_SUFFIXES
_TABLE_ENDINGS = tuple(TABLE_SUFFIXES)


def scene_entries(paths: Iterable[PathLike] | PathLike) -> Iterator[SceneEntry]:
    """The scenes of files, folders, annotation files and BOP folders, in order. Faults wait until one is loaded."""
    for path in path_list(paths):
        if os.path.isdir(path):
            yield from _guarded(path, _folder_entries(path))
        elif is_camera_file(path):
            yield from _guarded(path, bop_entries(path))
        elif path.lower().endswith((".json", ".json.gz")):
            yield from _guarded(path, _annotation_entries(path))
        else:
            yield SceneEntry(path)


def as_scene(
    value: SceneLike, camera: CameraLike = None, reading: Reading = AUTOMATIC, masks: MasksLike | None = None
) -> Scene:
    """One scene from a path, a picture, a stack of masks, points (n, 2) or {name: (x, y)}. Raises InputError.

    `masks` go with a photograph: a mask, a label image, a stack or list of masks, or the path of a mask or label image.
    """
    camera = as_camera(camera)
    if isinstance(value, str | os.PathLike):
        entry, *others = islice(scene_entries(value), 2)
        if others:
            raise InputError(f"{value}: holds several scenes, where one is wanted")
        return entry.load(camera, reading, masks)
    if isinstance(value, SceneEntry):
        return value.load(camera, reading, masks)
    entry = SceneEntry(value.name, value.image_id, value.scene_id) if isinstance(value, Scene) else SceneEntry("")
    with Blame(entry.name):
        if masks is None:
            scene = _value_scene(value, reading)
            if (reading.masks is not None or entry.takes_yolo(reading)) and not scene.masked:
                raise InputError("a folder of masks or labels serves pictures given by their paths; pass the masks")
        else:
            pictured = _value_scene(value, reading if reading.kind == "photograph" else AUTOMATIC)
            if pictured.points is not None:
                raise InputError("masks belong to a picture, not to a list of points")
            scene = with_masks(pictured, masks_scene(masks, pictured.size, reading))
            scene = attrs.evolve(scene, initial=pictured.initial, targets=pictured.targets)
        return completed(scene, entry, camera, reading)


def is_one_scene(value: Any) -> bool:
    """Whether a value is a scene, or a path, rather than a collection of scenes."""
    if isinstance(value, np.ndarray):
        if value.ndim != 3:
            return value.ndim == 2
        return value.shape[2] in (1, 3, 4) or value.shape[1:] == (1, 2) or has_planes_last(value)
    return isinstance(value, str | os.PathLike | Scene | SceneEntry | Image.Image | Mapping)


def _value_scene(value: Any, reading: Reading) -> Scene:
    if isinstance(value, Scene):
        return _normalised(value)
    if value is None:
        raise InputError("the scene is None, as cv2.imread gives for a file that it cannot read")
    if isinstance(value, list | tuple) and value and isinstance(value[0], str | os.PathLike):
        raise InputError("a list of paths is several scenes, where one is wanted; recog.find_all takes many")
    if isinstance(value, Image.Image):
        return picture_scene(from_pillow(value), reading)
    if isinstance(value, Mapping):
        points = finite_points(list(value.values()), 2)
        return Scene(points=points, point_names=names_for(value, len(points), "points"))
    if contours := contours_in(value):
        return _normalised(contour_scene(contours))
    return _array_scene(numeric(value, "a scene"), reading)


def _guarded(path: str, entries: Iterator[SceneEntry]) -> Iterator[SceneEntry]:
    try:
        with Blame():
            if (first := next(entries, None)) is None:
                nested = os.path.isdir(path) and any(entry.is_dir() for entry in Path(path).iterdir())
                raise InputError("holds no scenes" + "; the folders in it are searched only if you name them" * nested)
            yield first
            yield from entries
    except InputError as error:
        yield FaultyEntry(path, cause=str(error))


def _annotation_entries(path: str) -> Iterator[SceneEntry]:
    document = read_json(path)
    if isinstance(document, dict) and "shapes" in document:
        yield labelme_entry(path, document)
    else:
        yield from coco_entries(path, document)


def _folder_entries(folder: str) -> Iterator[SceneEntry]:
    if files := camera_files(folder):
        for file in files:
            yield from _guarded(file, bop_entries(file))
    else:
        for name in listed(folder, _SUFFIXES):
            path = os.path.join(folder, name)
            if not (name.lower().endswith(_TABLE_ENDINGS) and lists_files(path, _SUFFIXES, [("x", "y")])):
                yield SceneEntry(path)


def _array_scene(array: Array, reading: Reading) -> Scene:
    listed_points = array.ndim == 2 or (array.ndim == 3 and 1 in array.shape[:2])
    if array.shape == (0,) or (listed_points and array.shape[-1] == 2 and array.dtype != bool):
        return Scene(points=finite_points(array, 2))
    if (planes := planes_of(array)) is not None and len(planes) != 1:
        return stacked(list(enumerate(planes)))
    scene = picture_scene(from_array(array if planes is None else planes[0]), reading)
    if scene.photograph is not None and array.ndim == 2 and min(array.shape) <= 3:
        raise InputError(f"the shape {array.shape} is too narrow for a photograph, and points have the shape (n, 2)")
    return scene


def _normalised(scene: Scene) -> Scene:
    """A scene that the caller made, with the types and tight crops that the search relies on."""
    changes: dict[str, Any] = {}
    check_regions(len(scene.regions))
    if scene.regions:
        numbered = (attrs.evolve(r, instance=k) if r.instance is None else r for k, r in enumerate(scene.regions))
        changes |= {"regions": tuple(tight for region in numbered for tight in _tightened(region)), "masked": True}
    if scene.points is not None:
        changes["points"] = points = finite_points(scene.points, 2)
        if scene.point_names is not None:
            changes["point_names"] = names_for(scene.point_names, len(points), "points")
    if scene.photograph is not None:
        picture = from_array(numeric(scene.photograph, "a photograph"))
        if scene.regions:
            check_sizes(picture.size, scene.size)
        changes |= {"photograph": as_photograph(picture.pixels), "size": picture.size}
    if scene.boxes:
        after = len(scene.regions)
        changes["boxes"] = tuple(
            attrs.evolve(box, instance=k) if box.instance is None else box for k, box in enumerate(scene.boxes, after)
        )
    if scene.initial is not None:
        changes["initial"] = checked_starts(scene.initial)
    if not all(isinstance(count, Integral) and int(count) > 0 for count in (scene.targets or {}).values()):
        raise InputError(f"targets give each model a whole number from 1 up, not {scene.targets}")
    return with_clipped_boxes(attrs.evolve(scene, **changes)) if changes else scene


def _is_tight(region: Region) -> bool:
    mask = region.mask
    if not (isinstance(mask, np.ndarray) and mask.dtype == bool and mask.ndim == 2 and mask.size and mask.flags.carray):
        return False
    return all(map(np.count_nonzero, (mask[0], mask[-1], mask[:, 0], mask[:, -1])))


def _tightened(region: Region) -> tuple[Region, ...]:
    if _is_tight(region):
        return (region,)
    mask = from_array(numeric(region.mask, "a region's mask")).pixels
    if mask.ndim != 2:
        raise InputError(f"a region's mask has the shape (height, width), not {mask.shape}")
    crops = cropped(mask != 0, int(region.x), int(region.y))
    return tuple(attrs.evolve(region, mask=crop.mask, x=crop.x, y=crop.y) for crop in crops)
