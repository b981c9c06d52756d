"""Whether categories, detections, masks, targets and starts meet the models and scenes that they are given for."""

import logging
import os
from collections.abc import Collection, Container, Iterable, Iterator
from typing import TypeVar

import attrs

from recog.errors import InputError
from recog.io.bop import BopEntry
from recog.io.coco import detections_of
from recog.io.entries import FaultyEntry, SceneEntry
from recog.io.files import composed, stem_of
from recog.io.object_ids import model_name, object_id
from recog.io.reading import Reading
from recog.io.starts import initial_poses
from recog.io.targets import read_targets
from recog.io.yolo import yolo_categories
from recog.scene import Scene

Item = TypeVar("Item")

_NAMES_SHOWN = 5
_log = logging.getLogger("recog")


def model_meant(name: str, models: Container[str]) -> str:
    """The model that a name stands for: itself, or for a number BOP's model of that number. Else the name."""
    number = object_id(name)
    spellings = (composed(name), *(() if number is None else (model_name(number), str(number))))
    return next((spelling for spelling in spellings if spelling in models), name)


def with_model_names(scene: Scene, models: Container[str]) -> Scene:
    """With each label, target and start spelt as the model that it stands for."""
    named = [region.label for region in scene.regions] + [box.label for box in scene.boxes]
    named += [scene.label, *(scene.targets or ()), *(start.model for start in scene.initial or ())]
    meant = {name: model_meant(name, models) for name in named if name is not None}
    if all(name == model for name, model in meant.items()):
        return scene
    return attrs.evolve(
        scene,
        regions=tuple(attrs.evolve(each, label=each.label and meant[each.label]) for each in scene.regions),
        boxes=tuple(attrs.evolve(each, label=each.label and meant[each.label]) for each in scene.boxes),
        label=scene.label and meant[scene.label],
        targets=scene.targets and {meant[name]: count for name, count in scene.targets.items()},
        initial=scene.initial and tuple(attrs.evolve(each, model=meant[each.model]) for each in scene.initial),
    )


def targeted(items: Iterable[Item], reading: Reading) -> Iterator[Item]:
    """The items, without the images that a targets list leaves out. Raises InputError at the end if that is all."""
    if reading.targets is None:
        yield from items
        return
    targets, passed_over, kept = read_targets(reading.targets), None, False
    for item in items:
        entry = _listed(item)
        if entry and (entry.scene_id, entry.image_id) not in targets and not entry.is_missing():
            passed_over = passed_over or entry
        else:
            kept = True
            yield item
    if passed_over and not kept:
        raise InputError(f"{reading.targets}: no target is for any of the images, {_first(passed_over)}")


def covered(items: Iterable[Item], reading: Reading, models: Container[str]) -> Iterator[Item]:
    """The `targeted` items. Raises InputError where masks would serve two images, or at the end if all of some input
    was passed over.
    """
    _check_models(reading, models)
    categories: set[str] = set()
    served: dict[object, str] = {}
    example, started, true_masks = None, False, False
    for item in targeted(items, reading):
        if entry := _listed(item):
            example = example or entry
            started = started or entry.starts(reading) is not None
            true_masks = true_masks or (isinstance(entry, BopEntry) and entry.takes_its_masks(reading))
            if (key := _masks_key(entry, reading)) is not None:
                place = os.path.splitext(os.path.abspath(entry.located(entry.name)))[0]
                if (other := served.setdefault(key, place)) != place:
                    raise InputError(_ambiguity(reading, key, other, place))
            if reading.categories:
                labels = entry.yolo_file(reading)
                categories.update(yolo_categories(labels) if labels else entry.categories_used(reading))
        yield item
    if reading.detections is not None and example and not served:
        raise InputError(f"{reading.detections}: no detection is for any of the images, {_first(example)}")
    if reading.initial is not None and example and not started:
        raise InputError(f"{reading.initial}: no line is for any of the scenes, {_first(example)}")
    if reading.targets is not None and true_masks:
        _log.warning("mask_visib holds the true masks, which BOP's task does not give; --kind photograph leaves them")
    if reading.label is None:
        _check_names(categories, models, "category", "masks and boxes are passed over where their category")


def _check_models(reading: Reading, models: Container[str]) -> None:
    if reading.initial is not None and (unknown := _unknown(initial_poses(reading.initial).models, models)):
        raise InputError(f"{reading.initial}: the library has no model named {_listing(unknown)}")
    if reading.targets is not None:
        named = {name for counts in read_targets(reading.targets).values() for name in counts or ()}
        _check_names(named, models, "target", "a target is passed over where it")


def _check_names(names: Collection[str], models: Container[str], kind: str, warning: str) -> None:
    if unknown := _unknown(names, models):
        if len(unknown) == len(names):
            raise InputError(f"no {kind} names a model of the library: {_listing(unknown)}")
        _log.warning(f"{warning} names no model: {_listing(unknown)}")


def _unknown(names: Iterable[str], models: Container[str]) -> list[str]:
    return sorted(name for name in names if model_meant(name, models) not in models)


def _listing(names: list[str]) -> str:
    return ", ".join(map(repr, names[:_NAMES_SHOWN])) + ", ..." * (len(names) > _NAMES_SHOWN)


def _listed(item: object) -> SceneEntry | None:
    """The item, if it is a scene that has been named but not read."""
    return item if isinstance(item, SceneEntry) and not isinstance(item, FaultyEntry) else None


def _first(entry: SceneEntry) -> str:
    if entry.image_id is None:
        return f"the first of which is {entry.name}, without a scene_id or an image_id"
    scene = f"scene_id {entry.scene_id} and " * (entry.scene_id is not None)
    return f"the first of which has {scene}image_id {entry.image_id}"


def _masks_key(entry: SceneEntry, reading: Reading) -> object:
    """What picks an entry's masks from those that the user gave; None if nothing does."""
    if reading.masks is not None or entry.yolo_file(reading):
        return stem_of(entry.name)
    found = detections_of(entry, reading)
    return (found[0].get("scene_id") is not None and entry.scene_id, entry.image_id) if found else None


def _ambiguity(reading: Reading, key: object, first: str, second: str) -> str:
    if not isinstance(key, tuple):
        given = f"{reading.masks}: one mask" if reading.masks else f"{reading.detections}: one file"
        return f"{given} would serve both {first} and {second}; search their folders in turn"
    advice = "give each detection its scene_id" if key[0] is False else "name one camera's scene_camera file"
    return f"{reading.detections}: the same detections would serve both {first} and {second}; {advice}"
