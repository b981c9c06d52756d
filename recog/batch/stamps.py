"""Hashes that tell whether a line of results still holds: one of the search, and one of each scene's own input."""

import os
from contextlib import suppress
from importlib.metadata import version

import attrs
import orjson
from xxhash import xxh3_64, xxh3_64_hexdigest

from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.io import Reading, SceneEntry, result_line
from recog.io.coco import detections_of
from recog.io.masks import mask_file
from recog.io.targets import read_targets
from recog.io.yolo import names_file
from recog.library.entries import learning_key
from recog.recognizer import Recognizer
from recog.results import Result

MARK_DIGITS = 8  # for each half of a mark, and for a stamp: a mix-up slips through once in four billion
_PER_SCENE = ("detections", "masks", "initial", "targets")  # fields of `Reading` whose content the stamps cover
_BLOCK = 1 << 16


def run_mark(recognizer: Recognizer, camera: Camera | None) -> str:
    """What each line carries as `run`: a hash of the library, and one of all else that changes every result."""
    reading, scorer = attrs.asdict(recognizer.reading), recognizer.scorer
    values = attrs.astuple(scorer, recurse=False) if attrs.has(type(scorer)) else ()  # type: ignore[arg-type]
    settings = (
        version("recog3d"),
        recognizer.options,
        reading | {name: reading[name] is not None for name in _PER_SCENE},
        camera,
        [learning_key(plugin) for plugin in recognizer.estimators],
        learning_key(scorer),
        [_file_hash(value) for value in values if isinstance(value, str)],  # such as a file of weights
    )
    return f"{recognizer.library.fingerprint[:MARK_DIGITS]}-{_short_hash(repr(settings).encode())}"


def input_stamp(entry: SceneEntry, reading: Reading) -> str:
    """What each line carries as `input`: a hash of the scene's files and of all that is said of that scene."""
    files, said = [entry.located(name) for name in entry.files()], [entry.facts()]
    with suppress(InputError):  # the scene reports that when it is read
        said.append(detections_of(entry, reading))
        if starts := entry.starts(reading):
            said.append(result_line(Result("", starts)))
        if reading.targets is not None:
            said.append(read_targets(entry.located(reading.targets)).get((entry.scene_id, entry.image_id)))
        if labels := entry.yolo_file(reading):
            files += filter(None, (labels, names_file(labels)))
        if reading.masks is not None:
            files.append(mask_file(entry.located(reading.masks), entry.located(entry.name)))
    return _short_hash(orjson.dumps([said, list(map(_file_hash, files))]))


def _file_hash(path: str) -> str | None:
    """None for what is no file that can be read. Reading a pipe would empty it."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb", buffering=0) as file:
            content = xxh3_64()
            while block := file.read(_BLOCK):
                content.update(block)
            return content.hexdigest()
    return None


def _short_hash(content: bytes) -> str:
    return xxh3_64_hexdigest(content)[:MARK_DIGITS]
