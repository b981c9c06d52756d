"""BOP data sets: scene and split folders, and the facts beside their models. True poses are never read."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import attrs
import numpy as np

from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.geometry.mesh import Mesh
from recog.io.cameras import camera_from
from recog.io.coco import categories_of, detected_scene, detections_of
from recog.io.contents import roughened
from recog.io.entries import SceneEntry
from recog.io.files import Blame, listed, read_json, read_once
from recog.io.images import IMAGE_SUFFIXES
from recog.io.masks import annotated_picture, stacked, with_masks
from recog.io.object_ids import object_id
from recog.io.reading import Reading
from recog.scene import Scene

MODELS_INFO = "models_info.json"

_CAMERAS = re.compile(r"scene_camera(_\w+)?\.json")
_MASK = Reading(kind="mask", foreground="light")
_SIZE_TOLERANCE = 2  # a factor: variants of one model differ by a few per cent, units by 10 or more
_model_facts = read_once(read_json)


@attrs.frozen
class BopEntry(SceneEntry):
    """An image with its camera and mask files. Without `masks`, the picture itself is read."""

    camera: Camera | None = None
    masks: tuple[str, ...] | None = None

    def categories_used(self, reading: Reading) -> tuple[str, ...]:
        return categories_of(detections_of(self, reading), {})

    def takes_its_masks(self, reading: Reading) -> bool:
        return self.masks is not None and reading.kind != "photograph" and reading.detections is reading.masks is None

    def files(self) -> tuple[str, ...]:
        return self.name, *(self.masks or ())

    def facts(self) -> object:
        return repr(self.camera)

    def picture(self, reading: Reading) -> Scene:
        return attrs.evolve(annotated_picture(self.located(self.name), reading), camera=self.camera)

    def contents(self, reading: Reading) -> Scene:
        if reading.detections is not None:
            return detected_scene(self, reading, None, {})
        if not self.takes_its_masks(reading):
            return attrs.evolve(super().contents(reading), camera=self.camera)
        numbered = [(_instance(mask, place), self.located(mask)) for place, mask in enumerate(self.masks or ())]
        return with_masks(self.picture(reading), roughened(stacked(numbered, _MASK)))


def is_camera_file(path: str) -> bool:
    """Whether a path is named as a scene's cameras are: `scene_camera.json`, or `scene_camera_SENSOR.json`."""
    return bool(_CAMERAS.fullmatch(os.path.basename(path)))


def camera_files(folder: str) -> list[str]:
    """Those of a BOP scene, one for each sensor; or else those of the BOP scenes in the folder, as in a split."""
    if own := _own_camera_files(folder):
        return own
    with os.scandir(folder) as found:
        scenes = sorted(each.path for each in found if each.is_dir() and os.access(each, os.R_OK))
    return [file for scene in scenes for file in _own_camera_files(scene)]


def sensor_suffix(camera_file: str) -> str:
    """What ends the names of one sensor's files and folders, such as "_cam1"; "" where a scene has no others."""
    return os.path.basename(camera_file).removeprefix("scene_camera").removesuffix(".json")


def bop_entries(camera_file: str) -> Iterator[SceneEntry]:
    """One entry for each image that a scene's camera file lists."""
    folder, sensor = os.path.dirname(camera_file), sensor_suffix(camera_file)
    with Blame(form="BOP cameras"):
        cameras = {int(key): camera_from(value) for key, value in read_json(camera_file).items()}
    number = os.path.basename(os.path.abspath(folder))
    scene_id = int(number) if number.isdecimal() else None
    pictures = _numbered(folder, f"rgb{sensor}") or _numbered(folder, f"gray{sensor}")
    masks = _numbered(folder, f"mask_visib{sensor}")
    for image_id, camera in sorted(cameras.items()):
        name = pictures.get(image_id, [os.path.join(folder, f"rgb{sensor}", f"{image_id:06d}.png")])[0]
        yield BopEntry(name, image_id, scene_id, camera, tuple(masks.get(image_id, ())) if masks else None)


def check_unit(mesh: Mesh, path: Path) -> None:
    """Refuse a BOP model whose size contradicts models_info.json: its translations would not be BOP's millimetres."""
    info = path.with_name(MODELS_INFO)
    if (number := object_id(mesh.name)) is None or not info.is_file():
        return
    with Blame(MODELS_INFO, "BOP model facts"):
        stated = float(_model_facts(str(info)).get(str(number), {}).get("diameter", 0))
    extent = float(np.ptp(mesh.vertices, axis=0).max())
    if stated and not stated / _SIZE_TOLERANCE <= extent <= stated * _SIZE_TOLERANCE:
        raise InputError(f"the mesh is {extent:.4g} long, but {MODELS_INFO} gives a diameter of {stated:.4g} mm")


def _own_camera_files(folder: str) -> list[str]:
    if os.path.isfile(only := os.path.join(folder, "scene_camera.json")):
        return [only]
    return [os.path.join(folder, name) for name in sorted(filter(_CAMERAS.fullmatch, os.listdir(folder)))]


def _numbered(folder: str, part: str) -> dict[int, list[str]]:
    """The pictures of a scene's subfolder, by the image number that starts their names."""
    subfolder, found = os.path.join(folder, part), defaultdict(list)
    for name in listed(subfolder, IMAGE_SUFFIXES) if os.path.isdir(subfolder) else ():
        if number := re.match(r"\d+", name):
            found[int(number[0])].append(os.path.join(subfolder, name))
    return found


def _instance(mask: str, place: int) -> int:
    """The number that ends a mask's name, which is its place in the image's list of true poses."""
    suffix = re.search(r"_(\d+)\.\w+$", mask)
    return int(suffix[1]) if suffix else place
