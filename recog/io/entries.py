"""Scenes that have been named but not read: small records that can be sent to a worker."""

import os
from typing import Any, Self

import attrs
import numpy as np

from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.io.cameras import check_centre, check_size
from recog.io.contents import labelled, picture_scene, roughened, table_scene
from recog.io.files import Blame, suffix_of
from recog.io.images import open_picture
from recog.io.masks import MasksLike, mask_file, masks_scene, photograph_scene, with_masks
from recog.io.reading import AUTOMATIC, Reading
from recog.io.starts import initial_poses
from recog.io.tables import TABLE_SUFFIXES
from recog.io.targets import read_targets
from recog.io.yolo import is_yolo, label_file, yolo_scene
from recog.results import Detection
from recog.scene import Scene

_POINT_LISTS = TABLE_SUFFIXES | {".txt"}
_FARTHEST = 1e12  # beyond lie the largest floats, with which some trackers mark a lost point


@attrs.frozen
class SceneEntry:
    """A picture or a table of points, by its path."""

    name: str
    image_id: int | None = None
    scene_id: int | None = None
    folder: str = attrs.field(default="", kw_only=True)  # where relative paths start

    def absolute(self) -> Self:
        """The same scene under the same name, for a process with another working folder."""
        return attrs.evolve(self, folder=os.path.abspath(self.folder))

    def located(self, path: str) -> str:
        return os.path.join(self.folder, path) if self.folder else path

    def load(self, camera: Camera | None = None, reading: Reading = AUTOMATIC, masks: MasksLike | None = None) -> Scene:
        """Read the scene. `camera` and `masks` replace any that come with it. Raises InputError, naming the file."""
        with Blame(self.name):
            if masks is None and self.takes_yolo(reading):
                pictured = self.picture(reading)
                labels = yolo_scene(self.yolo_file(reading), pictured.size, reading)
                return completed(with_masks(pictured, labels), self, camera, reading)
            if masks is None and reading.masks is None:
                return completed(self.contents(reading), self, camera, reading)
            pictured = self.picture(reading)
            if masks is None and reading.masks is not None:
                masks = self.located(reading.masks)
            if isinstance(masks, str | os.PathLike) and os.path.isdir(masks):
                masks = mask_file(os.fspath(masks), self.located(self.name))
            return completed(with_masks(pictured, masks_scene(masks, pictured.size, reading)), self, camera, reading)

    def is_missing(self) -> bool:
        """Whether its one file is not there, as for a mistyped path. A data set's scenes can do without pictures."""
        return type(self) is SceneEntry and not os.path.lexists(self.located(self.name))

    def takes_yolo(self, reading: Reading) -> bool:
        return reading.detections is not None and is_yolo(self.located(reading.detections))

    def yolo_file(self, reading: Reading) -> str | None:
        """Its file among the YOLO labels of `reading`, if those are given and it has one."""
        if reading.detections is None or not self.takes_yolo(reading):
            return None
        return label_file(self.located(reading.detections), self.name)

    def starts(self, reading: Reading) -> tuple[Detection, ...] | None:
        """Its poses in the initial file of `reading`, if that is given and mentions it."""
        if reading.initial is None:
            return None
        poses = initial_poses(self.located(reading.initial))
        return poses.of(self.located(self.name), self.name, self.scene_id, self.image_id)

    def files(self) -> tuple[str, ...]:
        """The files that it is read from."""
        return (self.name,)

    def facts(self) -> object:
        """What else it is read from, in types that JSON can hold."""
        return None

    def categories_used(self, reading: Reading) -> tuple[str, ...]:
        """The categories of the masks that come with the scene."""
        return ()

    def picture(self, reading: Reading) -> Scene:
        """The scene without any masks that come with it."""
        if suffix_of(self.name) in _POINT_LISTS:
            raise InputError("masks belong to a picture, not to a list of points")
        return photograph_scene(open_picture(self.located(self.name)), reading)

    def contents(self, reading: Reading) -> Scene:
        if reading.detections is not None:
            raise InputError("a detection file applies to BOP folders and COCO files, whose images have ids")
        if suffix_of(self.name) in _POINT_LISTS:
            return table_scene(self.located(self.name))
        return picture_scene(open_picture(self.located(self.name)), reading)


@attrs.frozen
class FaultyEntry(SceneEntry):
    """A folder or file whose scenes could not be listed. It fails in its turn, and the batch goes on."""

    cause: str = ""

    def contents(self, reading: Reading) -> Scene:
        raise InputError(self.cause)

    picture = contents


def completed(scene: Scene, entry: SceneEntry, camera: Camera | None, reading: Reading) -> Scene:
    """The scene under the entry's name, with what the user says of it."""
    if camera and camera != scene.camera:  # a data set's own cameras may be those of crops
        check_centre(camera, scene.size)
    camera = camera or scene.camera
    check_size(camera, scene.size)
    if scene.points is not None and (far := np.abs(scene.points) > _FARTHEST).any():
        raise InputError(f"the coordinate {scene.points[far][0]:g} is no place in a picture; leave missing points out")
    if reading.rough_masks:
        scene = roughened(scene)
    if reading.label is not None:
        scene = labelled(scene, reading.label)
    told: dict[str, Any] = {} if reading.exif else {"exif_camera": None}
    if reading.initial is not None and scene.initial is None:
        told["initial"] = entry.starts(reading) or ()
    if reading.targets is not None and scene.targets is None:
        told["targets"] = read_targets(entry.located(reading.targets)).get((entry.scene_id, entry.image_id), {})
    return attrs.evolve(scene, name=entry.name, image_id=entry.image_id, scene_id=entry.scene_id, camera=camera, **told)
