"""Whether categories, detections and masks meet the models and scenes that they are given for."""

import logging
import os
from collections.abc import Container, Iterable, Iterator
from typing import TypeVar

import attrs

from recog.errors import InputError
from recog.io.bop import model_name, object_id
from recog.io.coco import detections_of
from recog.io.entries import FaultyEntry, SceneEntry
from recog.io.files import composed
from recog.io.reading import Reading
from recog.scene import Scene

Item = TypeVar("Item")

_NAMES_SHOWN = 5


def model_meant(name: str, models: Container[str]) -> str:
    """The model that a name stands for: itself, or for a number BOP's model of that number. Else the name."""
    number = object_id(name)
    spellings = (name, composed(name), *(() if number is None else (model_name(number), str(number))))
    return next((spelling for spelling in spellings if spelling in models), name)


def with_model_names(scene: Scene, models: Container[str]) -> Scene:
    """With each region's label spelt as the model that it stands for."""
    if all(region.label is None or region.label in models for region in scene.regions):
        return scene
    regions = (attrs.evolve(each, label=each.label and model_meant(each.label, models)) for each in scene.regions)
    return attrs.evolve(scene, regions=tuple(regions))


def covered(items: Iterable[Item], reading: Reading, models: Container[str]) -> Iterator[Item]:
    """The items. Raises InputError where masks would serve two images, or at the end if all were passed over."""
    categories: set[str] = set()
    served: dict[object, str] = {}
    example = None
    for item in items:
        if isinstance(item, SceneEntry) and not isinstance(item, FaultyEntry):
            example = example or (item if item.image_id is not None else None)
            if (key := _masks_key(item, reading)) is not None:
                place = os.path.splitext(os.path.abspath(item.located(item.name)))[0]
                if (other := served.setdefault(key, place)) != place:
                    raise InputError(_ambiguity(reading, key, other, place))
            if reading.categories:
                categories.update(item.categories_used(reading))
        yield item
    if reading.detections is not None and example and not served:
        ids = f"scene_id {example.scene_id} and " * (example.scene_id is not None) + f"image_id {example.image_id}"
        raise InputError(f"{reading.detections}: no detection is for any of the images, the first of which has {ids}")
    if reading.label is None and (unknown := sorted(c for c in categories if model_meant(c, models) not in models)):
        listing = ", ".join(map(repr, unknown[:_NAMES_SHOWN])) + ", ..." * (len(unknown) > _NAMES_SHOWN)
        if len(unknown) == len(categories):
            raise InputError(f"no category names a model of the library: {listing}")
        logging.getLogger("recog").warning(f"masks are passed over where their category names no model: {listing}")


def _masks_key(entry: SceneEntry, reading: Reading) -> object:
    """What picks an entry's masks from those that the user gave; None if nothing does."""
    if reading.masks is not None:
        return composed(os.path.splitext(os.path.basename(entry.name))[0])
    found = detections_of(entry, reading)
    return (found[0].get("scene_id") is not None and entry.scene_id, entry.image_id) if found else None


def _ambiguity(reading: Reading, key: object, first: str, second: str) -> str:
    if not isinstance(key, tuple):
        return f"{reading.masks}: one mask would serve both {first} and {second}; search their folders in turn"
    advice = "give each detection its scene_id" if key[0] is False else "name one camera's scene_camera file"
    return f"{reading.detections}: the same detections would serve both {first} and {second}; {advice}"
