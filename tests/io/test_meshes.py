import json
import struct

import numpy as np
import pytest
import trimesh

from recog import InputError, Mesh
from recog.io import checked, read_model

# A concave hexagon (area 5), a concave quad (area 2) and a triangle (area 1), none of which a fan covers rightly.
VERTICES = [(3, 1, 0), (1, 1, 0), (1, 3, 0), (0, 3, 0), (0, 0, 0), (3, 0, 0)]
VERTICES += [(0, 0, 1), (2, 1, 1), (4, 0, 1), (2, 2, 1), (0, 0, 2), (2, 0, 2), (0, 1, 2)]
POLYGONS = [(0, 1, 2, 3, 4, 5), (6, 7, 8, 9), (10, 11, 12)]


def area(mesh):
    a, b, c = mesh.vertices[mesh.faces].swapaxes(0, 1)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def lines(rows, before="", after="", sized=False):
    return "".join(before + " ".join(map(str, [len(row)] * sized + list(row))) + after + "\n" for row in rows)


def ply(encoding):
    header = (
        f"ply\nformat {encoding} 1.0\ncomment caf\xe9\nelement vertex 13\nproperty float x\nproperty float y\n"
        "property double z\nproperty uchar red\nelement face 3\nproperty list uchar uint vertex_indices\n"
        "property short flags\nend_header\n"
    ).encode("latin-1")
    if encoding == "ascii":
        return header + (lines(VERTICES, after=" 9") + lines(POLYGONS, after=" 0", sized=True)).encode()
    order = ">" if "big" in encoding else "<"
    rows = [struct.pack(order + "ffdB", *vertex, 9) for vertex in VERTICES]
    rows += [struct.pack(f"{order}B{len(polygon)}Ih", len(polygon), *polygon, 0) for polygon in POLYGONS]
    return header + b"".join(rows) + b"\n"


OBJ = lines(VERTICES, "v ") + lines([[k + 1 for k in polygon] for polygon in POLYGONS], "f ")
OFF = lines(VERTICES) + lines(POLYGONS, after=" 0.5 0.5 1 # tinted", sized=True)
FILES = {
    "plain.obj": OBJ,
    "windows.OBJ": "\ufeff" + OBJ.replace("\n", "\r\n").replace("f 1 2", "f 1 \\\r\n2"),
    "rich.obj": b"# caf\xe9\nmtllib gone.mtl\nvt 0 0\nvn 0 0 1\nl 1 2\n"
    + (lines(VERTICES, " v\t", " 1 0 0") + lines([[f"{k + 1}/1/1" for k in p] for p in POLYGONS], "f ")).encode(),
    "relative.obj": "".join(lines([VERTICES[k] for k in p], "v ") + lines([range(-len(p), 0)], "f ") for p in POLYGONS),
    "plain.off": "OFF\n# made here\n\n13 3 0\n" + OFF,
    "joined.off": "OFF13 3 0\n" + OFF,
    "text.ply": ply("ascii"),
    "windows.ply": ply("ascii").replace(b"\n", b"\r\n"),
    "little.ply": ply("binary_little_endian"),
    "big.ply": ply("binary_big_endian"),
}


@pytest.mark.parametrize("name", FILES)
def test_concave_and_mixed_polygons_cover_their_own_area(name, write):
    mesh = read_model(write(name, FILES[name]))
    assert mesh.name == name.split(".")[0]
    assert np.array_equal(mesh.vertices, VERTICES)
    assert (len(mesh.faces), area(mesh)) == (7, 8)


@pytest.mark.parametrize("kind", ["stl", "stl_ascii", "ply", "obj", "off", "glb"])
def test_exported_boxes_keep_their_coordinates(kind, write):
    box = trimesh.creation.box(bounds=[(100, 200, 300), (101, 202, 303)])
    mesh = read_model(write(f"boîte 箱.{kind[:3]}", box.export(file_type=kind)))
    assert np.array_equal(mesh.vertices[mesh.faces], box.triangles)


def test_binary_stl_that_says_solid_or_has_padding(write):
    data = trimesh.creation.box().export(file_type="stl")
    for odd in (b"solid part" + data[10:], data + b"\0\0\n", data[:80] + bytes(4) + data[84:]):
        assert area(read_model(write("box.stl", odd))) == 6


def test_gltf_instances_are_placed(write):
    scene, box = trimesh.Scene(), trimesh.creation.box()
    scene.add_geometry(box, geom_name="box")
    scene.graph.update("twin", geometry="box", matrix=trimesh.transformations.scale_and_translate(2, (5, 0, 0)))
    paths = {name: write(name, content) for name, content in scene.export(file_type="gltf").items()}
    mesh = read_model(paths.pop("model.gltf"))
    assert (area(mesh), mesh.vertices.max()) == (30, 6)
    next(iter(paths.values())).unlink()
    with pytest.raises(InputError, match=r"needs the file .*\.bin"):
        read_model(next(iter(paths.values())).with_name("model.gltf"))


def step_tetrahedron(unit, colour=None):
    corners, rows = np.array([(0, 0, 0), (10, 0, 0), (0, 20, 0), (0, 0, 30)], float), []

    def add(text):
        rows.append(f"#{len(rows) + 1}={text};")
        return f"#{len(rows)}"

    def triple(kind, values):
        return add(f"{kind}('',({','.join(f'{value:.9f}' for value in values)}))")

    points, faces = [triple("CARTESIAN_POINT", corner) for corner in corners], []
    for a, b, c in [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]:
        along, normal = corners[b] - corners[a], np.cross(corners[b] - corners[a], corners[c] - corners[a])
        axes = add(f"AXIS2_PLACEMENT_3D('',{points[a]},{triple('DIRECTION', normal)},{triple('DIRECTION', along)})")
        loop = add(f"POLY_LOOP('',({points[a]},{points[b]},{points[c]}))")
        bound, plane = add(f"FACE_OUTER_BOUND('',{loop},.T.)"), add(f"PLANE('',{axes})")
        faces.append(add(f"FACE_SURFACE('',({bound}),{plane},.T.)"))
    shell = add(f"CLOSED_SHELL('',({','.join(faces)}))")
    solid = add(f"FACETED_BREP('',{shell})")
    length = add(f"(LENGTH_UNIT() NAMED_UNIT(*) SI_UNIT({'$' if unit == 'metre' else '.MILLI.'},.METRE.))")
    if unit == "inch":
        measure = add(f"LENGTH_MEASURE_WITH_UNIT(LENGTH_MEASURE(25.4),{length})")
        exponents = add("DIMENSIONAL_EXPONENTS(1.,0.,0.,0.,0.,0.,0.)")
        length = add(f"(CONVERSION_BASED_UNIT('INCH',{measure}) LENGTH_UNIT() NAMED_UNIT({exponents}))")
    angle = add("(NAMED_UNIT(*) PLANE_ANGLE_UNIT() SI_UNIT($,.RADIAN.))")
    units = f"GLOBAL_UNIT_ASSIGNED_CONTEXT(({angle},{length}))"
    context = add(f"(GEOMETRIC_REPRESENTATION_CONTEXT(3) {units} REPRESENTATION_CONTEXT('',''))")
    shape = add(f"FACETED_BREP_SHAPE_REPRESENTATION('',({solid}),{context})")
    field = add("APPLICATION_CONTEXT('')")
    product = add("PRODUCT('a','a','',({}))".format(add(f"PRODUCT_CONTEXT('',{field},'mechanical')")))
    formation = add(f"PRODUCT_DEFINITION_FORMATION('','',{product})")
    stage = add(f"PRODUCT_DEFINITION_CONTEXT('part definition',{field},'design')")
    definition = add("PRODUCT_DEFINITION_SHAPE('','',{})".format(add(f"PRODUCT_DEFINITION('','',{formation},{stage})")))
    if colour:
        style = add(f"COLOUR_RGB('',{colour})")
        for form in (
            "FILL_AREA_STYLE_COLOUR('',{})",
            "FILL_AREA_STYLE('',({}))",
            "SURFACE_STYLE_FILL_AREA({})",
            "SURFACE_SIDE_STYLE('',({}))",
            "SURFACE_STYLE_USAGE(.BOTH.,{})",
            "PRESENTATION_STYLE_ASSIGNMENT(({}))",
            f"STYLED_ITEM('',({{}}),{solid})",
            f"MECHANICAL_DESIGN_GEOMETRIC_PRESENTATION_REPRESENTATION('',({{}}),{context})",
        ):
            style = add(form.format(style))
    rows[:] = [row.replace("SI_UNIT(", "SI_UNIT( /* the unit, as set */ ") for row in rows]
    add(f"SHAPE_DEFINITION_REPRESENTATION({definition},{shape})")
    header = "FILE_DESCRIPTION((''),'2;1');FILE_NAME('','',(''),(''),'','','');FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));"
    return "\n".join(["ISO-10303-21;", "HEADER;", header, "ENDSEC;", "DATA;", *rows, "ENDSEC;", "END-ISO-10303-21;"])


@pytest.mark.parametrize("unit", ["millimetre", "metre", "inch"])
def test_step_is_read_in_its_own_unit_and_quietly(unit, write, capfd):
    pytest.importorskip("cascadio", reason="needs the step extra")
    mesh = read_model(write("pièce.STEP", step_tetrahedron(unit)))
    np.testing.assert_allclose([mesh.vertices.min(0), mesh.vertices.max(0)], [(0, 0, 0), (10, 20, 30)], atol=1e-4)
    assert capfd.readouterr() == ("", "")
    assert (mesh.colours, mesh.up) == (None, "z")


def test_step_keeps_its_colour(write):
    pytest.importorskip("cascadio", reason="needs the step extra")
    mesh = read_model(write("part.step", step_tetrahedron("metre", "1.,0.4,0.2")))
    assert np.unique(mesh.colours, axis=0).tolist() == [[255, 102, 51]]


def test_degenerate_faces_and_unused_vertices_are_dropped():
    vertices = [(np.nan, 0, 0), (0, 0, 0), (1, 0, 0), (900, 0, 0), (0, 1, 0)]
    mesh = checked(Mesh("plate", vertices, [(1, 2, 4), (1, 1, 3), (1, 2, 3)]))
    assert (mesh.vertices.tolist(), mesh.faces.tolist()) == ([[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 2]])


BROKEN = {
    "points.obj": (lines(VERTICES, "v "), "has no faces"),
    "points.ply": (ply("ascii").replace(b"face 3", b"face 0"), "has no faces"),
    "line.obj": ("v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3", "no face with an area"),
    "far.obj": (OBJ + "f 1 2 14", "not among the mesh's 13"),
    "zero.obj": (OBJ + "f 0 1 2", "counted from 1"),
    "comma.obj": (OBJ.replace("v 3 1", "v 3,5 1"), "'3,5' stands where a number should"),
    "last comma.obj": (OBJ.replace("v 0 1 2", "v 0 1 1,5"), "'1,5' stands where a number should"),
    "nan.obj": (OBJ.replace("v 3 1", "v nan 1"), "not a finite number"),
    "flat.obj": (OBJ.replace("v 3 1 0", "v 3 1"), "fewer than three coordinates"),
    "cut.ply": (ply("binary_big_endian")[:-20], "cut short"),
    "cut.off": ("OFF\n13 4 0\n" + OFF, "cut short"),
    "cut.stl": (bytes(80) + struct.pack("<I", 9) + bytes(100), "announces 9 faces, and it holds 2"),
    "text.stl": ("solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\n", "cut short"),
    "huge.ply": (ply("ascii").replace(b"face 3", b"face 99000000"), "99,000,000 faces are more than the limit"),
    "pointer.stl": ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    "junk.glb": ("glTFjunk", "not valid GLB"),
    "draco.gltf": ('{"extensionsRequired": ["KHR_draco_mesh_compression"]}', "without compression"),
    "junk.step": ("junk", "STEP"),
    "empty.stl": ("", "the file is empty"),
    "part.fbx": ("?", "not a model file"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_broken_meshes_name_the_file_and_the_cause(name, write):
    content, cause = BROKEN[name]
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_model(write(name, content))


def test_a_bop_model_in_the_wrong_unit_is_refused(write):
    write("models_info.json", '{"1": {"diameter": 5.1}, "2": {"diameter": 5100}}')
    assert read_model(write("obj_000001.obj", OBJ)).name == "obj_000001"
    with pytest.raises(InputError, match=r"4 long, but models_info\.json gives a diameter of 5100 mm"):
        read_model(write("obj_000002.obj", OBJ))


def test_real_awkward_meshes(data):
    folder = data / "awkward-meshes"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        if not expected["triangles"]:
            with pytest.raises(InputError, match="has no faces"):
                read_model(folder / name)
            continue
        mesh = read_model(folder / name)
        assert len(mesh.faces) == expected["triangles"], name
        bounds = [mesh.vertices.min(0), mesh.vertices.max(0)]
        np.testing.assert_allclose(bounds, [expected["bbox_min"], expected["bbox_max"]], atol=1e-4, err_msg=name)
        assert area(mesh) == pytest.approx(expected.get("area", area(mesh)), rel=1e-4)
