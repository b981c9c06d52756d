import numpy as np
import pytest
import trimesh
from PIL import Image

from recog import InputError, Mesh
from recog.geometry.colours import vertex_coloured
from recog.geometry.mesh import welded
from recog.io import checked, read_model

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
QUARTERS = np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8).repeat(8, 0).repeat(8, 1)
CORNERS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
SQUARE = "".join(f"v {x} {y} 0\nvt {x} {y}\n" for x, y, _ in CORNERS)
PLACES = [(0.2, 0.8), (0.8, 0.7), (0.3, 0.2), (0.8, 0.2)]  # in the red, green, blue and white quarter


def colours_at(mesh, *places):
    baked = vertex_coloured(mesh, 20_000)
    nearest = [np.linalg.norm(baked.vertices[:, :2] - place, axis=1).argmin() for place in places]
    return list(map(tuple, baked.colours[nearest].tolist()))


def face_colours(mesh):
    colours = mesh.colours[mesh.faces]
    assert (colours == colours[:, :1]).all()
    return list(map(tuple, colours[:, 0].tolist()))


def ply(vertex="", after_vertices=("",) * 4, face="", faces="4 0 1 2 3\n", comment=""):
    rows = "".join(f"{x} {y} {z} {more}\n" for (x, y, z), more in zip(CORNERS, after_vertices, strict=True))
    return (
        f"ply\nformat ascii 1.0\n{comment}element vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
        f"{vertex}element face {faces.count(chr(10))}\nproperty list uchar int vertex_indices\n{face}end_header\n"
        f"{rows}{faces}"
    )


def channels(kind):
    return "".join(f"property {kind} {name}\n" for name in ("red", "green", "blue"))


def rows(white, before="", between=""):
    tails = [" ".join(str(value // 255 * white) for value in colour) for colour in (RED, GREEN, BLUE, WHITE)]
    return tails, "".join(
        f"{before}{x} {y} {z} {between}{tail}\n" for (x, y, z), tail in zip(CORNERS, tails, strict=True)
    )


VERTEX_COLOURED = {
    "bytes.ply": ply(channels("uchar"), rows(255)[0]),
    "floats.ply": ply(channels("float"), rows(1.0)[0]),
    "deep.ply": ply(channels("ushort"), rows(65535)[0]),
    "floats.obj": rows(1.0, "v ")[1] + "f 1 2 3 4",
    "bytes.obj": rows(255, "v ")[1] + "f 1 2 3 4",
    "plain.off": "COFF\n4 1 0\n" + rows(255)[1] + "4 0 1 2 3",
    "normals.off": "CNOFF\n4 1 0\n" + rows(1.0, between="0 0 1 ")[1] + "4 0 1 2 3",
}


@pytest.mark.parametrize("name", VERTEX_COLOURED)
def test_vertex_colours(name, write):
    mesh = read_model(write(name, VERTEX_COLOURED[name]))
    assert (mesh.colours.dtype, mesh.texture, mesh.up) == (np.uint8, None, "z")
    assert np.array_equal(mesh.colours, [RED, GREEN, BLUE, WHITE])


FACE_COLOURED = {
    "a.ply": ply(face=channels("uchar"), faces="3 0 1 2 255 0 0\n3 0 2 3 0 0 255\n"),
    "a.off": "OFF\n4 2 0\n0 0 0\n1 0 0\n1 1 0\n0 1 0\n3 0 1 2 255 0 0 255\n3 0 2 3 0 0 255\n",
    "a.obj": "mtllib my paints.mtl\n" + SQUARE + "usemtl a red\nf 1 2 3\nusemtl blue\nf 1 3 4\n",
}


@pytest.mark.parametrize("name", FACE_COLOURED)
def test_faces_of_different_colours_get_their_own_vertices(name, write):
    write("my paints.mtl", "newmtl a red\r\nKa 1 1 1\r\nKd 1 0 0\r\nnewmtl blue\r\nKd 0 0 1\r\n")
    mesh = read_model(write(name, FACE_COLOURED[name]))
    assert (face_colours(mesh), len(mesh.vertices)) == ([RED, BLUE], 6)


UV = [f"{x} {y}" for x, y, _ in CORNERS]
TEXTURED = {
    "a.obj": "mtllib a.mtl\n" + SQUARE + "usemtl skin\nf 1/1 2/2 3/3 4/4\n",
    "relative.obj": "mtllib a.mtl\nvt 9 9\n" + SQUARE + "vn 0 0 1\nusemtl skin\nf -4/-4/1 -3/-3/1 -2/-2/1 -1/-1/1\n",
    "bop.ply": ply("property float texture_u\nproperty float texture_v\n", UV, comment="comment TextureFile a b.png\n"),
    "meshlab.ply": ply(
        face="property list uchar float texcoord\n",
        faces=f"4 0 1 2 3 8 {' '.join(UV)}\n",
        comment="comment TextureFile a b.png\n",
    ),
}


@pytest.mark.parametrize("name", TEXTURED)
def test_a_texture_lies_the_right_way_up_and_may_be_missing(name, write):
    write("a.mtl", "newmtl skin\nKd 0.8 0.8 0.8\nmap_Kd -bm 1.0 C:\\Users\\me\\a b.png\n")
    Image.fromarray(QUARTERS).save(picture := write("a b.png", b""))
    mesh = read_model(path := write(name, TEXTURED[name]))
    assert np.array_equal(mesh.texture, QUARTERS)
    assert colours_at(mesh, *PLACES) == [RED, GREEN, BLUE, WHITE]
    for spoil in (lambda: picture.write_text("damaged"), picture.unlink):
        spoil()
        bare = read_model(path)
        assert (len(bare.faces), bare.colours, bare.texture, bare.uv) == (2, None, None, None)


def test_several_materials_share_an_atlas(write):
    Image.fromarray(QUARTERS).save(write("a.png", b""))
    Image.fromarray(QUARTERS[::-1].repeat(2, 1)).save(write("b.tga", b""))
    write("a.mtl", "newmtl 0\nmap_Kd a.png\nnewmtl 1\nmap_Kd b.tga\nnewmtl 2\nKd 1 0 1\n")
    text = "mtllib a.mtl\n"
    for k in range(3):  # the second square's uv lies in a repeat of its texture
        text += "".join(f"v {x + 2 * k} {y} 0\nvt {x - 3 * k} {y + k}\n" for x, y, _ in CORNERS)
        text += f"usemtl {k}\nf -4/-4 -3/-3 -2/-2 -1/-1\n"
    mesh = read_model(write("a.obj", text))
    assert 0 <= mesh.uv.min() < mesh.uv.max() <= 1
    found = colours_at(mesh, *PLACES, *np.add(PLACES, (2, 0)), (4, 0))
    assert found == [RED, GREEN, BLUE, WHITE, BLUE, WHITE, RED, GREEN, (255, 0, 255)]


def test_a_textured_glb(write):
    visual = trimesh.visual.TextureVisuals(
        np.array(CORNERS)[:, :2], trimesh.visual.material.PBRMaterial(baseColorTexture=Image.fromarray(QUARTERS))
    )
    square = trimesh.Trimesh(CORNERS, [(0, 1, 2), (0, 2, 3)], visual=visual)
    mesh = read_model(write("a.glb", square.export(file_type="glb")))
    assert (colours_at(mesh, *PLACES), mesh.up) == ([RED, GREEN, BLUE, WHITE], "y")


@pytest.mark.parametrize("kind", ["stl", "ply", "obj", "off", "glb"])
def test_a_file_without_colours_gives_none(kind, write):
    mesh = read_model(write(f"box.{kind}", trimesh.creation.box().export(file_type=kind)))
    assert (mesh.colours, mesh.texture, mesh.uv) == (None, None, None)
    assert vertex_coloured(mesh, 1000) is mesh


def test_checking_keeps_colours_with_their_vertices():
    vertices, faces = [(9, 9, 9), *CORNERS[:3]], [(1, 2, 3)]
    mesh = checked(Mesh("a", vertices, faces, colours=np.array([WHITE, RED, GREEN, BLUE]) / 255, up="-x"))
    assert (mesh.colours.tolist(), mesh.up) == (np.array([RED, GREEN, BLUE]).tolist(), "-x")
    mesh = checked(Mesh("a", vertices, faces, texture=Image.new("L", (3, 2), 7), uv=np.array(vertices)[:, :2]))
    assert (mesh.texture.tolist(), mesh.uv.tolist()) == ([[[7] * 3] * 3] * 2, [[0, 0], [1, 0], [1, 1]])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"colours": [RED]}, r"shape \(4, 3\)"),
        ({"colours": np.full((4, 3), 200.0)}, "floats from 0 to 1"),
        ({"texture": QUARTERS}, "together with uv"),
        ({"texture": QUARTERS, "uv": np.full((4, 2), np.nan)}, "two finite numbers"),
        ({"up": "north"}, "up must be one of"),
    ],
)
def test_wrong_appearance_is_refused(fields, cause):
    with pytest.raises(InputError, match=cause):
        checked(Mesh("a", CORNERS, [(0, 1, 2)], **fields))


@pytest.mark.parametrize("budget", [5, 13, 500, 10**6])
def test_baking_keeps_a_mesh_closed_and_within_budget(budget):
    box = trimesh.creation.box((1, 2, 3))
    uv = np.random.default_rng(0).random((36, 2))  # every edge is a seam
    mesh = checked(
        Mesh("a", box.triangles.reshape(-1, 3), np.arange(36).reshape(-1, 3), texture=QUARTERS, uv=uv, up="y")
    )
    baked = vertex_coloured(mesh, budget)
    assert (baked.texture, baked.uv, baked.up, baked.colours.shape) == (None, None, "y", baked.vertices.shape)
    assert min(budget, 1000) - 1 <= len(baked.faces) <= max(12, min(budget, 20_000))
    solid = trimesh.Trimesh(welded(baked).vertices, welded(baked).faces, process=False)
    assert solid.is_watertight
    assert solid.volume == pytest.approx(6)
