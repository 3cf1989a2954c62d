"""Bags of each format, whole and cut off."""

import shutil
import sqlite3
import tracemalloc
from contextlib import ExitStack, closing

import numpy as np
import pytest
from camera_messages import (
    BODY_FROM_OPTICAL_XYZW,
    COLOR,
    DEPTH_MM,
    OPTICAL,
    TOPICS,
    cloud,
    compressed,
    encoded,
    image,
    info,
    mug,
    rays,
    recording,
    result_with,
    tf,
    write_bag,
)
from rosbags.highlevel import AnyReader

from affordance_ros.camera.settings import InputConfig
from affordance_ros.errors import AffordanceError
from affordance_ros.files.bag_writer import BagWriter, result_types
from affordance_ros.files.inputs import open_input
from affordance_ros.files.messages import RESULT_TYPE, result_message

KINDS = [
    ("mcap", None),
    ("mcap", "STORAGE"),
    ("mcap", "FILE"),
    ("sqlite3", None),
    ("sqlite3", "MESSAGE"),
    ("ros1", None),
    ("ros1", "LZ4"),
]
RGB, DEPTH, IR = image(COLOR, "rgb8"), image(DEPTH_MM, "16UC1"), image(COLOR[..., 0], "mono8")
JPEG = compressed(encoded(COLOR, ".jpg"), "rgb8; jpeg compressed bgr8")
PACKED = compressed(bytes(12) + encoded(DEPTH_MM), "16UC1; compressedDepth png")


def read(path, **settings):
    with ExitStack() as stack:
        source = open_input(path, InputConfig(**settings), stack)
        return [(item, item.load()) for item in source.items]


def discovered(tmp_path, messages, **settings):
    shutil.rmtree(tmp_path / "bag", ignore_errors=True)
    path, _ = write_bag(tmp_path / "bag", [(topic, 1, one) for topic, one in messages.items()])
    with ExitStack() as stack:
        return open_input(path, InputConfig(**settings), stack).details["topics"]


def check_frames(frames):
    for index, (item, view) in enumerate(frames):
        assert item.name == str(round((10 + index / 30) * 1e9))
        assert np.array_equal(view.frame.color, COLOR)
        assert np.array_equal(np.nan_to_num(view.frame.depth_m * 1000).round(), DEPTH_MM)


@pytest.mark.parametrize(("kind", "compression"), [*KINDS, ("ros1", "BZ2")])
def test_every_frame_of_every_format(tmp_path, caplog, kind, compression):
    late_mount = "/tf_static", 99, tf("base_link", OPTICAL, (0, 0, 1), BODY_FROM_OPTICAL_XYZW)
    written = write_bag(tmp_path / "new" / "bag", [*recording(4), late_mount], kind, compression)
    moved = (tmp_path / "new").rename(tmp_path / "try #1")
    for path in written:
        frames = read(moved / path.relative_to(tmp_path / "new"), target_frame="base_link")
        assert not caplog.text
        check_frames(frames)
        assert [view.target_from_camera[2, 3] for _, view in frames] == [1] * 4


@pytest.mark.parametrize(("kind", "compression"), KINDS)
def test_a_cut_off_bag_keeps_what_was_readable(tmp_path, caplog, kind, compression):
    noise = np.random.default_rng(0)
    # Without something that differs in every frame, compression would leave nothing to cut.
    messages = [
        one
        for message in recording(16)
        for one in (message, ("/affordance/noise", message[1], compressed(noise.bytes(40_000), "")))
    ]
    path, file = write_bag(tmp_path / "bag", messages, kind, compression)
    (tmp_path / "bag" / "metadata.yaml").unlink(missing_ok=True)
    whole = file.read_bytes()
    for share, fewest in (0.999, 15), (0.7, 9), (0.3, 3):
        file.write_bytes(whole[: int(share * len(whole))])
        caplog.clear()
        frames = read(path)
        check_frames(frames)
        assert fewest <= len(frames) <= share * 16 + 2
        assert "cut off or damaged" in caplog.text or len(frames) == 16
    for start in whole[:30], b"":
        file.write_bytes(start)
        with pytest.raises(AffordanceError, match="no readable messages"):
            read(path)


def test_damage_inside_costs_only_its_chunk(tmp_path, caplog):
    path, file = write_bag(tmp_path / "bag", recording(40), compression="STORAGE")
    data = file.read_bytes()
    start = data.index(b"\x28\xb5\x2f\xfd", len(data) // 5)
    file.write_bytes(data[:start] + bytes(4) + data[start + 4 :])
    names = [item.name for item, _ in read(path)]
    assert 27 <= len(set(names)) == len(names) < 40 and names[-1] == "11300000000"
    assert "damaged inside" in caplog.text


def test_the_write_ahead_log_of_a_killed_recorder_is_read(tmp_path):
    path, file = write_bag(tmp_path / "bag", recording(3), "sqlite3")
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.executescript(
            "CREATE TEMP TABLE late AS SELECT * FROM messages WHERE id > 3;"
            "DELETE FROM messages WHERE id > 3; PRAGMA journal_mode = WAL;"
            "INSERT INTO messages SELECT * FROM late;"
        )
        shutil.copytree(path, tmp_path / "killed")
    assert len(read(tmp_path / "killed")) == 3


def test_split_files_play_in_order_and_repeated_stamps_keep_their_own_names(tmp_path):
    (tmp_path / "split").mkdir()
    for number, count in (2, 2), (10, 1):
        _, file = write_bag(tmp_path / str(number), recording(count))
        file.rename(tmp_path / "split" / f"split_{number}.mcap")
    assert [(item.name, item.restarted) for item, _ in read(tmp_path / "split")] == [
        ("10000000000", False),
        ("10033333333", False),
        ("10000000000-2", True),
    ]


@pytest.mark.parametrize("kind", ["mcap", "sqlite3", "ros1"])
def test_memory_does_not_grow_with_length(tmp_path, kind):
    peaks = []
    for count in 40, 200:
        path, _ = write_bag(tmp_path / str(count), recording(count), kind)
        with ExitStack() as stack:
            source = open_input(path, InputConfig(), stack)
            tracemalloc.start()
            assert sum(1 for _ in source.items) == count
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    assert peaks[1] - peaks[0] < 5 * (COLOR.nbytes + DEPTH_MM.nbytes)


def test_discovery_in_a_full_realsense_recording(tmp_path):
    messages = {
        "/head/color/image_raw": RGB,
        "/head/color/image_raw/compressed": JPEG,
        "/head/color/camera_info": info(),
        "/head/infra1/image_rect_raw": IR,
        "/head/depth/image_rect_raw": image(DEPTH_MM, "16UC1", frame="depth"),
        "/head/depth/camera_info": info(frame="depth"),
        "/head/depth/color/points": cloud(rays()),
        "/head/aligned_depth_to_color/image_raw/compressedDepth": PACKED,
        "/head/aligned_depth_to_color/image_raw/compressed": compressed(b"", "16UC1; jpeg"),
        "/head/aligned_depth_to_color/image_raw/zstd": compressed(b"", "zstd"),
        "/affordance/overlay": RGB,
    }
    assert discovered(tmp_path, messages) == {
        "color": "/head/color/image_raw",
        "depth": "/head/aligned_depth_to_color/image_raw/compressedDepth",
        "info": "/head/color/camera_info",
    }
    found = discovered(tmp_path, messages, depth_topic="head/depth/image_rect_raw", compressed=True)
    assert found["depth_info"] == "/head/depth/camera_info" and found["color"].endswith(
        "compressed"
    )


def test_discovery_of_odd_names_and_of_colour_alone(tmp_path):
    found = discovered(tmp_path, {"/a": RGB, "/b": DEPTH, "/ir/image": DEPTH, "/c": info()})
    assert found == {"color": "/a", "depth": "/b", "info": "/c"}
    found = discovered(tmp_path, {"/cam/a": RGB, "/cam/points": cloud(rays()), "/c": info()})
    assert found["depth"] == "/cam/points"
    lidar = cloud(rays(), frame="lidar")
    assert discovered(tmp_path, {"/webcam": JPEG, "/ouster/points": lidar}) == {"color": "/webcam"}


def test_two_cameras_are_listed_and_one_option_picks_a_whole_camera(tmp_path):
    streams = {"color/image_raw": RGB, "depth/image_raw": DEPTH, "color/camera_info": info()}
    messages = {f"/{side}/{name}": one for side in "ab" for name, one in streams.items()}
    with pytest.raises(AffordanceError, match="--color-topic one of /a/color/image_raw, /b/color"):
        discovered(tmp_path, messages)
    found = discovered(tmp_path, messages, color_topic="/b/color/image_raw")
    assert list(found.values()) == [f"/b/{name}" for name in streams]
    with pytest.raises(AffordanceError, match="/c is not in the bag; use one of /a/color"):
        discovered(tmp_path, messages, color_topic="/c")


def test_bags_that_cannot_give_frames_say_why(tmp_path):
    with pytest.raises(AffordanceError, match="no CameraInfo"):
        discovered(tmp_path, {"/color": RGB, "/depth": DEPTH})
    with pytest.raises(AffordanceError, match="no colour images; its topics are /depth"):
        discovered(tmp_path, {"/depth": DEPTH})
    late = [(TOPICS.color, 1, RGB), (TOPICS.depth, 1, image(DEPTH_MM, "16UC1", 1.2))]
    path, _ = write_bag(tmp_path / "late", [*late, (TOPICS.info, 1, info())])
    with pytest.raises(AffordanceError, match="200 ms apart"):
        read(path)


def test_a_results_bag_opens_with_nothing_but_its_own_definitions(tmp_path):
    with closing(BagWriter(tmp_path / "bag")) as writer:
        writer.write_result(
            result_with(mug(7), mug(8, position=None), stamp_ns=2_500_000_001), "map"
        )
    with AnyReader([tmp_path / "bag"]) as reader:
        [(connection, _, data)] = (one for one in reader.messages() if "objects" in one[0].topic)
        message = reader.deserialize(data, connection.msgtype)
    assert (message.header.stamp.nanosec, message.header.frame_id) == (500_000_001, "map")
    assert [(item.id, item.has_position) for item in message.objects] == [(7, True), (8, False)]
    assert message.objects[0].grasps[0].pose.position.z == 0.6
    with pytest.raises(AffordanceError, match="exists"):
        BagWriter(tmp_path / "bag")


def test_rclpy_reads_what_rosbags_writes():
    serialization = pytest.importorskip("rclpy.serialization", reason="ROS 2 is not installed")

    def ros_class(name):
        package, _, leaf = name.split("/")
        return getattr(pytest.importorskip(f"{package}.msg"), leaf)

    result, store = result_with(mug(box=(1, np.float32(2), 3, 4), id=np.int64(3))), result_types()
    data = store.serialize_cdr(result_message(result, "map", store.types.get), RESULT_TYPE)
    read_back = serialization.deserialize_message(bytes(data), ros_class(RESULT_TYPE))
    assert read_back == result_message(result, "map", ros_class)
    assert read_back.objects[0].box.y1 == 2.0
