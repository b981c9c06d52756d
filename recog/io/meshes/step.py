"""STEP, tessellated by OpenCASCADE."""

import re
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import attrs

from recog.errors import InputError
from recog.geometry.mesh import Mesh
from recog.io.meshes.gltf import read_gltf

_PREFIXES = {
    b"$": 1,
    b".KILO.": 1e3,
    b".DECI.": 1e-1,
    b".CENTI.": 1e-2,
    b".MILLI.": 1e-3,
    b".MICRO.": 1e-6,
    b".NANO.": 1e-9,
}
# OpenCASCADE prints to standard output and can crash on a damaged file, so it gets a process of its own. Facets stray
# from a curve by at most 1 % of an edge's size and turn by at most 0.2 radians.
_TESSELLATE = """
import sys, cascadio
glb = cascadio.load(sys.stdin.buffer.read(), tol_linear=0.01, tol_relative=True, tol_angular=0.2, use_parallel=False)
with open(sys.argv[1], "wb") as file:
    file.write(glb)
"""


def read_step(data: bytes) -> Mesh:
    if find_spec("cascadio") is None:
        raise InputError("reading STEP needs an extra: pip install 'recog3d[step]'")
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "tessellated.glb")
        command = [sys.executable, "-P", "-c", _TESSELLATE, str(output)]
        failed = subprocess.run(command, input=data, capture_output=True, check=False).returncode
        if failed or not (glb := output.read_bytes()):
            raise ValueError("OpenCASCADE finds no surface in it")
    mesh = read_gltf(glb, output)  # in metres, but on the STEP file's axes
    return attrs.evolve(mesh, vertices=mesh.vertices / _metres_per_unit(data), up="z")


def _metres_per_unit(step: bytes) -> float:
    """The length unit of the file's first geometric context; millimetres, as for OpenCASCADE, if it has none."""
    step = re.sub(rb"(?s)'[^']*'|/\*.*?\*/", b" ", step)  # names and comments may hold anything

    def entity(number: bytes) -> bytes:
        found = re.search(rb"#%b\s*=([^;]*)" % number, step)
        return re.sub(rb"\s", b"", found[1]) if found else b""

    def metres(unit: bytes) -> float:
        if si := re.search(rb"SI_UNIT\(([^,]*),\.METRE\.", unit):
            return _PREFIXES[si[1]]
        conversion = entity(re.findall(rb"CONVERSION_BASED_UNIT\(,#(\d+)", unit)[0])
        factor, base = re.findall(rb"MEASURE\(([^)]*)\),#(\d+)", conversion)[0]
        return float(factor) * metres(entity(base))

    context = re.search(rb"GLOBAL_UNIT_ASSIGNED_CONTEXT\s*\(\s*\(([^)]*)", step)
    units = map(entity, re.findall(rb"#(\d+)", context[1] if context else b""))
    return next((metres(unit) for unit in units if b"LENGTH_UNIT" in unit), 1e-3)
