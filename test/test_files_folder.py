"""Image files and frame folders, as people really save them."""

import json

import numpy as np
import pytest
from camera_messages import COLOR, DEPTH_MM, FOCAL, encoded, write_folder
from PIL import Image

from affordance_ros.camera.settings import InputConfig
from affordance_ros.errors import AffordanceError
from affordance_ros.files.folder import open_files

GREY = COLOR[..., 0]
EXIF_ORIENTATION = 0x0112


def frames(path, **settings):
    return {
        item.name: item.load().frame for item in open_files(path, InputConfig(**settings)).items
    }


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "frames [1]", ["a"])


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (GREY, np.dstack([GREY] * 3)),
        (GREY.astype(np.uint16) * 257, np.dstack([GREY] * 3)),
        (COLOR[..., ::-1].astype(np.uint16) * 257, COLOR),
        (np.dstack([COLOR[..., ::-1], GREY | 255]), COLOR),
        (np.dstack([COLOR[..., ::-1], GREY * 0]), COLOR),
        (
            np.dstack([COLOR[..., ::-1], (GREY > 99) * np.uint8(255)]),
            np.where(GREY[..., None] > 99, COLOR, 255),
        ),
    ],
    ids=["grey", "16-bit grey", "16-bit colour", "opaque", "padding", "cut-out"],
)
def test_kinds_of_png(tmp_path, stored, expected):
    (tmp_path / "Füße 1.2.PNG").write_bytes(encoded(stored))
    assert np.array_equal(frames(tmp_path / "Füße 1.2.PNG")["Füße 1.2"].color, expected)


@pytest.mark.parametrize(("mode", "name"), [("P", "a.png"), ("CMYK", "a.JPG"), ("RGB", "a.webp")])
def test_other_modes(tmp_path, mode, name):
    Image.new("RGB", (20, 10), (255, 102, 0)).convert(mode).save(tmp_path / name)
    np.testing.assert_allclose(frames(tmp_path / name)["a"].color[5, 5], (255, 102, 0), atol=4)


def test_exif_turns_a_photograph_but_not_colour_that_depth_is_registered_to(folder):
    exif = Image.Exif()
    exif[EXIF_ORIENTATION] = 6
    Image.fromarray(COLOR).save(folder / "color" / "a.png", exif=exif)
    assert np.array_equal(frames(folder / "color" / "a.png")["a"].color, np.rot90(COLOR, -1))
    assert np.array_equal(frames(folder)["a"].color, COLOR)


def test_a_malformed_exif_tag_does_not_cost_the_photograph(tmp_path):
    exif = Image.Exif()
    exif[EXIF_ORIENTATION], exif[0x010F] = 6, "Maker"
    text_as_resolution = exif.tobytes().replace(b"\x01\x0f", b"\x01\x1a")
    Image.fromarray(COLOR).save(tmp_path / "a.jpg", exif=text_as_resolution)
    assert frames(tmp_path / "a.jpg")["a"].color.shape == (160, 120, 3)


@pytest.mark.parametrize("names", [["f1", "F2", "f10", "g"], ["1.25", "1.5", "10.0"]])
def test_natural_order_at_thirty_hertz(tmp_path, names):
    write_folder(tmp_path, names)
    for junk in "._f1.png", "Thumbs.db":
        (tmp_path / "color" / junk).write_text("junk")
    found = frames(tmp_path)
    assert list(found) == names
    assert found[names[2]].stamp_ns == 66_666_666


def test_a_frame_without_depth_is_kept_and_reported(tmp_path):
    (write_folder(tmp_path, "ab") / "depth" / "a.png").unlink()
    first, second = (item.load() for item in open_files(tmp_path, InputConfig()).items)
    assert first.frame.depth_m is None and "has no depth image" in first.warnings[0]
    assert second.frame.depth_m[0, 0] == pytest.approx(DEPTH_MM[0, 0] / 1000)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_camera_json_as_windows_saves_it(folder, encoding):
    camera = {**json.loads((folder / "camera.json").read_text()), "width": 160.0, "fx": "150"}
    (folder / "camera.json").write_text(json.dumps(camera, indent="\t"), encoding, newline="\r\n")
    assert frames(folder)["a"].intrinsics.fx == FOCAL


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"fx"', '"f_x"', "fx: Field required"),
        ("150.0", "NaN", "fx=nan"),
        ("150.0", "0.9", "do not fit"),
        ("150.0", "150,5", "not valid JSON .*line 1"),
        ('"fx"', '"fx": 99, "fx"', "stands twice"),
        ("160", "180", "is 160x120 but camera.json is for 180x120"),
        ("160", "1" + "0" * 400, "use sides of"),
    ],
)
def test_wrong_camera_json(folder, old, new, words):
    path = folder / "camera.json"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(AffordanceError, match=words):
        frames(folder)


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("camera.json", None, "camera.json is missing"),
        ("camera.json", b"[]", "give width, height"),
        ("color/a.png", None, "holds no images"),
        ("color/a.png", b"", "a.png: the data is not an image"),
        ("color/a.jpg", b"", "share a name"),
        ("depth/a.png", encoded(GREY), "a.png: the depth image is not 16-bit"),
        ("depth/a.png", encoded(DEPTH_MM)[:999], "a.png: the image is damaged"),
        ("depth/a.png", encoded(DEPTH_MM[:, :100]), "depth is 100x120 but colour is 160x120"),
    ],
    ids=range(8),
)
def test_faults_name_the_file(folder, name, data, words):
    if data is None:
        (folder / name).unlink()
    else:
        (folder / name).write_bytes(data)
    with pytest.raises(AffordanceError, match=words):
        frames(folder)


def test_depth_that_matches_no_image_is_not_silently_dropped(folder):
    (folder / "depth" / "a.png").rename(folder / "depth" / "a_depth.png")
    with pytest.raises(AffordanceError, match=r"such as a\.png"):
        frames(folder)


def test_a_folder_has_a_workspace_but_no_tf(folder):
    excluded = frames(folder, workspace="-9 -9 0 9 9 1.0005")["a"].excluded
    assert np.array_equal(excluded, DEPTH_MM > 1000)
    with pytest.raises(AffordanceError, match="has no TF"):
        frames(folder, target_frame="base_link")
