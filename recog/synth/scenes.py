"""Seeded scenes with their truth, in memory and on disk."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice
from pathlib import Path

import attrs
import cv2
import numpy as np

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.geometry.mesh import Mesh
from recog.io import Reading, as_scene, result_line
from recog.io.cameras import camera_json
from recog.io.files import Blame, PathLike
from recog.library.inputs import ModelsLike, listed_models, source_of
from recog.pictures.regions import cropped
from recog.results import Result
from recog.scene import Scene
from recog.synth.conditions import Conditions
from recog.synth.objects import random_object
from recog.synth.strangers import stranger
from recog.synth.views import photographed, viewer

_CLEAN = Conditions()
_LEAST_DIGITS = 5


@attrs.frozen(eq=False)
class Sample:
    """A generated scene.

    Attributes:
        data: A boolean mask, points (n, 2) in no order, or a photograph.
        truth: Holds no detection where the object is a stranger. Its `scene` is the file's place in a written folder.
        mask: With a photograph of a mesh, the pixels (h, w) that show the object, even if it is a stranger.
    """

    data: Array
    truth: Result
    camera: Camera | None = None
    mask: Array | None = None

    @property
    def scene(self) -> Scene:
        """What `Recognizer.find` takes. It holds the `mask` too, if there is one."""
        if self.mask is not None:
            regions = tuple(attrs.evolve(region, instance=0) for region in cropped(self.mask, single=True))
            return as_scene(Scene(self.truth.scene, regions=regions, photograph=self.data, masked=True), self.camera)
        reading = Reading(kind="mask", foreground="light") if self.data.dtype == bool else Reading()
        return attrs.evolve(as_scene(self.data, self.camera, reading), name=self.truth.scene)


def synthesize(
    models: ModelsLike, count: int = 100, seed: int = 0, conditions: Conditions = _CLEAN
) -> Iterator[Sample]:
    """Scenes of each model in turn, made as they are asked for. A larger `count` leaves the first ones the same.

    Models are files, folders of them, or sources such as `Mesh`.
    """
    if count < 0 or seed < 0:
        raise InputError(f"count and seed must be 0 or more, not {min(count, seed)}")
    sources, viewer_of = list(map(source_of, listed_models(models))), cache(viewer)
    for source in sources:
        if conditions.photograph and not isinstance(source, Mesh):
            raise InputError(f"{source.name} is not a mesh, and photographs are made of meshes only")

    def sample(number: int) -> Sample:
        rng, source = np.random.default_rng([seed, number]), sources[number % len(sources)]
        known = rng.random() >= conditions.strangers
        if conditions.photograph and isinstance(source, Mesh):
            data, mask, truth = photographed(source if known else random_object("", rng), conditions, rng)
        else:
            data, truth = (viewer_of(source) if known else viewer(stranger(source, rng)))(conditions, rng)
            mask = None
        name = f"scenes/{number:0{max(_LEAST_DIGITS, len(str(count - 1)))}}.{'csv' if _is_points(data) else 'png'}"
        return Sample(data, Result(name, (truth,) if known else ()), conditions.camera, mask)

    return map(sample, range(count))


def write_samples(samples: Iterable[Sample], folder: PathLike) -> None:
    """Writes scenes/ and truth.jsonl, and masks/ and camera.json if the samples have those. Replaces none of them."""
    home, camera, rest = Path(folder), None, iter(samples)
    first = list(islice(rest, 1))
    has_masks = any(sample.mask is not None for sample in first)
    for name in "scenes", "truth.jsonl", "camera.json", *["masks"] * has_masks:
        if os.path.lexists(home / name):
            raise InputError(f"{home / name}: is there already, and will not be replaced; choose another folder")
    with Blame(home):
        (home / "scenes").mkdir(parents=True)
    with (home / "truth.jsonl").open("x", encoding="utf-8") as truth:
        for sample in chain(first, rest):
            if sample.mask is not None:
                (home / "masks").mkdir(exist_ok=True)
                (home / "masks" / f"{Path(sample.truth.scene).stem}.png").write_bytes(_encoded(sample.mask))
            (home / sample.truth.scene).write_bytes(_encoded(sample.data))
            print(result_line(sample.truth), file=truth)
            camera = sample.camera
    if camera:
        (home / "camera.json").write_bytes(camera_json(camera))


def _is_points(data: Array) -> bool:
    return data.dtype.kind == "f"


def _encoded(data: Array) -> bytes:
    if _is_points(data):
        return "".join(["x,y\n", *(f"{x:.4f},{y:.4f}\n" for x, y in data.tolist())]).encode()
    if data.dtype == bool:
        return cv2.imencode(".png", data.view(np.uint8) * np.uint8(255))[1].tobytes()
    return cv2.imencode(".png", data[..., ::-1] if data.ndim == 3 else data)[1].tobytes()
