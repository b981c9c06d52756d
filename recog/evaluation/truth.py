"""What is really in each scene, from a truth file or a BOP folder."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import attrs
import numpy as np
from PIL import Image

from recog.errors import InputError
from recog.evaluation.symmetry import Symmetry
from recog.geometry.camera import Camera
from recog.geometry.pose import Pose
from recog.io import read_camera, read_results
from recog.io.bop import MODELS_INFO, BopEntry, bop_entries, camera_files, sensor_suffix
from recog.io.files import Blame, PathLike, read_json
from recog.io.object_ids import model_name
from recog.io.targets import read_targets
from recog.results import Detection, Result

ResultsLike: TypeAlias = PathLike | Iterable[Result]

BOP_WIDTH = 640  # BOP states its pixel thresholds for pictures this wide
LEAST_VISIBLE = 0.1  # as in BOP, an object that shows less need not be found, and may be


@attrs.frozen(eq=False)
class Truth:
    """The true `scenes`, each one's camera, the pictures' width, and the file or folder that they came from."""

    scenes: tuple[Result, ...]
    cameras: tuple[Camera | None, ...]
    width: int = BOP_WIDTH
    path: Path | None = None

    @property
    def is_bop(self) -> bool:
        return self.path is not None and self.path.is_dir()

    @property
    def models_info(self) -> Path | None:
        """The `models_info.json` of the BOP data set that holds this truth."""
        roots = self.path.resolve().parents[:2] if self.path and self.is_bop else ()
        places = (root / models / MODELS_INFO for root in roots for models in ("models_eval", "models"))
        return next((place for place in places if place.is_file()), None)


def read_truth(truth: ResultsLike | Truth, camera: Camera | None = None) -> Truth:
    """Without `camera`, a truth file takes the `camera.json` beside it, as `recog synth` writes one."""
    if isinstance(truth, Truth):
        return truth
    path = Path(truth) if isinstance(truth, str | os.PathLike) else None
    if path and path.is_dir():
        if not (path / "truth.jsonl").is_file():
            return _read_bop(path)
        truth = path = path / "truth.jsonl"
    if path and camera is None and path.with_name("camera.json").is_file():
        camera = read_camera(path.with_name("camera.json"))
    scenes = tuple(each_result(truth))
    if not scenes:
        raise InputError(f"{path or 'the truth'}: holds no scenes")
    width = camera.size[0] if camera and camera.size else _width(locate(scenes[0].scene, path))
    return Truth(scenes, (camera,) * len(scenes), width, path)


def only_targets(truth: Truth, path: PathLike) -> tuple[Truth, int]:
    """The truth of the images in BOP's targets list, and the number of listed images that it lacks.

    As in the toolkit, the `inst_count` most visible objects of each target count, and no others.
    """
    targets = read_targets(os.fspath(path))
    rows = [row for row, scene in enumerate(truth.scenes) if (scene.scene_id, scene.image_id) in targets]
    if not rows:
        raise InputError(f"{path}: no target is for a scene of the truth")
    scenes = [truth.scenes[row] for row in rows]
    counted = tuple(_with_targets(scene, targets[scene.scene_id, scene.image_id]) for scene in scenes)
    lacking = len(targets.keys() - {(scene.scene_id, scene.image_id) for scene in scenes})
    return attrs.evolve(truth, scenes=counted, cameras=tuple(truth.cameras[row] for row in rows)), lacking


def _with_targets(scene: Result, counts: Mapping[str, int] | None) -> Result:
    if counts is None:
        return scene
    left, shown = Counter(counts), {}
    for true in sorted(scene.detections, key=lambda each: -1 if each.visible is None else -each.visible):
        left[true.model] -= 1
        counted = None if true.visible is None else max(true.visible, LEAST_VISIBLE)
        shown[true] = counted if left[true.model] >= 0 else 0.0
    return attrs.evolve(scene, detections=tuple(attrs.evolve(true, visible=shown[true]) for true in scene.detections))


def each_result(results: ResultsLike) -> Iterable[Result]:
    """Of a file's explanations, only the closest miss is kept: they would be most of a large run's memory."""
    if not isinstance(results, str | os.PathLike):
        return results
    return (
        attrs.evolve(result, rejected=result.rejected[:1], steps=()) if result.steps else result
        for result in read_results(results)
    )


def locate(scene: str, named_in: Path | None) -> Path:
    """The file of a scene, whose name may count from the file that names it, from here, or from a folder above that."""
    home = named_in.resolve().parents if named_in else ()
    places = (folder / scene for folder in (*home[:1], Path(), *home[1:]))
    return next((place for place in places if os.path.isfile(place)), Path(scene))


def read_models_info(path: PathLike) -> dict[str, tuple[Symmetry, float | None]]:
    """Each model's symmetry and diameter. Keys are BOP's object ids, or names."""
    facts = {}
    with Blame(path, "BOP model facts"):
        for key, entry in read_json(path).items():
            facts[key] = Symmetry.from_bop(entry), float(entry["diameter"]) if "diameter" in entry else None
            if key.isdecimal():
                facts[model_name(key)] = facts[key]
    return facts


def _width(picture: Path) -> int:
    with suppress(OSError, ValueError, Image.DecompressionBombError), Image.open(picture) as image:
        return image.width
    return BOP_WIDTH


def _read_bop(path: Path) -> Truth:
    with Blame(path):
        images = [image for file in camera_files(str(path)) for image in _bop_images(file)]
        if not images:
            raise InputError("holds no truth.jsonl, and is no BOP scene or split folder")
    scenes, entries = zip(*images, strict=True)
    width = _width(Path(entries[0].masks[0] if entries[0].masks else entries[0].name))
    return Truth(scenes, tuple(entry.camera for entry in entries), width, path)


def _bop_images(camera_file: str) -> Iterator[tuple[Result, BopEntry]]:
    folder, sensor = Path(camera_file).parent, sensor_suffix(camera_file)
    seen: dict[tuple[int, int], dict[str, Any]] = {}
    if (info := folder / f"scene_gt_info{sensor}.json").is_file():
        with Blame(info.name, "BOP truth"):
            seen = {
                (int(image), place): {"box": tuple(map(float, each["bbox_obj"])), "visible": float(each["visib_fract"])}
                for image, objects in read_json(info).items()
                for place, each in enumerate(objects)
            }
    with Blame(f"scene_gt{sensor}.json", "BOP truth"):
        there = {
            int(image): tuple(
                Detection(model_name(each["obj_id"]), 1.0, pose=_bop_pose(each), **seen.get((int(image), place), {}))
                for place, each in enumerate(objects)
            )
            for image, objects in read_json(folder / f"scene_gt{sensor}.json").items()
        }
    with Blame(Path(camera_file).name):
        entries = list(bop_entries(camera_file))
    for entry in entries:
        if isinstance(entry, BopEntry) and entry.image_id in there:
            yield Result(entry.name, there[entry.image_id], image_id=entry.image_id, scene_id=entry.scene_id), entry


def _bop_pose(entry: Mapping[str, Any]) -> Pose:
    return Pose(np.array(entry["cam_R_m2c"], float).reshape(3, 3), np.array(entry["cam_t_m2c"], float).reshape(3))
