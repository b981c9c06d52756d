"""PLY, as text or in either byte order."""

import os
import re
import struct
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.mesh import Mesh
from recog.io import limits
from recog.io.meshes.materials import colour_bytes, companion, joined, part_of, read_texture
from recog.io.meshes.polygons import triangulated
from recog.io.meshes.text import numbers

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*ply\s(.*?)[\r\n][ \t]*end_header[ \t]*(\r\n|\n|\r|\Z)", re.DOTALL)
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
# The codes that numpy and struct share.
_TYPES = {
    **dict(zip(("char", "uchar", "short", "ushort", "int", "uint", "float", "double"), "bBhHiIfd", strict=True)),
    **dict(zip(("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"), "bBhHiIqQ", strict=True)),
    **{"float32": "f", "float64": "d"},
}
_COLOUR_NAMES = (("red", "green", "blue"), ("diffuse_red", "diffuse_green", "diffuse_blue"), ("r", "g", "b"))
_UV_NAMES = (("texture_u", "texture_v"), ("s", "t"), ("u", "v"), ("texture_s", "texture_t"))


@attrs.frozen
class _Property:
    """A value of the type `item`; or, with a `length` type, a list of them."""

    name: str
    item: str
    length: str | None


@attrs.frozen
class _Element:
    name: str
    count: int
    properties: list[_Property]


def read_ply(data: bytes, path: Path) -> Mesh:
    header = _HEADER.match(data)
    if header is None:
        raise ValueError("it has no header from ply to end_header")
    encoding, elements = _declared(header[1].decode("latin-1"))
    limits.FACES.check(sum(element.count for element in elements if element.name == "face"))
    # Text becomes a row of doubles, and is then read like a binary file of them.
    body = numbers(data[header.end() :]).data.cast("B") if encoding == "ascii" else memoryview(data)[header.end() :]
    found: dict[str, dict[str, Any]] = {}
    for element in elements:
        if element.count and not found.keys() >= {"vertex", "face"}:
            try:
                found[element.name], used = _uniform_rows(body, element) or _ragged_rows(body, element)
            except struct.error:
                raise InputError(f"is cut short: its header announces {element.count:,} of {element.name}") from None
            body = body[used:]
    if "face" not in found:
        return joined([])
    vertices = np.stack([found["vertex"][axis] for axis in "xyz"], axis=1).astype(float)
    sizes, corners = found["face"].get("vertex_index") or found["face"]["vertex_indices"]
    faces, places = triangulated(vertices, sizes, corners)
    files = re.findall(rb"(?i)comment[ \t]+TextureFile[ \t]+([^\r\n]*\S)", header[1])
    textures = [read_texture(companion(path, os.fsdecode(file))) for file in files]
    if any(texture is not None for texture in textures) and (uv := _corner_uv(found, faces, places)) is not None:
        texture_of = np.repeat(found["face"].get("texnumber", np.zeros(len(sizes))), sizes)[places[:, 0]]
        numbered = dict(enumerate(textures))
        return joined(
            [
                part_of(vertices, faces[texture_of == k], None, numbered.get(k), uv[texture_of == k])
                for k in np.unique(texture_of)
            ]
        )
    white = 255 if re.search(rb"property\s+(uchar|uint8)\s+(\w*red|r)\s", header[1]) else None
    colours, face_colours = (_columns(found[element], _COLOUR_NAMES) for element in ("vertex", "face"))
    # Beside the faces' colours, exporters write one placeholder for all vertices.
    if face_colours is not None and (colours is None or (colours == colours[0]).all()):
        own = np.repeat(face_colours, sizes, axis=0)[places[:, 0]]
        return joined([part_of(vertices, faces, colour_bytes(own, white))])
    return Mesh("", vertices, faces, colours=None if colours is None else colour_bytes(colours, white))


def _columns(element: dict[str, Any], spellings: tuple[tuple[str, ...], ...]) -> Array | None:
    for names in spellings:
        if all(isinstance(element.get(name), np.ndarray) for name in names):
            return np.stack([element[name] for name in names], axis=1)
    return None


def _corner_uv(found: dict[str, dict[str, Any]], faces: Array, places: Array) -> Array | None:
    """Places in the texture (faces, 3, 2), from the faces' own lists or from their vertices."""
    if "texcoord" in found["face"] and len(listed := found["face"]["texcoord"][1]) == 2 * (places.max(initial=0) + 1):
        return np.asarray(listed.reshape(-1, 2)[places])
    uv = _columns(found["vertex"], _UV_NAMES)
    return None if uv is None else uv[faces]


def _declared(header: str) -> tuple[str, list[_Element]]:
    encoding, elements = "ascii", []

    def code(name: str) -> str:
        if name not in _TYPES or encoding not in _BYTE_ORDERS:
            raise ValueError(f"{name} in the format {encoding} is unknown")
        return _BYTE_ORDERS[encoding] + ("d" if encoding == "ascii" else _TYPES[name])

    for line in header.splitlines():
        match line.split():
            case ["format", name, *_]:
                encoding = name
            case ["element", name, count]:
                elements.append(_Element(name, int(count), []))
            case ["property", "list", length, item, name]:
                elements[-1].properties.append(_Property(name, code(item), code(length)))
            case ["property", item, name]:
                elements[-1].properties.append(_Property(name, code(item), None))
    return encoding, elements


def _uniform_rows(body: memoryview, element: _Element) -> tuple[dict[str, Any], int] | None:
    """Columns and the bytes they take, if every list is as long as in the first row. A list is (lengths, items)."""
    fields: list[Any] = []
    lengths = {}
    for field in element.properties:
        if field.length is None:
            fields.append((field.name, field.item))
        else:
            lengths[field.name] = int(struct.unpack_from(field.length, body, np.dtype(fields).itemsize)[0])
            fields += [(f"{field.name} length", field.length), (field.name, field.item, (lengths[field.name],))]
    layout = np.dtype(fields)
    if element.count * layout.itemsize > len(body):
        return None
    rows = np.frombuffer(body, layout, element.count)
    if any(np.any(rows[f"{name} length"] != length) for name, length in lengths.items()):
        return None
    columns: dict[str, Any] = {field.name: rows[field.name] for field in element.properties}
    columns |= {name: (np.full(element.count, length), rows[name].ravel()) for name, length in lengths.items()}
    return columns, rows.nbytes


def _ragged_rows(body: memoryview, element: _Element) -> tuple[dict[str, Any], int]:
    """As `_uniform_rows`, for lists of any lengths: where a row starts depends on all rows before it."""
    items: list[list[float]] = [[] for _ in element.properties]
    lengths: list[list[int]] = [[] for _ in element.properties]
    offset = 0
    for _ in range(element.count):
        for field, own_items, own_lengths in zip(element.properties, items, lengths, strict=True):
            length = 1
            if field.length is not None:
                length = int(struct.unpack_from(field.length, body, offset)[0])
                offset += struct.calcsize(field.length)
                own_lengths.append(length)
            layout = f"{field.item[0]}{length}{field.item[1]}"
            own_items += struct.unpack_from(layout, body, offset)
            offset += struct.calcsize(layout)
    columns = {
        field.name: (np.array(own_lengths), np.array(own_items)) if field.length else np.array(own_items)
        for field, own_items, own_lengths in zip(element.properties, items, lengths, strict=True)
    }
    return columns, offset
