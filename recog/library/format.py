"""The bytes of a library: a header, checksummed arrays and a JSON manifest. docs/libraries.md is the specification."""

import json
import math
import mmap
import struct
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from xxhash import xxh3_64_hexdigest

from recog.arrays import Array
from recog.errors import LibraryError
from recog.library.migrations import migrated

MAGIC = b"\x89RECOG\r\n"
VERSION = 2
_HEADER = struct.Struct("<8sQQQ16s")  # magic, version, and the manifest's offset, length and checksum
_ALIGNMENT = 64  # a cache line, and the widest vector

Piece: TypeAlias = Sequence[Any]  # offset, element type, shape, checksum
Table: TypeAlias = Mapping[str, Sequence[Piece | None]]  # for each array name, a piece for each model


def _bytes_of(array: Array) -> Array:
    return array.reshape(-1).view(np.uint8)


class Reader:
    """A library's bytes, with the header and manifest checked. `label` names it in messages."""

    def __init__(self, content: mmap.mmap | bytes, label: str) -> None:
        self.label = label
        self.content = np.frombuffer(memoryview(content).toreadonly(), np.uint8)
        if content[: len(MAGIC)] != MAGIC:
            raise LibraryError(f"{label}: not a recog library")
        if len(content) < _HEADER.size:
            raise self._damaged("it is cut short")
        _, version, offset, length, checksum = _HEADER.unpack_from(content)
        if not 1 <= version <= VERSION:
            raise LibraryError(
                f"{label}: library format {version}, but this release of recog reads up to {VERSION}; upgrade recog"
            )
        if offset + length > len(content):
            raise self._damaged("it is cut short")
        text = content[offset : offset + length]
        self.fingerprint = xxh3_64_hexdigest(text)
        if self.fingerprint.encode() != checksum:
            raise self._damaged("its manifest fails its checksum")
        self.version: int = version
        self.manifest = migrated(json.loads(text), version)

    def view(self, offset: int, dtype: str, shape: Sequence[int]) -> Array:
        """A read-only array over the bytes, unchecked."""
        return np.frombuffer(self.content, dtype, math.prod(shape), offset).reshape(shape)

    def read(self, piece: Piece, what: str) -> Array:
        """A read-only array that has passed its checksum."""
        offset, dtype, shape, checksum = piece
        array = self.view(offset, dtype, shape)
        if xxh3_64_hexdigest(_bytes_of(array).data) != checksum:
            raise self._damaged(f"{what} fails its checksum")
        return array

    def _damaged(self, cause: str) -> LibraryError:
        return LibraryError(f"{self.label}: the library is damaged: {cause}; restore it or build it again")


class Writer:
    """Gives arrays their places, then joins them and a manifest in memory."""

    def __init__(self) -> None:
        self._placed: list[tuple[int, Array]] = []
        self._end = _HEADER.size

    def place(self, array: Array, alignment: int = _ALIGNMENT) -> Piece:
        offset = self._end + -self._end % alignment
        content = _bytes_of(array)
        self._placed.append((offset, content))
        self._end = offset + len(content)
        return [offset, array.dtype.str, array.shape, xxh3_64_hexdigest(content.data)]

    def table(self, models: Sequence[Mapping[str, Array]]) -> Table:
        """Arrays of one name follow each other with no gap, so that they can also be read as one."""
        table = {}
        for name in sorted({name for arrays in models for name in arrays}):
            self._end += -self._end % _ALIGNMENT
            table[name] = [self.place(each[name], each[name].itemsize) if name in each else None for each in models]
        return table

    def finish(self, manifest: Mapping[str, Any]) -> Reader:
        text = json.dumps(manifest, separators=(",", ":")).encode()
        content = mmap.mmap(-1, self._end + len(text))
        _HEADER.pack_into(content, 0, MAGIC, VERSION, self._end, len(text), xxh3_64_hexdigest(text).encode())
        for offset, piece in self._placed:
            content[offset : offset + len(piece)] = piece.data
        content[self._end :] = text
        return Reader(content, "the library in memory")
