import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from recog import Camera, InputError, Region, Scene
from recog.io import Reading, as_scene, read_picture

SUFFIXES = [".png", ".PNG", ".tif", ".TIFF", ".bmp", ".webp"]


def paletted(indices, colours):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.ravel(colours).tolist())
    return image


def painted(mask, inside, outside, dtype=np.uint8):
    return np.array([outside, inside], dtype)[mask.astype(int)]


FORMS = {
    "1 bit": lambda m: m,
    "1 bit, dark on light": lambda m: ~m,
    "0/1": lambda m: painted(m, 1, 0),
    "0/255": lambda m: painted(m, 255, 0),
    "two greys": lambda m: painted(m, 90, 200),
    "16 bit": lambda m: painted(m, 65535, 0, np.uint16),
    "16 bit 0/1": lambda m: painted(m, 1, 0, np.uint16),
    "red on black": lambda m: painted(m, (255, 0, 0), (0, 0, 0)),
    "equally bright colours": lambda m: painted(m, (255, 0, 0), (0, 130, 0)),
    "opaque RGBA": lambda m: painted(m, (255, 255, 255, 255), (0, 0, 0, 255)),
    "alpha only": lambda m: painted(m, (0, 0, 0, 255), (0, 0, 0, 0)),
    "grey and alpha": lambda m: painted(m, (255, 255), (255, 0)),
    "cut-out": lambda m: np.dstack([np.random.default_rng(0).integers(0, 256, (*m.shape, 3)), m * 255]).astype("u1"),
    "palette": lambda m: paletted(m, [(0, 0, 0), (128, 0, 0)]),
    "palette, black object": lambda m: paletted(m, [(255, 255, 255), (0, 0, 0)]),
    "palette, black object first": lambda m: paletted(~m, [(0, 0, 0), (255, 255, 255)]),
    "palette, all black": lambda m: paletted(m, [(0, 0, 0), (0, 0, 0)]),
}


def image_of(form):
    return form if isinstance(form, Image.Image) else Image.fromarray(form)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_mask_gives_its_pixels(form, suffix, mask, frame, tmp_path):
    value, path = FORMS[form](mask), tmp_path / f"mask{suffix}"
    image_of(value).save(path)
    for given in (path, value, image_of(value)):
        scene = as_scene(given)
        assert np.array_equal(frame(scene), mask)
        (region,) = scene.regions
        assert (region.x, region.y, region.mask.shape, region.single) == (30, 22, (83, 96), False)
        assert region.mask.dtype == bool
        assert region.mask.flags.carray


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_file_types_and_odd_paths(suffix, mask, frame, tmp_path):
    path = tmp_path / f"pièce 部品 №1{suffix}"
    Image.fromarray(painted(mask, 255, 0)).save(path, lossless=True)
    scene = as_scene(path)
    assert scene.name == str(path)
    assert np.array_equal(frame(scene), mask)


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", ">u2", "i4", "u4", "i8", "u8", "f2", "f4", ">f8"])
def test_arrays_of_any_type_and_layout_stay_unchanged(dtype, mask, frame):
    strided = np.repeat(mask, 2, axis=1).astype(dtype)[:, ::2]
    for array in (strided, np.asfortranarray(strided), strided[..., None], strided[None], np.dstack([strided] * 3)):
        array.flags.writeable = False
        scene = as_scene(array)
        assert np.array_equal(frame(scene), mask)
        assert not np.shares_memory(scene.regions[0].mask, array)
    assert np.array_equal(frame(as_scene(strided.tolist())), mask)


@pytest.mark.parametrize(
    ("name", "dtype", "channels"), [("a.tif", "f4", 1), ("a.tif", "f8", 1), ("a.png", "u2", 3), ("a.tif", "u2", 3)]
)
def test_deep_samples_keep_their_low_bits(name, dtype, channels, mask, frame, tmp_path):
    assert cv2.imwrite(str(tmp_path / name), np.dstack([mask] * channels).astype(dtype))
    assert np.array_equal(frame(as_scene(tmp_path / name)), mask)


@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize("quality", [40, 75, 95])
def test_a_mask_saved_as_jpeg(quality, inverted, mask, frame, tmp_path):
    Image.fromarray(mask ^ inverted).convert("RGB").save(tmp_path / "mask.jpg", quality=quality)
    assert np.array_equal(frame(as_scene(tmp_path / "mask.jpg")), mask)


def test_soft_edges_are_cut_at_half(mask, frame):
    soft = cv2.GaussianBlur(painted(mask, 255, 0), (0, 0), 1)
    for form in (soft, 255 - soft, soft / 255, np.dstack([0 * soft, soft]), Image.fromarray(soft).quantize()):
        assert np.array_equal(frame(as_scene(form)), soft > 127)


def test_tight_crops_and_masks_cut_by_the_frame(mask, frame):
    block = np.ones((40, 60), bool)
    block[:12, :15] = block[-6:, -8:] = False
    for shape in (mask[22:105, 30:126], mask[:, 60:], mask[40:, :100]):
        assert np.array_equal(frame(as_scene(shape)), shape)
        assert np.array_equal(frame(as_scene(painted(shape, 0, 255))), shape)
    assert np.array_equal(frame(as_scene(block)), block)


def test_options_overrule_detection(mask, frame):
    assert np.array_equal(frame(as_scene(mask, reading=Reading(foreground="dark"))), ~mask)
    assert np.array_equal(frame(as_scene(~mask, reading=Reading(foreground="light"))), ~mask)
    assert np.array_equal(as_scene(mask * np.uint8(90), reading=Reading(kind="photograph")).photograph, mask * 90)
    assert as_scene(mask, reading=Reading(kind="labels")).regions[0].single
    assert as_scene(mask, reading=Reading(label="bracket")).regions[0].label == "bracket"
    labels = mask * (1 + (np.arange(160) > 70))
    assert np.array_equal(frame(as_scene(labels, reading=Reading(foreground=2))), labels == 2)
    (joined,) = as_scene(labels, reading=Reading(kind="mask")).regions
    assert joined.mask.sum() == mask.sum()
    with pytest.raises(InputError, match="kind must be one of"):
        Reading(kind="picture")


@pytest.mark.parametrize(
    "form",
    [
        lambda ids: ids.astype(np.uint8),
        lambda ids: (ids * 85).astype(np.uint8),
        lambda ids: (ids * 1000).astype(np.uint16),
        lambda ids: np.where(ids, ids, 255).astype(np.uint8),
        lambda ids: paletted(ids, [(0, 0, 0), (128, 0, 0), (0, 0, 0), (128, 0, 0)]),
        lambda ids: np.array([(0, 0, 0), (0, 0, 200), (200, 0, 0), (0, 200, 0)], np.uint8)[ids],
    ],
)
def test_label_images_give_one_region_for_each_instance(form, mask, tmp_path):
    ids = mask * (1 + (np.arange(160) > 70))
    ids[100:118, 130:160] = ids[2:9, 140:150] = 3
    image_of(form(ids)).save(tmp_path / "labels.png")
    regions = as_scene(tmp_path / "labels.png").regions
    assert [region.single for region in regions] == [True] * 3
    for number, region in enumerate(regions, 1):
        assert np.array_equal(np.argwhere(region.mask) + np.array([region.y, region.x]), np.argwhere(ids == number))


def test_a_flat_shaded_rendering_is_one_object_not_labels():
    cube = np.zeros((120, 160), np.uint8)
    for shade, face in [
        (230, [(80, 10), (125, 35), (80, 60), (35, 35)]),
        (170, [(35, 35), (80, 60), (80, 110), (35, 85)]),
        (120, [(125, 35), (80, 60), (80, 110), (125, 85)]),
    ]:
        cv2.fillPoly(cube, [np.array(face)], shade)
    assert np.array_equal(as_scene(cube).photograph, cube)
    assert len(as_scene(cube, reading=Reading(kind="labels")).regions) == 3


def test_a_stack_of_masks_gives_instances(mask):
    regions = as_scene(np.stack([mask, mask[::-1]])[:, None]).regions
    assert [(region.y, region.single) for region in regions] == [(22, True), (15, True)]


def test_blank_pictures_and_noise_hold_nothing():
    noise = np.random.default_rng(0).random((200, 300)) < 0.5
    for pixels in (np.zeros((9, 9)), np.ones((9, 9), bool), np.full((9, 9, 3), 255, np.uint8), [[255]], noise):
        scene = as_scene(pixels)
        assert (scene.regions, scene.photograph) == ((), None)


@pytest.mark.parametrize(("gain", "offset"), [(257, 0), (16, 0), (1, 30_000)])
def test_a_16_bit_photograph_keeps_its_contrast(gain, offset, tmp_path):
    photograph = np.random.default_rng(0).integers(0, 256, (60, 80))
    Image.fromarray((photograph * gain + offset).astype(np.uint16)).save(tmp_path / "deep.png")
    assert np.abs(as_scene(tmp_path / "deep.png").photograph - photograph).max() <= 1


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_once(orientation, suffix, mask, frame, tmp_path):
    stored, path = Image.fromarray(painted(mask, 255, 0)), tmp_path / f"turned{suffix}"
    stored.getexif()[0x0112] = orientation
    stored.save(path, exif=stored.getexif(), quality=95, lossless=True)
    upright = np.asarray(ImageOps.exif_transpose(stored)) > 127
    assert np.array_equal(frame(as_scene(path)), upright)
    assert np.array_equal(read_picture(path) > 127, upright)
    with path.open("rb") as file:
        assert np.array_equal(frame(as_scene(Image.open(file))), upright)


def test_a_camera_for_another_size_is_refused(mask):
    assert as_scene(mask, Camera(200, 200, 80, 60, size=(160, 120))).camera.fx == 200
    with pytest.raises(InputError, match=r"160 x 120, but the camera is for 120 x 160 .*EXIF"):
        as_scene(mask, Camera(200, 200, 60, 80, size=(120, 160)))


def test_a_scene_made_in_python_is_cropped_tightly(mask):
    (region,) = as_scene(Scene(regions=(Region(mask * 7.0, x=5, label="a"),))).regions
    assert (region.x, region.y, region.label, region.mask.dtype, region.mask.sum()) == (35, 22, "a", bool, mask.sum())


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (None, "the scene is None"),
        (b"PNG", "real numbers"),
        (["a.png", "b.png"], "find_all takes many"),
        (np.random.default_rng(0).random((2, 30)), r"points have the shape \(n, 2\)"),
        (np.random.default_rng(0).random((30, 3)), r"points have the shape \(n, 2\)"),
        ([(1, 2), (3.4e38, 0)], r"3\.4e\+38 is no place"),
        ([[1, 2], [3]], "cannot be made an array"),
        (np.zeros(5), r"shape \(height, width\)"),
        (np.zeros((0, 5)), r"shape \(height, width\)"),
        (np.full((4, 4), np.nan), "row 0, column 0 is not a finite"),
        ([(1, 2), (3, np.inf)], "row 1, column y"),
        (np.random.default_rng(0).random((3, 40, 40)), "channels last"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), "400,000,000 pixels are more than the limit"),
        (np.arange(3000).reshape(50, 60).repeat(6, 0).repeat(6, 1), "2,999 regions"),
    ],
)
def test_unusable_values_name_the_cause(value, cause):
    with pytest.raises(InputError, match=cause):
        as_scene(value)


@pytest.mark.parametrize("suffix", [*SUFFIXES[1:], ".jpg"])
@pytest.mark.parametrize("kept", [0.02, 0.6])
def test_a_cut_file_is_named(suffix, kept, mask, tmp_path):
    path = tmp_path / f"cut{suffix}"
    Image.fromarray(painted(mask, 255, 0)).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size) + 2])
    with pytest.raises(InputError, match=f"cut{suffix}: the picture is damaged"):
        as_scene(path)


def test_other_faults_of_files(write, mask, tmp_path):
    Image.fromarray(mask).save(tmp_path / "pages.tif", save_all=True, append_images=[Image.fromarray(~mask)])
    Image.fromarray(mask).save(tmp_path / "small.png")
    data = (tmp_path / "small.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 50_000, 50_000) + data[24:29]
    for path, cause in [
        (tmp_path / "absent.png", "no such file"),
        (tmp_path / "pages.tif", "several pages"),
        (write("empty.png", b""), "the file is empty"),
        (write("page.png", "<html>"), "not a PNG"),
        (write("huge.png", data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]), "than the limit"),
    ]:
        with pytest.raises(InputError, match=f"{path.name}: .*{cause}"):
            as_scene(path)


@pytest.mark.parametrize("order", ["<", ">"])
def test_a_planar_16_bit_tiff(order, write):
    planes = np.random.default_rng(0).integers(0, 256, (3, 6, 8))
    data = (planes * 257).astype(f"{order}u2").tobytes()
    lists = struct.pack(f"{order}9I", 16, 16, 16, 8, 104, 200, 96, 96, 96)
    at = 8 + len(data)
    tags = [(256, 1, 8), (257, 1, 6), (258, 3, at), (262, 1, 2), (273, 3, at + 12), (277, 1, 3), (279, 3, at + 24)]
    directory = b"".join(
        struct.pack(f"{order}HHII", tag, 4, count, value) for tag, count, value in [*tags, (284, 1, 2)]
    )
    header = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, at + len(lists))
    path = write("planar.tif", header + data + lists + struct.pack(f"{order}H", 8) + directory + bytes(4))
    assert np.array_equal(read_picture(path), np.moveaxis(planes, 0, 2))
