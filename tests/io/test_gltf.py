import base64
import json

import numpy as np
import pytest

from recog import InputError
from recog.io import read_model

TRIANGLE = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)], "f4")
KINDS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}


class Asset:
    def __init__(self, write):
        self.write, self.data, self.views, self.accessors = write, b"", [], []

    def view(self, array):
        self.views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": array.nbytes})
        self.data += array.tobytes() + bytes(-array.nbytes % 4)
        return len(self.views) - 1

    def add(self, values, kind="f4", **more):
        array = np.array(values, kind).reshape(len(values), -1)
        shape = {1: "SCALAR", 16: "MAT4"}.get(array.shape[1], f"VEC{array.shape[1]}")
        accessor = {"bufferView": self.view(array), "componentType": KINDS[kind], "count": len(array), "type": shape}
        self.accessors.append(accessor | more)
        return len(self.accessors) - 1

    def read(self, primitive, node=None, mesh=None, uri=None, **more):
        uri = uri or "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        document = {
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0} | (node or {})],
            "meshes": [{"primitives": [primitive]} | (mesh or {})],
            "accessors": self.accessors,
            "bufferViews": self.views,
            "buffers": [{"uri": uri}],
        }
        return read_model(self.write("a.gltf", json.dumps(document | more)))

    def triangle(self, **attributes):
        return {"attributes": {"POSITION": self.add(TRIANGLE)} | attributes}


@pytest.fixture
def asset(write):
    return Asset(write)


def test_normalised_and_strided_positions(asset):
    position = asset.add([(0, 0, -32768, 9), (32767, 0, 0, 9), (0, 32767, 0, 9)], "i2", normalized=True, type="VEC3")
    asset.views[0]["byteStride"] = 8
    required = ["KHR_mesh_quantization"]
    mesh = asset.read({"attributes": {"POSITION": position}}, {"scale": [2, 3, 4]}, extensionsRequired=required)
    assert mesh.vertices.tolist() == [[0, 0, -4], [2, 0, 0], [0, 3, 0]]


def test_sparse_positions(asset):
    indices = {"bufferView": asset.view(np.array([1], "u1")), "componentType": KINDS["u1"]}
    sparse = {"count": 1, "indices": indices, "values": {"bufferView": asset.view(np.array([5, 0, 0], "f4"))}}
    mesh = asset.read({"attributes": {"POSITION": asset.add(TRIANGLE, sparse=sparse)}})
    assert mesh.vertices.tolist() == [[0, 0, 0], [5, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize(("mode", "faces"), [(5, [[0, 1, 2], [3, 2, 1]]), (6, [[0, 1, 2], [0, 2, 3]])])
def test_strips_and_fans(mode, faces, asset):
    mesh = asset.read({"attributes": {"POSITION": asset.add([*TRIANGLE, (0, 0, 1)])}, "mode": mode})
    assert mesh.faces.tolist() == faces


def test_morph_weights_of_the_mesh_and_of_its_node(asset):
    primitive = asset.triangle() | {"targets": [{"POSITION": asset.add(4 * TRIANGLE)}]}
    assert asset.read(primitive, mesh={"weights": [0.5]}).vertices.max() == 3
    assert asset.read(primitive, {"weights": [1]}, {"weights": [0.5]}).vertices.max() == 5


def test_instances_are_placed_within_their_node(asset):
    half = 0.5**0.5
    attributes = {
        "TRANSLATION": asset.add([(0, 0, 0), (5, 0, 0)]),
        "ROTATION": asset.add([(0, 0, 0, 1), (0, 0, half, half)]),
    }
    node = {"scale": [2, 2, 2], "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}}
    expected = [*2 * TRIANGLE, (10, 0, 0), (10, 2, 0), (8, 0, 0)]
    np.testing.assert_allclose(asset.read(asset.triangle(), node).vertices, expected, atol=1e-6)


def test_a_skin_follows_its_joints_and_not_its_node(asset):
    weights = asset.add([(1, 0, 0, 0), (0.5, 0.5, 0, 0), (0, 1, 0, 0)])
    primitive = asset.triangle(JOINTS_0=asset.add([(0, 1, 0, 0)] * 3, "u1"), WEIGHTS_0=weights)
    unbind = np.eye(4)
    unbind[3, 2] = -1
    skin = {"joints": [1, 2], "inverseBindMatrices": asset.add([np.eye(4), unbind])}
    nodes = [{"mesh": 0, "skin": 0, "scale": [9, 9, 9]}, {"children": [2]}, {"translation": [0, 0, 5]}]
    mesh = asset.read(primitive, nodes=nodes, skins=[skin], scenes=[{"nodes": [0, 1]}])
    assert mesh.vertices.tolist() == [[0, 0, 0], [1, 0, 2], [0, 1, 4]]


@pytest.mark.parametrize("uri", ["my%20pi%C3%A8ce.bin", "my pièce.bin"])
def test_a_buffer_s_name_may_be_percent_encoded(uri, asset, write):
    primitive = asset.triangle()
    write("my pièce.bin", asset.data)
    assert np.array_equal(asset.read(primitive, uri=uri).vertices, TRIANGLE)


def test_linear_colours_become_srgb(asset):
    materials = [{"pbrMetallicRoughness": {"baseColorFactor": [1, 0.216, 0, 1]}}, {"name": "plain"}]
    assert asset.read(asset.triangle() | {"material": 0}, materials=materials).colours.tolist() == [[255, 128, 0]] * 3
    assert asset.read(asset.triangle() | {"material": 1}, materials=materials).colours is None
    tinted = asset.triangle(COLOR_0=asset.add(65535 * np.eye(3), "u2", normalized=True)) | {"material": 0}
    assert asset.read(tinted, materials=materials).colours.tolist() == [[255, 0, 0], [0, 128, 0], [0, 0, 0]]


def test_what_cannot_be_read_is_named(asset):
    with pytest.raises(InputError, match="needs the extension ACME_nurbs"):
        asset.read(asset.triangle(), extensionsRequired=["ACME_nurbs"])
    with pytest.raises(InputError, match="not valid GLTF"):
        asset.read({"attributes": {"POSITION": asset.add(TRIANGLE, count=4)}})
    with pytest.raises(InputError, match="nodes form a loop"):
        asset.read(asset.triangle(), {"children": [0] * 100})
