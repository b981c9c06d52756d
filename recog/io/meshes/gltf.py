"""glTF 2.0: the default scene as a viewer first shows it, flattened into one mesh.

General loaders ignore normalised and sparse accessors, fans, morph weights and instancing, and so give another shape.
"""

import base64
import re
import struct
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import unquote

import attrs
import cv2
import numpy as np
import orjson

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.mesh import Mesh
from recog.io import limits
from recog.io.checks import check_corners
from recog.io.files import read_bytes
from recog.io.meshes.materials import Part, colour_bytes, companion, joined, read_texture

Record: TypeAlias = Mapping[str, Any]

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_MOST_NODES = 200_000
_BORDERS = {33071: cv2.BORDER_REPLICATE, 33648: cv2.BORDER_REFLECT}
# Extensions that are read here, or that leave the shape alone.
_HARMLESS = re.compile(r"material|texture|light|technique|_mesh_quantization|_mesh_gpu_instancing|_node_visibility")


def read_gltf(data: bytes, path: Path) -> Mesh:
    """A .gltf or .glb file's content. Its buffers and textures are looked for beside `path`."""
    chunks = list(_chunks(data)) if data.startswith(b"glTF") else [data]
    document = orjson.loads(chunks[0].decode("utf-8-sig", "replace").rstrip("\0"))
    for name in document.get("extensionsRequired", ()):
        if "compression" in name:
            raise InputError(f"is compressed with {name}; export it without compression")
        if not _HARMLESS.search(name):
            raise InputError(f"needs the extension {name}, which is not supported; export it without")
    if str(document.get("asset", {}).get("version", 2)).startswith("1"):
        raise InputError("is glTF 1; export it as glTF 2")
    return attrs.evolve(joined(list(_Asset(document, chunks[1:], path).parts())), up="y")


def _chunks(glb: bytes) -> Iterator[bytes]:
    if len(glb) < 20 or glb[4] != 2:
        raise ValueError("it has no header of version 2")
    start = 12
    while start + 8 <= len(glb):
        (length,) = struct.unpack_from("<I", glb, start)
        yield glb[start + 8 : start + 8 + length]
        start += 8 + length


class _Asset:
    def __init__(self, document: Record, binary: list[bytes], path: Path) -> None:
        self._document, self._binary, self._path = document, binary, path
        self._buffer, self._texture = cache(self._read_buffer), cache(self._read_texture)

    def parts(self) -> Iterator[Part]:
        """Every placed copy of every primitive that has a surface."""
        placed, face_count = list(self._placed_nodes()), 0
        for number, matrix in placed:
            node = self._document["nodes"][number]
            mesh = self._document["meshes"][node["mesh"]] if "mesh" in node else {}
            for primitive in mesh.get("primitives", ()):
                if primitive.get("mode", _TRIANGLES) < _TRIANGLES or "POSITION" not in primitive["attributes"]:
                    continue
                part = self._part(primitive, node.get("weights", mesh.get("weights", ())))
                if "skin" in node and "JOINTS_0" in primitive["attributes"]:
                    skin = self._document["skins"][node["skin"]]
                    part = self._skinned(part, primitive["attributes"], skin, dict(placed))
                    copies = np.eye(4)[None]  # only its joints place a skinned mesh
                else:
                    copies = matrix @ self._instances(node)
                limits.FACES.check(face_count := face_count + len(copies) * len(part.faces))
                for copy in copies:
                    yield attrs.evolve(part, vertices=part.vertices @ copy[:3, :3].T + copy[:3, 3])

    def _placed_nodes(self) -> Iterator[tuple[int, Array]]:
        """Each visible node's number and its matrix to the scene."""
        scenes = self._document.get("scenes") or [{}]
        pending = [(root, np.eye(4)) for root in scenes[self._document.get("scene", 0)].get("nodes", ())]
        for number, parent in pending:  # exporters do give one node several parents, so a repeat is no fault
            if len(pending) > _MOST_NODES:
                raise ValueError(f"its nodes form a loop, or are more than {_MOST_NODES:,}")
            node = self._document["nodes"][number]
            if _extension(node, "KHR_node_visibility").get("visible", True):
                matrix = parent @ np.reshape(node.get("matrix", np.eye(4)), (4, 4)).T @ _matrices(node)[0]
                pending += [(child, matrix) for child in node.get("children", ())]
                yield number, matrix

    def _instances(self, node: Record) -> Array:
        attributes = _extension(node, "EXT_mesh_gpu_instancing").get("attributes", {})
        return _matrices({name.lower(): self._accessor(number) for name, number in attributes.items()})

    def _part(self, primitive: Record, weights: list[float]) -> Part:
        vertices = self._accessor(primitive["attributes"]["POSITION"]).astype(float)
        for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
            if weight and "POSITION" in target:
                vertices += weight * self._accessor(target["POSITION"])
        listed = self._accessor(primitive["indices"]) if "indices" in primitive else np.arange(len(vertices))
        corners, mode = listed.ravel().astype(np.int64), primitive.get("mode", _TRIANGLES)
        check_corners(corners, len(vertices))
        if mode == _TRIANGLES:
            faces = corners.reshape(-1, 3)
        else:
            faces = np.c_[corners[:-2], corners[1:-1], corners[2:]]
            if mode == _FAN:
                faces[:, 0] = corners[:1]
            else:
                faces[1::2] = faces[1::2, ::-1]
        return self._painted(Part(vertices, faces), primitive)

    def _skinned(self, part: Part, attributes: Record, skin: Record, placed: Mapping[int, Array]) -> Part:
        joints = np.array([placed[joint] for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            joints = (
                joints @ self._accessor(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)[: len(joints)]
            )
        points, vertices = np.c_[part.vertices, np.ones(len(part.vertices))], np.zeros_like(part.vertices)
        for name in (name for name in attributes if name.startswith("JOINTS_")):
            weights = self._accessor(attributes[name.replace("JOINTS", "WEIGHTS")])
            for joint, weight in zip(self._accessor(attributes[name]).T, weights.T, strict=True):
                vertices += np.einsum("n,nij,nj->ni", weight, joints[joint, :3], points)
        return attrs.evolve(part, vertices=vertices)

    def _painted(self, part: Part, primitive: Record) -> Part:
        """With the base colour. Factors and vertex colours are linear, and textures sRGB."""
        attributes = primitive["attributes"]
        material = self._document["materials"][primitive["material"]] if "material" in primitive else {}
        shading = _extension(material, "KHR_materials_pbrSpecularGlossiness") or material.get(
            "pbrMetallicRoughness", {}
        )
        factor = shading.get("baseColorFactor", shading.get("diffuseFactor"))
        tint = np.array(factor or (1, 1, 1), float)[:3]
        if use := shading.get("baseColorTexture", shading.get("diffuseTexture")):
            moved = _extension(use, "KHR_texture_transform")
            places = attributes.get(f"TEXCOORD_{moved.get('texCoord', use.get('texCoord', 0))}")
            texture, border = self._texture(use["index"], tuple(tint))
            if texture is not None and places is not None:
                cos, sin = np.cos(moved.get("rotation", 0)), np.sin(moved.get("rotation", 0))
                uv = self._accessor(places) * moved.get("scale", 1.0) @ [(cos, -sin), (sin, cos)] + moved.get(
                    "offset", 0
                )
                if len(uv) == len(part.vertices) and np.isfinite(uv).all():
                    return attrs.evolve(part, texture=texture, uv=uv * (1, -1) + (0, 1), border=border)
            factor = None  # it only tints the texture that is missing
        if "COLOR_0" in attributes and len(colours := self._accessor(attributes["COLOR_0"])) == len(part.vertices):
            white = np.iinfo(colours.dtype).max if colours.dtype.kind == "u" else 1
            return attrs.evolve(part, colours=_srgb(colours[:, :3] / white * tint))
        return part if factor is None else attrs.evolve(part, colours=_srgb(tint))

    def _read_texture(self, number: int, tint: tuple[float, ...]) -> tuple[Array | None, int]:
        texture = self._document["textures"][number]
        sampler = self._document["samplers"][texture["sampler"]] if "sampler" in texture else {}
        source = texture.get("source", _extension(texture, "EXT_texture_webp").get("source"))
        image = {} if source is None else self._document["images"][source]
        pixels = read_texture(bytes(self._view(image)) if "bufferView" in image else self._linked(image.get("uri", "")))
        if pixels is not None and tint != (1, 1, 1) and (shade := _srgb(np.array(tint))) is not None:
            pixels = cv2.transform(pixels, np.diag(shade / 255))
        return pixels, _BORDERS.get(sampler.get("wrapS", 0), cv2.BORDER_WRAP)

    def _accessor(self, number: int) -> Array:
        """Rows (count, width); floats if they are normalised."""
        accessor = self._document["accessors"][number]
        kind, shape = np.dtype(_COMPONENTS[accessor["componentType"]]), (accessor["count"], _WIDTHS[accessor["type"]])
        limits.FACES.check(shape[0] // 3)
        values = self._rows(accessor, kind, shape) if "bufferView" in accessor else np.zeros(shape, kind)
        if sparse := accessor.get("sparse"):
            rows = self._rows(sparse["indices"], _COMPONENTS[sparse["indices"]["componentType"]], (sparse["count"], 1))
            values[rows.ravel()] = self._rows(sparse["values"], kind, (sparse["count"], shape[1]))
        if accessor.get("normalized") and kind.kind != "f":
            return np.asarray(np.maximum(values / np.iinfo(kind).max, -1))
        return values

    def _rows(self, place: Record, kind: Any, shape: tuple[int, int]) -> Array:
        size = np.dtype(kind).itemsize
        stride = self._document["bufferViews"][place["bufferView"]].get("byteStride") or shape[1] * size
        return np.ndarray(shape, kind, self._view(place), place.get("byteOffset", 0), (stride, size)).copy()

    def _view(self, place: Record) -> memoryview:
        view = self._document["bufferViews"][place["bufferView"]]
        content = memoryview(self._buffer(view["buffer"]))[view.get("byteOffset", 0) :][: view["byteLength"]]
        if len(content) < view["byteLength"]:
            raise InputError(f"is cut short: buffer {view['buffer']} holds less than it announces")
        return content

    def _read_buffer(self, number: int) -> bytes:
        if (uri := self._document["buffers"][number].get("uri")) is None:
            return self._binary[0]
        if (source := self._linked(uri)) is None:
            raise InputError(f"needs the file {unquote(uri)}, which is missing")
        return read_bytes(source) if isinstance(source, str) else source

    def _linked(self, uri: str) -> bytes | str | None:
        """The content of a data URI, or the path of a file that is there. Some exporters do not percent-encode."""
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        return companion(self._path, unquote(uri)) or companion(self._path, uri)


def _extension(record: Record, name: str) -> Any:
    return record.get("extensions", {}).get(name, {})


def _matrices(parts: Record) -> Array:
    """Matrices (n, 4, 4) for one or n of "translation", "rotation" and "scale"."""
    linear = np.eye(3)[None]
    if "rotation" in parts:
        from scipy.spatial.transform import Rotation

        linear = Rotation.from_quat(np.reshape(parts["rotation"], (-1, 4))).as_matrix()
    linear = linear * np.reshape(parts.get("scale", (1, 1, 1)), (-1, 1, 3))
    shifts = np.reshape(parts.get("translation", (0, 0, 0)), (-1, 3))
    matrices = np.tile(np.eye(4), (max(len(linear), len(shifts)), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = linear, shifts
    return matrices


def _srgb(linear: Array) -> Array | None:
    return colour_bytes(np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * np.abs(linear) ** (1 / 2.4) - 0.055), 1)
