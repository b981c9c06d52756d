import numpy as np
import pytest
from PIL import Image

from recog import Aspect, InputError, PointCloud, PosedViews, ReferenceViews
from recog.geometry.pose import view_rotation
from recog.io import as_scene, checked, model_paths, read_model, scene_entries

POINTS = [[1.5, -2.25], [1030, 4]]


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,-2.25\n1030,4\n",
        "x;y\n1,5;-2,25\n1030;4",
        "x;y\n1.5;-2.25\n1030;4",
        "x;y\n1,5;-2,25\n1.030;4",
        "x\ty\n1,5\t-2,25\n1030\t4",
        '"x","y"\n"1,5","-2,25"\n1030,4',
        'x,y\n1.5,\N{MINUS SIGN}2.25\n"1,030.0",4',
        "\ufeffx,y\r\n1.5,-2.25\r\n1030,4\r\n",
        "x,y\r1.5,-2.25\r1030,4\r",
        " X (px) , Y [px] \n 1.5 , -2.25 \n1.03e3,+4",
        "id,Y,note,X,\n7,-2.25,a b,1.5,\n8,4,,1030,\n",
        "\nx,y\n\n1.5,-2.25\n,\n# moved, once\n1030,4\n\n",
        "Corners, left camera\n\nx;y\n1,5;-2,25\n1030;4",
        "sep=;\nx;y\n1,5;-2,25\n1 030;4",
        "# x y\n1.5   -2.25\n1030 4\n",
        "id,x,y\n-,px,[px]\n1,1.5,-2.25\n2,1030,4\nTotal,1031.5,1.75",
        "1.5,-2.25\n1030,4",
        "1,5;-2,25\n1030;4",
        "1.5 -2.25\n1030 4",
    ],
)
def test_tables_as_people_save_them(text, write):
    scene = as_scene(write("points.CSV", text))
    assert scene.points.tolist() == POINTS
    assert scene.point_names is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n1,2\n\n3,NaN", "row 4, column y: 'NaN' is not a finite number"),
        ("Title\nx,y\nleft,2", "row 3, column x: 'left'"),
        ("x,y\n1,2\n3", "row 3, column y: the cell is empty"),
        ("x,y\n1,5,2,5", "row 2 has more cells .* semicolons"),
        ("x;y\n1,5;2.5", "row 2, column y: '2.5'"),
        ("x;y\n1.250;300", "row 2, column x: '1.250' may hold decimals or thousands"),
        ("x,y,x\n1,2,3", "two columns are named x"),
        ("row,col\n1,2", "no header names the columns x,y; the table starts with 'row,col'"),
        ("1,2,3\n4,5,6", "no header names"),
        ("point,x,y\na,1,2\na,3,4", "two points are named 'a'"),
        (b"x,y\n1,\x81", "not text in UTF-8"),
        pytest.param("x,y\n" + "1,2\n" * 100_001, "100,001 points are more than the limit", id="too many"),
    ],
)
def test_broken_tables_name_the_file_and_the_cell(text, cause, write):
    with pytest.raises(InputError, match=f"points.csv: {cause}"):
        as_scene(write("points.csv", text))


def test_named_points_and_a_table_without_any(write):
    scene = as_scene(write("named.csv", "Point,x,y\nnose,1.5,-2.25\nfin,,\n#2,1030,4"))
    assert (scene.point_names, scene.points.tolist()) == (("nose", "#2"), POINTS)
    assert as_scene(write("none.csv", "x,y\n")).points.shape == (0, 2)


def test_point_names_that_are_numbers_or_differ_in_case(write):
    assert as_scene(write("pandas.csv", "point,x,y\n1.0,1,2\n20.0,3,4")).point_names == ("1", "20")
    assert read_model(write("m.csv", "view,point,x,y\nv,A,1,2\nv,a,3,4")).aspects[0].point_names == ("A", "a")


def test_points_from_python():
    for value in (POINTS, np.array(POINTS, "f4")[:, None], np.array(POINTS)[None], dict(enumerate(POINTS))):
        points = as_scene(value).points
        assert (points.tolist(), points.dtype) == (POINTS, float)
    assert as_scene({"nose": (1, 2), 7: (3, 4)}).point_names == ("nose", "7")
    assert as_scene([]).points.shape == (0, 2)


def test_reference_views_with_aspects_and_missing_points(write):
    rows = "l,nose,1,2,front\nl,fin,3,4,front\nr,fin,5,6,front\nb,tail,7,8,back\nb,fin,,,back"
    model = read_model(write("jet.csv", "view,point,x,y,aspect\n" + rows))
    front, back = model.aspects
    assert (model.name, front.name, front.view_names, front.point_names) == (
        "jet",
        "front",
        ("l", "r"),
        ("nose", "fin"),
    )
    np.testing.assert_array_equal(front.points, [[(1, 2), (3, 4)], [(np.nan, np.nan), (5, 6)]])
    np.testing.assert_array_equal(back.points, [[(7, 8), (np.nan, np.nan)]])
    assert front.photographs == ()


def test_reference_photographs_with_and_without_landmarks(write, tmp_path):
    photograph = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    Image.fromarray(photograph).save(write("shots/a b.png", b""))
    (marked,) = read_model(write("a.csv", "view,point,x,y\nshots\\a b.png,p,1,2\nsketch,p,3,4")).aspects
    assert np.array_equal(marked.photographs[0], photograph)
    assert marked.photographs[1] is None
    (bare,) = read_model(write("b.csv", "View\nshots/a b.png")).aspects
    assert bare.points.shape == (1, 0, 2)
    assert np.array_equal(bare.photographs[0], photograph)


def test_points_in_three_dimensions(write):
    cloud = read_model(write("cloud.csv", "z;point;x;y\n3;tip;1;2,5"))
    assert (cloud.point_names, cloud.points.tolist()) == (("tip",), [[1, 2.5, 3]])


def test_unusable_posed_views_keep_their_place(write, mask):
    photograph = (200 - 120 * mask + np.random.default_rng(0).normal(0, 3, mask.shape) + np.arange(160) / 5).astype(
        "u1"
    )
    for name, pixels in {"mask": mask, "blank": mask & False, "photo": photograph}.items():
        Image.fromarray(pixels).save(write(f"views/{name}.png", b""))
    rows = "views\\mask.png,10,0,5\ngone.png,10,30,0\nviews/blank.png,10,60,0\nviews/photo.png,20°,90,0"
    views = read_model(write("toy.csv", "image,elevation,azimuth,roll\n" + rows))
    assert views.view_names[1] == "gone.png (no such file or directory)"
    assert views.view_names[2].startswith("views/blank.png (no object")
    assert [view.any() for view in views.masks] == [True, False, False, True]
    assert np.array_equal(views.masks[0], mask)
    assert np.array_equal(views.masks[3], mask)
    np.testing.assert_allclose(views.rotations[[0, 3]], view_rotation([10, 20], [0, 90], [5, 0]), atol=1e-12)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("view,point,x,y\n", "has no rows"),
        ("view,x,y\na,1,2", "it lacks point"),
        ("view,point,x,y\na,p,1,2\na,p,3,4", "row 3, column point: 'p' has another place in the view 'a'"),
        ("view,point,x,y\na,p,1,2\n,q,3,4", "row 3, column view: the cell is empty"),
        ("view,point,x,y\ngone.png,p,1,2", "gone.png: no such file"),
        ("view,point,x,y\nleft,p,1,2\nLeft,q,3,4", "row 3, column view: 'Left' is nearly 'left'"),
        ("view,point,x,y\na,fin,1,2\nb,Fin.,3,4", "row 3, column point: 'Fin.' is nearly 'fin'"),
        ("view\nleft", "each view must name an image file"),
        ("image,elevation,azimuth\ngone.png,0,0", "none of its views can be used"),
        ("x,y\n1,2", "no header names the columns image,elevation,azimuth or"),
    ],
)
def test_broken_model_tables(text, cause, write):
    with pytest.raises(InputError, match=f"model.csv: .*{cause}"):
        read_model(write("model.csv", text))


def test_a_folder_stands_for_its_model_files(write, tmp_path):
    for name in ("b.STL", "a.csv", "._a.stl", "~$a.csv", ".DS_Store", "Thumbs.db", "README.md", "a.mtl", "views/c.png"):
        write(name, "?")
    given = [tmp_path, tmp_path / "b.STL", tmp_path / "models_info.json"]
    assert [path.name for path in model_paths(given)] == ["a.csv", "b.STL"]
    with pytest.raises(InputError, match="views: holds no model files"):
        model_paths([tmp_path / "views"])


def test_sources_made_in_python_get_names_and_types(mask):
    views = checked(PosedViews("a", [255 - mask * np.uint8(255), Image.fromarray(mask)], [np.eye(3) * 1.01] * 2))
    assert views.view_names == ("0", "1")
    assert all(np.array_equal(view, mask) for view in views.masks)
    np.testing.assert_allclose(views.rotations[0], np.eye(3))
    (aspect,) = checked(ReferenceViews("b", [Aspect(np.ones((2, 3, 1, 2), int))])).aspects
    assert (aspect.points.shape, aspect.points.dtype, aspect.point_names) == ((2, 3, 2), float, ("0", "1", "2"))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (PointCloud("m", [[1, 2]]), r"shape \(n, 3\)"),
        (PointCloud("m", np.eye(3), ("a",)), "1 names for 3 points"),
        (PosedViews("m", [np.eye(4)], [-np.eye(3)]), "view 0 is not a rotation"),
        (PosedViews("m", [np.eye(4)], np.eye(3)), r"shape \(1, 3, 3\)"),
        (ReferenceViews("m", [Aspect([[[1, np.nan]]])]), "two finite coordinates"),
        (ReferenceViews("m", [Aspect([])]), "points or photographs"),
    ],
)
def test_broken_sources_name_the_model(source, cause):
    with pytest.raises(InputError, match=f"m: .*{cause}"):
        checked(source)


def test_points_that_name_their_picture_are_a_scene_of_their_folder(write):
    path = write("scenes/points.csv", "image,x,y\na.png,1,2\n")
    assert [entry.name for entry in scene_entries(path.parent)] == [str(path)]


def test_a_list_of_meshes_is_no_model_but_a_mistyped_table_is_not_lost(write):
    write("models/parts list.csv", "file,count\nBolt.STL,4\n")
    mistyped = write("models/cup.csv", "img,elevation,azimuth\na.png,0,0\n")
    assert model_paths(mistyped.parent) == [mistyped]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["€", "Öse", "œil", "côté"])
def test_encodings_that_excel_saves(name, encoding, write):
    scene = as_scene(write("a.csv", f"point\tx (µm)\ty (µm)\r\n{name}\t1\t2\r\n".encode(encoding)))
    assert (scene.point_names, scene.points.tolist()) == ((name,), [[1, 2]])


def test_composed_and_decomposed_accents_are_one_name(write, mask):
    one, two = "pi\xe8ce", "pie\u0300ce"
    model = read_model(write(f"{two}.csv", f"view,point,x,y\na,{one},1,2\nb,{two},3,4"))
    assert (model.name, model.aspects[0].point_names) == (one, (one,))
    assert as_scene({two: (1, 2)}).point_names == (one,)
    Image.fromarray(mask).save(write(f"{two}.png", b""))
    assert np.array_equal(read_model(write("a.csv", f"image,elevation,azimuth\n{one}.png,0,0")).masks[0], mask)


def test_full_width_digits_and_brackets(write):
    assert as_scene(write("a.csv", "x \uff08px\uff09,y\n\uff11\uff0e\uff15,2")).points.tolist() == [[1.5, 2]]
