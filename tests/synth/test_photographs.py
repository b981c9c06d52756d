import attrs
import cv2
import numpy as np
import pytest

from recog import Camera, InputError, Mesh, PointCloud, Pose
from recog.geometry import silhouette, view_rotation
from recog.io import Reading, as_scene, read_results
from recog.pictures import full_frame
from recog.synth import Conditions, bracket, crank, synthesize, teapot, write_samples
from recog.synth.photographs import photograph
from recog.synth.placing import random_pose

SIZE = (200, 150)
CAMERA = Camera(220, 230, 95, 80, (-0.15, 0.02, 0, 0), SIZE)
SQUARE = Mesh("square", np.array([(-1.0, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]), np.array([(0, 1, 2), (0, 3, 2)]))
FACE_ON = Pose(view_rotation(90, -90), scale=50, origin=(100, 75))


def taken(mesh, camera, seed, **options):
    rng = np.random.default_rng(seed)
    pose = random_pose(mesh.vertices, Conditions(size=SIZE, camera=camera, extent=(0.5, 0.7)), rng)
    return *photograph([mesh], [pose], SIZE, camera, rng, **options), silhouette(mesh, pose, SIZE, camera)


@pytest.mark.parametrize("camera", [None, CAMERA])
def test_the_instance_map_is_the_silhouette(camera):
    for seed in range(4):
        picture, instances, whole = taken(teapot(), camera, seed)
        assert (picture.shape, picture.dtype) == ((150, 200, 3), np.uint8)
        assert (instances != np.where(whole, 0, -1)).sum() <= 2


@pytest.mark.parametrize("camera", [None, CAMERA])
def test_neighbours_lie_about_without_hiding_the_object(camera):
    _, instances, whole = taken(bracket(), camera, 1, neighbours=4)
    assert 2 <= instances.max() <= 4
    assert (instances[whole] == 0).mean() > 0.99


@pytest.mark.parametrize("camera", [None, CAMERA])
@pytest.mark.parametrize("share", [0.15, 0.6])
def test_occluders_hide_the_share_asked(camera, share):
    for seed in range(3):
        _, instances, whole = taken(crank(), camera, seed, hidden=share)
        assert (instances[whole] > 0).mean() == pytest.approx(share, abs=0.05)


def test_the_nearer_mesh_hides_the_farther_and_from_afar_the_later_one():
    near, far = (Pose(np.eye(3), translation=(0, 0, depth)) for depth in (8, 10))
    rng = np.random.default_rng(0)
    assert photograph([SQUARE] * 2, [near, far], SIZE, CAMERA, rng)[1][80, 95] == 0
    assert photograph([SQUARE] * 2, [far, near], SIZE, CAMERA, rng)[1][80, 95] == 1
    tilted = attrs.evolve(FACE_ON, rotation=view_rotation(50, 10), scale=20)
    instances = photograph([SQUARE] * 2, [FACE_ON, tilted], SIZE, None, rng)[1]
    assert (instances[silhouette(SQUARE, tilted, SIZE)] == 1).mean() > 0.97


def test_a_seed_fixes_the_bytes():
    first, again, other = (taken(crank(), CAMERA, seed, neighbours=3, hidden=0.2)[0] for seed in (5, 5, 6))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_vertex_colours_and_textures_show_where_they_belong():
    red, green, blue = np.eye(3, dtype=np.uint8) * 170 + 30
    texture = np.array([[red, green], [blue, blue]]).repeat(8, 0).repeat(8, 1)
    textured = attrs.evolve(SQUARE, texture=texture, uv=(SQUARE.vertices[:, :2] + 1) / 2)
    for mesh in textured, attrs.evolve(SQUARE, colours=np.array([blue, blue, green, red])):
        picture, _ = photograph([mesh], [FACE_ON], SIZE, None, np.random.default_rng(0), noise=0)
        assert picture[[35, 35, 115], [60, 140, 100]].argmax(1).tolist() == [0, 1, 2]


def test_noise_is_in_grey_levels():
    def ground(seed, noise):
        return photograph([], [], SIZE, None, np.random.default_rng(seed), background="plain", noise=noise)[0]

    deviations = [(ground(seed, 5).astype(float) - ground(seed, 0)).std() for seed in range(7)]
    assert np.median(deviations) == pytest.approx(5, rel=0.3)


def test_a_mesh_outside_the_picture_leaves_the_ground():
    away = attrs.evolve(FACE_ON, origin=(900, 75))
    assert (photograph([SQUARE], [away], SIZE, None, np.random.default_rng(0), hidden=0.3)[1] == -1).all()


@pytest.mark.parametrize(
    ("poses", "camera", "options", "message"),
    [
        ([], None, {}, "needs one pose"),
        ([FACE_ON], CAMERA, {}, "needs a translation"),
        ([Pose(np.eye(3), translation=(0, 0, 5))], None, {}, "needs a scale"),
        ([Pose(np.eye(3), translation=(0, 0, -5))], CAMERA, {}, "behind the camera"),
        ([FACE_ON], None, {"hidden": 1}, "hidden must be"),
        ([FACE_ON], None, {"neighbours": -1}, "0 or more"),
        ([FACE_ON], None, {"background": "lawn"}, "background must be"),
    ],
)
def test_bad_arguments_are_named(poses, camera, options, message):
    with pytest.raises(InputError, match=message):
        photograph([SQUARE], poses, SIZE, camera, np.random.default_rng(0), **options)


def test_a_sample_holds_the_photograph_its_mask_and_the_visible_share():
    [sample] = synthesize(crank(), 1, 0, Conditions(camera=CAMERA, photograph=True, occlusion=0.3, clutter=2))
    [truth], scene = sample.truth.detections, sample.scene
    whole, [region] = silhouette(crank(), truth.pose, SIZE, CAMERA), scene.regions
    assert truth.visible == pytest.approx(sample.mask.sum() / whole.sum(), abs=0.005)
    assert truth.visible == pytest.approx(0.7, abs=0.05)
    assert truth.box == cv2.boundingRect(whole.view(np.uint8))
    assert (scene.masked, scene.camera, region.instance, region.single) == (True, CAMERA, 0, True)
    assert np.array_equal(scene.photograph, sample.data)
    assert np.array_equal(full_frame(scene.regions, SIZE), sample.mask)


def test_a_stranger_has_a_mask_and_no_truth():
    [sample] = synthesize(crank(), 1, 0, Conditions(size=SIZE, photograph=True, strangers=1))
    assert sample.mask.any()
    assert sample.truth.detections == ()


def test_written_masks_pair_with_their_photographs(tmp_path):
    samples = list(synthesize(crank(), 2, 0, Conditions(size=SIZE, photograph=True)))
    write_samples(samples, tmp_path)
    for sample, truth in zip(samples, read_results(tmp_path / "truth.jsonl"), strict=True):
        scene = as_scene(tmp_path / truth.scene, reading=Reading(masks=tmp_path / "masks"))
        assert np.array_equal(scene.photograph, sample.data)
        assert np.array_equal(full_frame(scene.regions, SIZE), sample.mask)


def test_a_folder_of_masks_is_not_written_into(tmp_path):
    (tmp_path / "masks").mkdir()
    with pytest.raises(InputError, match="masks: is there already"):
        write_samples(synthesize(crank(), 1, 0, Conditions(size=SIZE, photograph=True)), tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["masks"]


def test_photographs_need_meshes_and_have_limits():
    with pytest.raises(InputError, match="cloud is not a mesh"):
        synthesize(PointCloud("cloud", teapot().vertices[::20]), 1, 0, Conditions(photograph=True))
    with pytest.raises(InputError, match="0 to 100,"):
        Conditions(photograph=True, clutter=101)
    with pytest.raises(InputError, match="16,000,000 pixels"):
        Conditions(photograph=True, size=(5000, 5000))
