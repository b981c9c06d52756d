"""OBJ, with the colours and textures of its MTL files."""

import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.mesh import Mesh
from recog.io import limits
from recog.io.files import MALFORMED, read_bytes
from recog.io.meshes.materials import colour_bytes, companion, joined, part_of, read_texture
from recog.io.meshes.polygons import triangulated
from recog.io.meshes.text import THREE_VALUES, lines_of, numbers, vertices_of

_MAP_OPTIONS = rb"(?:-\w+(?:[ \t]+(?:[-+.\d]+|on|off)(?=\s))+[ \t]+)*"


def read_obj(data: bytes, path: Path) -> Mesh:
    text = lines_of(data).replace(b"\\\n", b" ")
    limits.FACES.check(text.count(b"\nf "))
    vertices = vertices_of(re.findall(rb"\n[ \t]*v" + THREE_VALUES, text))
    polygons = re.findall(rb"\n[ \t]*f[ \t]([^\n#]*)", text)
    # Vertices are counted from 1, which leaves 0 to mark the end of each face.
    marked = numbers(re.sub(rb"/\S*", b"", b" 0 ".join([*polygons, b""])), int)
    sizes = np.diff(np.flatnonzero(marked == 0), prepend=-1) - 1
    if len(sizes) != len(polygons):
        raise ValueError("a face uses vertex 0, but vertices are counted from 1")
    corners = _from_zero(marked[marked != 0], b"v", text, sizes)
    faces, places = triangulated(vertices, sizes, corners)
    mesh = Mesh("", vertices, faces, colours=_vertex_colours(text, len(vertices)))
    materials = _materials(text, path)
    textured = any(texture is not None for _, texture in materials.values())
    if not textured and (mesh.colours is not None or not materials):
        return mesh
    names, material_of = _material_of_polygons(text)
    material_of = np.repeat(material_of, sizes)[places[:, 0]]
    uv = _corner_uv(text, polygons, sizes)[places] if textured else None
    parts = []
    for number, name in enumerate(names):
        colour, texture = materials.get(name, (None, None))
        own = material_of == number
        mapped = own & (texture is not None and uv is not None and np.isfinite(uv).all(axis=(1, 2)))
        if uv is not None and mapped.any():
            parts.append(part_of(vertices, faces[mapped], texture=texture, uv=uv[mapped]))
        if len(plain := faces[own & ~mapped]):
            parts.append(part_of(vertices, plain, None if colour is None else np.tile(colour, (len(plain), 1))))
    painted = joined(parts)
    return painted if painted.texture is not None or mesh.colours is None else mesh


def _from_zero(indices: Array, keyword: bytes, text: bytes, sizes: Array) -> Array:
    """Negative indices count back from the last line with the keyword before their face."""
    if np.any(indices < 0):
        counted = np.array(re.findall(rb"\n[ \t]*(%b|f)[ \t]" % keyword, text)) == keyword
        indices = np.where(indices < 0, indices + 1 + np.repeat(np.cumsum(counted)[~counted], sizes), indices)
    return indices - 1


def _vertex_colours(text: bytes, count: int) -> Array | None:
    """Three more numbers after every vertex's coordinates."""
    pattern = re.compile(rb"\n[ \t]*v(?:[ \t]+[^\s#]+){3}((?:[ \t]+[^\s#]+){3})")
    first = re.search(rb"\n[ \t]*v[ \t]", text)
    if first and pattern.match(text, first.start()):
        with suppress(ValueError):
            return colour_bytes(numbers(b" ".join(pattern.findall(text))).reshape(count, 3))
    return None


def _corner_uv(text: bytes, polygons: list[bytes], sizes: Array) -> Array:
    """Each corner's place in its texture, or NaN."""
    try:
        listed = numbers(b" ".join(re.findall(rb"\n[ \t]*vt[ \t]+(\S+[ \t]+\S+)", text))).reshape(-1, 2)
        written = re.findall(rb"[^\s/]+(?:/(-?\d*))?\S*", b" ".join(polygons))
        indices = _from_zero(np.array([int(index or 0) for index in written]), b"vt", text, sizes)
    except MALFORMED:
        return np.full((sizes.sum(), 2), np.nan)
    return np.asarray(np.r_[listed, [(np.nan, np.nan)]][np.clip(indices, -1, len(listed))])


def _material_of_polygons(text: bytes) -> tuple[list[bytes], Array]:
    """The materials' names, and each polygon's place among them."""
    before, *rest = re.split(rb"\n[ \t]*usemtl\b(.*)", text)
    names, used = np.unique([b"", *map(bytes.strip, rest[::2])], return_inverse=True)
    return names.tolist(), np.repeat(used, [len(re.findall(rb"\n[ \t]*f[ \t]", run)) for run in (before, *rest[1::2])])


def _materials(text: bytes, path: Path) -> dict[bytes, tuple[Array | None, Array | None]]:
    """Each material's colour and texture. One that names a texture has no colour: its Kd is a placeholder."""
    materials: dict[bytes, tuple[Array | None, Array | None]] = {}
    texture_at = cache(read_texture)
    for line in map(os.fsdecode, re.findall(rb"\n[ \t]*mtllib[ \t](.*)", text)):
        # One name with spaces, or several names.
        for file in filter(None, dict.fromkeys(companion(path, name) for name in (line.strip(), *line.split()))):
            with suppress(InputError, OSError):
                _, *blocks = re.split(rb"\n[ \t]*newmtl\b(.*)", lines_of(read_bytes(file)))
                for name, block in zip(blocks[::2], blocks[1::2], strict=True):
                    if mapped := re.search(rb"(?i)\n[ \t]*map_Kd[ \t]+" + _MAP_OPTIONS + rb"(.*\S)", block):
                        picture = companion(Path(file), os.fsdecode(mapped[1].strip(b'"')))
                        materials[name.strip()] = None, texture_at(picture)
                    elif diffuse := re.search(rb"(?i)\n[ \t]*Kd" + THREE_VALUES, block):
                        with suppress(ValueError):
                            materials[name.strip()] = colour_bytes(numbers(diffuse[1]).reshape(3)), None
    return materials
