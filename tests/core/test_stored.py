"""Libraries as earlier releases wrote them: see stored/make.py."""

import lzma
from pathlib import Path

import attrs
import numpy as np
import pytest

import recog
from recog.geometry.pose import rotation_angle, view_rotation
from recog.geometry.raster import silhouette
from recog.library.format import VERSION
from recog.silhouettes import mesh_of

STORED = Path(__file__).parent / "stored"
POSE = recog.Pose(view_rotation(25, 40, 70), scale=1.5, origin=np.array([160.0, 150.0]))


@pytest.fixture(params=range(1, VERSION + 1))
def stored(request, tmp_path):
    (tmp_path / "old").write_bytes(lzma.decompress((STORED / f"format-{request.param}.recog.xz").read_bytes()))
    library = recog.Library.open(tmp_path / "old")
    library.check()
    return library


@pytest.mark.parametrize("name", ["bracket", "crank"])
def test_a_stored_mesh_and_posed_views_are_still_found(stored, name):
    (found,) = recog.Recognizer(stored).find(silhouette(mesh_of(stored[name]), POSE, (320, 320)))
    assert found.model == name
    assert min(rotation_angle(each.pose.rotation, POSE.rotation) for each in (found, *found.alternatives)) < 3


def test_stored_points_are_still_found(stored):
    points = POSE.project(np.loadtxt(STORED / "constellation.csv", delimiter=","))
    (found,) = recog.Recognizer(stored).find(points[::-1])
    assert found.model == "constellation"
    np.testing.assert_allclose(list(found.points.values()), points, atol=0.1)


def test_a_stored_library_can_be_changed_and_is_then_of_the_newest_format(stored, request):
    old = request.node.callspec.params["stored"]
    assert stored.format == old
    contents = {name: dict(stored[name].arrays) for name in ("bracket", "constellation")}
    with recog.Library.editing(stored.path) as edited:
        edited.remove("crank")
        edited.add(recog.PointCloud("more", np.random.default_rng(1).uniform(-50, 50, (12, 3))))
    saved = recog.Library.open(stored.path)
    saved.check()
    assert (saved.format, saved.names) == (VERSION, ("bracket", "constellation", "more"))
    np.testing.assert_equal({name: dict(saved[name].arrays) for name in contents}, contents)
    assert recog.Recognizer(saved).find(silhouette(mesh_of(saved["bracket"]), POSE, (320, 320)))[0].model == "bracket"
    assert ("colours" in saved["bracket"].arrays) == (old > 1)
    assert any("add its file again" in note for note in saved.entries()[0].notes) == (old == 1)


def test_info_gives_the_format_of_the_file(stored, cli):
    assert f"format {stored.format}," in cli("info", stored.path, "--no-symmetries")[1]


def test_decomposed_names_of_format_1_are_composed_and_keep_their_codes(spots, clouds, tmp_path, monkeypatch):
    # Composing changes the order: "e\u0301" comes before "f", and "\xe9" after it.
    names = dict(zip(clouds, ("e\u0301", "f", "g"), strict=True))
    with monkeypatch.context() as old:
        old.setattr("recog.io.checks.composed", str)
        old.setattr("recog.library.format.VERSION", 1)
        old.setattr("recog.library.format.migrated", lambda manifest, _: manifest)
        sources = [attrs.evolve(cloud, name=names[name]) for name, cloud in clouds.items()]
        recog.Library.build(sources, estimators="still").save(tmp_path / "old")
    library = recog.Library.open(tmp_path / "old")
    for _ in range(2):
        assert library.names == ("f", "g", "\xe9")
        assert recog.Recognizer(library).find(clouds["ant"].points[:, :2])[0].model == "\xe9"
        library.learn("still:gain=2")
