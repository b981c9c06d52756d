"""STL and OFF."""

import re
from contextlib import suppress

import numpy as np

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.mesh import Mesh
from recog.io import limits
from recog.io.meshes.materials import colour_bytes, joined, part_of
from recog.io.meshes.polygons import triangulated
from recog.io.meshes.text import THREE_VALUES, lines_of, numbers, vertices_of

_STL_HEADER = 84  # bytes, the last four of which count the facets
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])


def read_stl(data: bytes) -> Mesh:
    count = int.from_bytes(data[_STL_HEADER - 4 : _STL_HEADER], "little")
    # Binary files may start with "solid" too, but only they have a zero byte in their count or first facet.
    if b"\0" in data[_STL_HEADER - 4 : _STL_HEADER + _STL_FACET.itemsize] or not re.search(rb"(?i)solid", data[:512]):
        held = max(len(data) - _STL_HEADER, 0) // _STL_FACET.itemsize
        if count > held or len(data) < _STL_HEADER:
            raise InputError(f"is cut short or no STL: its header announces {count:,} faces, and it holds {held:,}")
        limits.FACES.check(count := count or held)  # streaming writers leave the count at 0
        vertices = np.frombuffer(data, _STL_FACET, count, _STL_HEADER)["corners"].reshape(-1, 3)
    else:
        text = lines_of(data).lower()
        vertices = vertices_of(re.findall(rb"\n[ \t]*vertex" + THREE_VALUES, text))
        if len(vertices) % 3 or b"endsolid" not in text[text.rfind(b"endfacet") + 1 :]:
            raise InputError("is cut short or no STL: it does not end with whole facets and endsolid")
    return Mesh("", vertices, np.arange(len(vertices), dtype=np.int32).reshape(-1, 3))


def read_off(data: bytes) -> Mesh:
    text = re.sub(rb"#.*", b"", lines_of(data))
    header = re.match(rb"\s*((?:ST)?C?N?OFF)?\s*(\d+)\s+(\d+).*", text)
    if header is None:
        raise ValueError("it does not start with OFF and the numbers of vertices and faces")
    vertex_count, face_count = int(header[2]), int(header[3])
    limits.FACES.check(face_count)
    lines = list(filter(bytes.strip, text[header.end() :].split(b"\n")))
    if len(lines) < vertex_count + face_count:
        raise InputError(f"is cut short: its header announces {vertex_count:,} vertices and {face_count:,} faces")
    vertices = vertices_of([b" ".join(line.split()[:3]) for line in lines[:vertex_count]])
    # A face is its size, its corners and perhaps a colour. NaN marks where each starts.
    marked = numbers(b" nan ".join([b"", *lines[vertex_count : vertex_count + face_count]]))
    starts = np.flatnonzero(np.isnan(marked)) + 2
    sizes = marked[starts - 1].astype(int)
    if np.any(sizes > np.diff(starts, append=len(marked) + 2) - 2):
        raise ValueError("a face has fewer corners than it announces")
    corners = marked[np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())]
    faces, places = triangulated(vertices, sizes, corners)
    tinted = np.diff(starts, append=len(marked) + 2) - 2 - sizes >= 3  # one number would index a colour map
    if (colours := colour_bytes(marked[(starts + sizes)[tinted, None] + np.arange(3)])) is not None:
        polygon = np.repeat(np.arange(face_count), sizes)[places[:, 0]]
        own, colours = tinted[polygon], colours[np.cumsum(tinted)[polygon] - 1]
        return joined([part_of(vertices, faces[own], colours[own]), part_of(vertices, faces[~own])])
    keyword = header[1] or b""
    colours = _vertex_colours(lines[:vertex_count], 6 if b"N" in keyword else 3) if b"C" in keyword else None
    return Mesh("", vertices, faces, colours=colours)


def _vertex_colours(lines: list[bytes], first: int) -> Array | None:
    with suppress(ValueError):
        return colour_bytes(vertices_of([b" ".join(line.split()[first : first + 3]) for line in lines]))
    return None
