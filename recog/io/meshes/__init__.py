"""Mesh files as coloured triangles, in the file's own coordinates.

Formats that hold polygons are parsed here, because general loaders fan concave polygons over the wrong area or refuse
a binary PLY that mixes triangles with quads.
"""

from pathlib import Path

from recog.errors import InputError
from recog.geometry.mesh import Mesh
from recog.io.files import Blame, read_bytes, suffix_of
from recog.io.meshes.gltf import read_gltf
from recog.io.meshes.obj import read_obj
from recog.io.meshes.plain import read_off, read_stl
from recog.io.meshes.ply import read_ply
from recog.io.meshes.step import read_step

_READERS = {".stl": read_stl, ".off": read_off, ".step": read_step, ".stp": read_step}
_LINKING_READERS = {".ply": read_ply, ".obj": read_obj, ".gltf": read_gltf, ".glb": read_gltf}  # may name other files
MESH_SUFFIXES = frozenset({*_READERS, *_LINKING_READERS})


def read_mesh(path: Path) -> Mesh:
    """The file's mesh, unnamed and unchecked."""
    suffix, data = suffix_of(path), read_bytes(path)
    if data.startswith(b"version https://git-lfs"):
        raise InputError("is a Git LFS pointer, not the mesh; run git lfs pull")
    with Blame(form=suffix[1:].upper()):
        return _READERS[suffix](data) if suffix in _READERS else _LINKING_READERS[suffix](data, path)
