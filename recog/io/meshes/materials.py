"""Colours and textures of a file's parts, and joining the parts into one mesh."""

import io
import math
import os
from collections.abc import Sequence
from pathlib import Path

import attrs
import cv2
import numpy as np
from PIL import Image

from recog.arrays import Array
from recog.geometry.mesh import Mesh
from recog.io import limits
from recog.io.files import MALFORMED, beside, read_bytes

_UNPAINTED = (200, 200, 200)  # for a part without colour among parts that have one
_ATLAS_SIDE = 4096  # several textures together take at most its square in texels
_MARGIN = 2  # texels around each texture of an atlas


@attrs.frozen(eq=False)
class Part:
    """Faces of one material. `border` is the OpenCV mode that continues `texture` beyond 0 to 1."""

    vertices: Array
    faces: Array
    colours: Array | None = None  # bytes, (n, 3) or one for all
    texture: Array | None = None
    uv: Array | None = None
    border: int = cv2.BORDER_WRAP


def colour_bytes(values: Array, white: float | None = None) -> Array | None:
    """RGB bytes, or None for values that are no colours. Unless given, white is the least of 1, 255 and 65535."""
    if not values.size or not np.isfinite(values).all():
        return None
    white = white or (1 if values.max() < 2 else 255 if values.max() < 256 else 65535)
    return np.asarray(np.rint(np.clip(values * (255 / white), 0, 255)), np.uint8)


def companion(mesh_file: Path, written: str) -> str | None:
    """The file that a mesh names: as written, or else beside it, since exporters write their own machine's paths."""
    places = beside(mesh_file, written), beside(mesh_file, written.replace("\\", "/").rpartition("/")[2])
    return next(filter(os.path.isfile, places), None)


def read_texture(source: str | bytes | None) -> Array | None:
    """RGB bytes of a picture's path or content; None where it is missing or unreadable, which costs only the colour."""
    if source is None:
        return None
    try:
        with Image.open(io.BytesIO(read_bytes(source) if isinstance(source, str) else source)) as image:
            limits.PIXELS.check(image.width * image.height)
            return np.array(image.convert("RGB"))
    except (*MALFORMED, OSError, SyntaxError, Image.DecompressionBombError):
        return None


def part_of(
    vertices: Array, faces: Array, colours: Array | None = None, texture: Array | None = None, uv: Array | None = None
) -> Part:
    """Some of a file's faces, with `colours` (faces, 3) or with a texture and `uv` (faces, 3, 2) of their corners.

    A vertex is repeated for each colour or place in the texture that its faces give it.
    """
    if texture is None or uv is None or not np.isfinite(uv).all():
        texture = uv = None
    if uv is not None:
        corners = np.ascontiguousarray(uv, np.float32).view(np.int64).ravel()
    else:
        corners = np.zeros(faces.size, int) if colours is None else np.repeat(colours @ (1 << 16, 1 << 8, 1), 3)
    keys = faces.ravel().astype(np.int64) << 32 | np.unique(corners, return_inverse=True)[1]
    keys, first, renumbered = np.unique(keys, return_index=True, return_inverse=True)
    part = Part(vertices[keys >> 32], renumbered.reshape(-1, 3))
    if uv is not None:
        return attrs.evolve(part, texture=texture, uv=uv.reshape(-1, 2)[first])
    return part if colours is None else attrs.evolve(part, colours=colours[first // 3])


def joined(parts: Sequence[Part]) -> Mesh:
    """One unnamed mesh. If any part has a texture, all share an atlas, in which the others have their mean colours."""
    parts = [part for part in parts if len(part.faces)]
    if not parts:
        return Mesh("", np.empty((0, 3)), np.empty((0, 3), int))
    starts = np.cumsum([0, *(len(part.vertices) for part in parts[:-1])])
    faces = np.concatenate([part.faces + start for part, start in zip(parts, starts, strict=True)])
    mesh = Mesh("", np.concatenate([part.vertices for part in parts]), faces)
    if any(part.texture is not None for part in parts):
        texture, uv = _atlas(parts)
        return attrs.evolve(mesh, texture=texture, uv=uv)
    if all(part.colours is None for part in parts):
        return mesh
    return attrs.evolve(mesh, colours=np.concatenate([_vertex_colours(part) for part in parts]))


def _vertex_colours(part: Part) -> Array:
    return np.broadcast_to(
        np.asarray(_UNPAINTED if part.colours is None else part.colours, np.uint8), part.vertices.shape
    )


def _atlas(parts: Sequence[Part]) -> tuple[Array, Array]:
    """A texture with a tile for each material, one above the other, and every vertex's place in it."""
    materials: dict[object, tuple[Array, int, list[int]]] = {}
    for number, part in enumerate(parts):
        if part.texture is not None:
            materials.setdefault((id(part.texture), part.border), (part.texture, part.border, []))[2].append(number)
        else:
            swatch = np.rint(_vertex_colours(part).mean(axis=0)).astype(np.uint8).reshape(1, 1, 3)
            materials.setdefault(swatch.tobytes(), (swatch, cv2.BORDER_WRAP, []))[2].append(number)
    places = [np.zeros((len(part.vertices), 2)) if part.uv is None else part.uv for part in parts]
    (texture, border, _), *others = materials.values()
    if not others and (border == cv2.BORDER_WRAP or all(uv.min() >= 0 and uv.max() <= 1 for uv in places)):
        return texture, np.concatenate(places)
    side = _ATLAS_SIDE / math.sqrt(sum(texture.size > 3 for texture, _, _ in materials.values()) or 1)
    tiles, bottom = [], 0
    for texture, border, numbers in materials.values():
        tile, low, scale = _tile(texture, border, np.concatenate([places[number] for number in numbers]), side)
        for number in numbers:
            places[number] = places[number] * scale - low + (0, bottom)
        tiles.append(tile)
        bottom += len(tile)
    width = max(tile.shape[1] for tile in tiles)
    atlas = np.concatenate([np.pad(tile, ((0, 0), (0, width - tile.shape[1]), (0, 0)), "edge") for tile in tiles])
    return np.ascontiguousarray(atlas[::-1]), np.concatenate(places) / (width, bottom)


def _tile(texture: Array, border: int, uv: Array, side: float) -> tuple[Array, Array, Array]:
    """The texels that `uv` spans, bottom row first and at most about `side` across. In it, uv * scale - low is uv."""
    size = np.array(texture.shape[1::-1])
    scale = np.minimum(size, side / np.maximum(np.ptp(uv, axis=0), 1e-9))
    size = np.maximum(scale, 1).astype(int)
    scale = np.minimum(scale, size)
    low, high = np.floor(uv.min(axis=0) * scale) - _MARGIN, np.ceil(uv.max(axis=0) * scale) + _MARGIN
    shrunk = cv2.resize(texture[::-1], size.tolist(), interpolation=cv2.INTER_AREA)
    columns, rows = (
        [cv2.borderInterpolate(texel, length, border) for texel in range(int(first), int(last))]
        for first, last, length in zip(low, high, size.tolist(), strict=True)
    )
    return shrunk[rows][:, columns], low, scale
