import json

import cv2
import numpy as np
import pytest

from recog import Camera, InputError
from recog.io import as_scene, read_camera

K = [800.0, 0.0, 320.5, 0.0, 810.0, 240.0, 0.0, 0.0, 1.0]
PLAIN = {"fx": 800, "fy": 810, "cx": 320.5, "cy": 240}
LENS = [-0.2, 1e-05, 0.001, 0.002, 0.01, 0.02, 0.03, 0.04]
WIDE = [0.03, -0.01, 0.002, 0.001]
KALIBR = f"""cam0:
  T_cam_imu: [[1, 0, 0, 0.1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
  cam_overlaps: [1]
  camera_model: pinhole
  distortion_coeffs: {WIDE}
  distortion_model: equidistant
  intrinsics: [800, 810, 320.5, 240]
  resolution: [640, 480]
  rostopic: /cam0/image_raw
  timeshift_cam_imu: 0.002
"""
ROS = f"""image_width: 640
image_height: 480
camera_name: left
camera_matrix:
  rows: 3
  cols: 3
  data: {K}
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: {LENS[:5]}
"""


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
@pytest.mark.parametrize("shape", [(1, 4), (5, 1), (1, 8)])
def test_files_as_opencv_writes_them(shape, suffix, tmp_path):
    path, lens = tmp_path / f"camera{suffix}", LENS[: max(shape)]
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.write("camera_matrix", np.reshape(K, (3, 3)))
    storage.write("distortion_coefficients", np.reshape(lens, shape))
    storage.release()
    assert read_camera(path) == Camera(**PLAIN, distortion=lens, size=(640, 480))


@pytest.mark.parametrize(
    "text",
    [
        ROS,
        "\ufeff" + ROS.replace("\n", "\r\n"),
        "%YAML:1.0\n---\n" + ROS.replace("camera_matrix:", "camera_matrix: !!opencv-matrix"),
        "%YAML:1.0\n" + ROS,
        f"height: 480\nwidth: 640\nD: {LENS[:5]}\nK: {K}\n---\n",
        json.dumps(PLAIN | {"distortion": LENS[:5], "width": 640, "height": 480}),
        json.dumps(PLAIN | dict(zip(["k1", "k2", "p1", "p2", "k3"], LENS, strict=False)) | {"size": [640, 480]}),
        json.dumps({"K": np.reshape(K, (3, 3)).tolist(), "distCoeffs": [LENS[:5]], "image_size": [640, 480]}),
        json.dumps(PLAIN | {"kc": LENS[:5], "w": 640, "h": 480}),
        json.dumps(PLAIN | {"distortion_matrix": LENS[:5], "cameraResolution": [640, 480]}),
        json.dumps({"fc": [800, 810], "cc": [320.5, 240], "alpha_c": 0, "kc": LENS[:5], "nx": 640, "ny": 480}),
        json.dumps({"K": np.reshape(K, (3, 3)).tolist(), "dist": LENS[:5], "resolution": [480, 640], "TWC": [1, 2]}),
        json.dumps(
            {"fx": 800, "fy": 810, "ppx": 320.5, "ppy": 240, "width": 640, "height": 480}
            | {"model": "distortion.brown_conrady", "coeffs": LENS[:5]}
        ),
        json.dumps(
            {"camera": {"intrinsics": PLAIN, "distortion": {"type": "opencv", "params": LENS[:5]}, "size": "640x480"}}
        ),
        f'{{"url": "a//b", "width": 640 // flags: +zero\n, /* 1 */ "height": 480, "K": {K}, "D": {LENS[:5]}}}',
    ],
)
def test_other_spellings_give_the_same_camera(text, write):
    assert read_camera(write("camera.yaml", text)) == Camera(**PLAIN, distortion=LENS[:5], size=(640, 480))


@pytest.mark.parametrize("fields", [PLAIN, {"cam_K": K, "depth_scale": 1}, {"3": {"cam_K": K}, "8": {"cam_K": K}}])
def test_plain_and_bop_cameras(fields, write):
    assert read_camera(write("camera.json", json.dumps(fields))) == Camera(**PLAIN)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (PLAIN | {"fx": -800}, "focal length must be positive"),
        (PLAIN | {"fx": 35, "fy": 35}, "focal length of 35 is impossible"),
        ({"fx": 1.2, "fy": 1.2, "cx": 0.5, "cy": 0.5}, "impossible"),
        (PLAIN | {"cx": "middle"}, "cx must hold finite numbers"),
        (PLAIN | {"distortion": [1, 2, 3]}, "distortion needs"),
        ({"fx": 800, "cx": 320}, "no fy, cy"),
        ({"cam_K": K[::-1]}, "cam_K must be the matrix"),
        ({"cam_K": [800, 9, *K[2:]]}, "cam_K gives a skew of 9"),
        (PLAIN | {"skew": 9}, "skew of 9"),
        (PLAIN | {"K": [900, *K[1:]]}, "K and fx differ"),
        (PLAIN | {"w": 640}, "w must give the picture's width and height"),
        (PLAIN | {"roi": [10, 10, 600, 400]}, "roi is understood only as ROS"),
        (PLAIN | dict(zip(["k1", "k2", "k3", "k4"], WIDE, strict=True)), "may be a fisheye's"),
        (PLAIN | {"D": [-0.04, 0.1, -0.2, 0.1]}, "may be a fisheye's"),
        (PLAIN | {"D": WIDE, "camera_name": "Fisheye left"}, "may be a fisheye's"),
        (PLAIN | {"D": WIDE, "fx": 230}, "may be a fisheye's"),
        ({"f": 800, "aspect_ratio": 1.1, "cc": [320, 240]}, "aspect_ratio is not understood"),
        (PLAIN | {"model": "fisheye", "k1": 0.1, "p1": 0.01}, "and no other"),
        (PLAIN | {"model": "distortion.inverse_brown_conrady", "coeffs": LENS[:5]}, "inverse_brown_conrady"),
        (PLAIN | {"camera_model": "RAD_TAN_THIN_PRISM_FISHEYE"}, "camera_model: the lens model"),
        (KALIBR.replace("pinhole", "omni").replace("[800", "[0.9, 800"), "'omni' is not supported"),
        (KALIBR + KALIBR.replace("cam0", "cam1").replace("800", "805"), "cam0.intrinsics and cam1.intrinsics differ"),
        ({"1": {"cam_K": K}, "2": {"cam_K": [900, *K[1:]]}}, "different cameras"),
        (ROS.replace("plumb_bob", "fov"), "'fov' is not supported"),
        ([1, 2], "holds no camera"),
        ('{"fx": 800,', "not valid as a camera"),
        ("fx: [800", "not valid as a camera"),
    ],
)
def test_impossible_cameras_are_refused(fields, cause, write):
    with pytest.raises(InputError, match=f"camera.json: .*{cause}"):
        read_camera(write("camera.json", fields if isinstance(fields, str) else json.dumps(fields)))


@pytest.mark.parametrize(
    "text",
    [
        "800 0 320.5\n0 810 240\n0 0 1\n",
        "# K\r\n8e2,0,320.5\r\n0,810,240\r\n0,0,1",
        str(np.reshape(K, (3, 3))),
        json.dumps(
            {
                "class_name": "a",
                "extrinsic": [1] * 16,
                "intrinsic": {"intrinsic_matrix": [800, 0, 0, 0, 810, 0, 320.5, 240, 1]},
            }
        ),
    ],
)
def test_bare_matrices_and_open3d_s_columns(text, write):
    assert read_camera(write("K.txt", text)) == Camera(**PLAIN)
    assert read_camera(write("K.txt", text.encode("utf-16"))) == Camera(**PLAIN)


@pytest.mark.parametrize(
    "key", ["radial", "RadialDistortion", "kappa", "xi", "alpha_c", "gamma", "crop_x", "image_scale", "rotation", "k7"]
)
def test_an_unknown_key_is_named_unless_it_is_zero(key, write):
    assert read_camera(write("a.json", json.dumps(PLAIN | {key: 0}))) == Camera(**PLAIN)
    with pytest.raises(InputError, match=f"the key 'more.{key}' is not understood"):
        read_camera(write("a.json", json.dumps(PLAIN | {"more": {key: 0.2}})))


@pytest.mark.parametrize("keys", [("rotation", "translation"), ("cam_R_w2c", "cam_t_w2c")])
def test_a_file_may_say_where_the_camera_stands(keys, write):
    rounded = [[0.707, -0.707, 0], [-0.707, -0.707, 0], [0, 0, -1]]
    camera = read_camera(write("a.json", json.dumps(PLAIN | dict(zip(keys, (rounded, [1, 2, 500]), strict=True)))))
    np.testing.assert_allclose(camera.rotation, rounded, atol=1e-3)
    assert (camera.translation, camera.plane[1]) == ((1, 2, 500), 500)
    assert len({camera, Camera(**PLAIN, rotation=np.array(camera.rotation), translation=[1, 2, 500])}) == 1
    assert camera != Camera(**PLAIN)


def test_a_camera_that_moves_or_has_another_kind_of_rotation_has_no_place(write, caplog):
    moving = {k: PLAIN | {"cam_R_w2c": np.eye(3).tolist(), "cam_t_w2c": [0, 0, k]} for k in (1, 2)}
    assert read_camera(write("scene_camera.json", json.dumps(moving))) == Camera(**PLAIN)
    quaternion = PLAIN | {"rotation": [0, 0, 0, 1], "translation": [0, 0, 1]}
    assert read_camera(write("a.json", json.dumps(quaternion))) == Camera(**PLAIN)
    assert "rotation must be 9 finite numbers" in caplog.text
    with pytest.raises(InputError, match="needs both"):
        Camera(**PLAIN, rotation=np.eye(3))


def test_keys_that_cannot_change_the_projection_are_passed_over(write):
    numbers = "rms avg_reprojection_error nr_of_frames board_width square_size flags serial_number fps depth_scale "
    numbers += "focal_length focal_length_mm sensor_width aspectRatio framesCount camera_id baseline hfov elev"
    lists = "rvecs cam_R_w2c cam_t_w2c rotation translation R P dist_coeffs_std_dev image_points per_view_errors"
    fields = dict.fromkeys(numbers.split(), 3) | {key: [1, 2] for key in lists.split()}
    fields |= {"model": "D435i", "calibrated_by": "Ada", "fisheye_model": 0, "header": {"seq": 5}}
    assert read_camera(write("a.json", json.dumps(PLAIN | fields))) == Camera(**PLAIN)


@pytest.mark.parametrize(
    "text",
    [
        KALIBR,
        ROS.replace("plumb_bob", "equidistant").replace(str(LENS[:5]), str(WIDE)),
        ROS.replace("distortion_model: plumb_bob", "fisheye_model: 1").replace(str(LENS[:5]), str(WIDE)),
        json.dumps(PLAIN | {"model": "Kannala Brandt4", "coeffs": [*WIDE, 0], "w": 640, "h": 480}),
        json.dumps(
            PLAIN | {"camera_model": "OPENCV_FISHEYE", "w": 640, "h": 480} | {f"k{n + 1}": WIDE[n] for n in range(4)}
        ),
        json.dumps(PLAIN | {"distortion": WIDE, "size": [640, 480], "fisheye": True}),
    ],
)
def test_fisheye_files(text, write):
    assert read_camera(write("camera.yaml", text)) == Camera(**PLAIN, distortion=WIDE, size=(640, 480), fisheye=True)


@pytest.mark.parametrize("lens", [(), WIDE])
def test_a_fisheye_s_radius_follows_the_angle(lens):
    camera, angles = Camera(200, 210, 320, 240, lens, fisheye=True), np.radians([0, 20, 50, 80])
    points = np.c_[0.6 * np.sin(angles), -0.8 * np.sin(angles), np.cos(angles)] * 7
    radii = angles * (1 + sum(k * angles ** (2 * n + 2) for n, k in enumerate(lens)))
    pixels = np.outer(radii, (0.6 * 200, -0.8 * 210)) + np.array([320, 240])
    np.testing.assert_allclose(camera.project(points), pixels, atol=1e-9)
    np.testing.assert_allclose(camera.normalise(pixels), points[:, :2] / points[:, 2:], atol=1e-6)
    behind = np.r_[pixels, [(0, 0)]]
    assert camera.invertible(behind).tolist() == [True] * 4 + [False]
    with pytest.raises(InputError, match=r"cannot be undone at pixel \(0, 0\)"):
        camera.normalise(behind)


def test_ros_s_region_and_binning(write):
    info = f"width: 640\nheight: 480\nk: {K}\nbinning_x: %d\nbinning_y: %d\n"
    info += "roi: {x_offset: %d, y_offset: %d, width: %d, height: %d, do_rectify: false}"
    assert read_camera(write("a.yaml", info % ((0,) * 6))) == Camera(**PLAIN, size=(640, 480))
    assert read_camera(write("a.yaml", info % (2, 2, 0, 0, 0, 0))) == Camera(400, 405, 160, 119.75, size=(320, 240))
    assert read_camera(write("a.yaml", info % (2, 1, 100, 40, 400, 300))) == Camera(400, 810, 110, 200, size=(200, 300))


def test_a_camera_for_a_larger_picture_is_refused_unless_it_states_this_size(mask):
    for centre in ((159.5, 119.5), (156, 60), (80, 400)):
        with pytest.raises(InputError, match=r"principal point .* suits a larger picture than 160 x 120"):
            as_scene(mask, Camera(300, 300, *centre))
        assert as_scene(mask, Camera(300, 300, *centre, size=(160, 120))).camera.cx == centre[0]
