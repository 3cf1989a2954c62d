"""Other ways to start the nodes: on a bag, remapped, recording, and set up wrongly."""

import ctypes
import json
import os
import re
import resource
import signal
import struct
import subprocess
import sys
import threading
import time
from array import array
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

import numpy as np
import ros_rig as rig

# isort: split
import camera_messages as recorded
import pytest
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rosbags.highlevel import AnyReader
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CompressedImage, Image, LaserScan

from affordance_ros.camera.headers import stamp_of
from affordance_ros.camera.settings import InputConfig
from affordance_ros.files.inputs import open_input
from affordance_ros.files.messages import header_message
from affordance_ros.grasp import load_hand
from affordance_ros.ros import doctor, transport
from affordance_ros.ros.camera import Camera, resolve_topics
from affordance_ros.ros.frames import transform_message
from affordance_ros.ros.layout import BAD_RECORDING, BAD_SETUP
from affordance_ros.ros.message_types import message_type
from affordance_ros.simulation.scene import pose

COLOR, DEPTH = "/head/rgb/compressed", "/head/z/compressedDepth"


def compressed_bag(path):
    """Five seconds from a camera with names of its own, on a robot."""
    seen, camera = rig.view(), rig.view().frame.intrinsics
    color = recorded.encoded(seen.frame.color[..., ::-1], ".jpg")
    depth_mm = np.rint(np.nan_to_num(seen.frame.depth_m) * 1000).astype(np.uint16)
    depth = bytes(12) + recorded.encoded(depth_mm)
    placed = seen.world_from_camera
    turn = Rotation.from_matrix(placed[:3, :3]).as_quat()
    messages = [("/tf_static", 10.0, recorded.tf("mast", recorded.OPTICAL, xyzw=turn))]
    for at in 10 + np.arange(20) / 4:
        messages += [
            ("/tf", at, recorded.tf("base_link", "mast", placed[:3, 3], time_s=at)),
            ("/head/camera_info", at, recorded.info(camera.width, camera.height, camera.fx)),
            (COLOR, at, recorded.compressed(color, "rgb8; jpeg compressed bgr8", at)),
            (DEPTH, at, recorded.compressed(depth, "16UC1; compressedDepth png", at)),
        ]
    return recorded.write_bag(path, messages)[0]


def send_corrupt_depth(nodes):
    """Noise, cut PNGs and RVL of a huge declared size, each beside a sound colour image."""
    outlets = [nodes.node.create_publisher(CompressedImage, topic, 10) for topic in (COLOR, DEPTH)]
    nodes.until(lambda: all(outlet.get_subscription_count() for outlet in outlets))
    rng, frame = np.random.default_rng(0), rig.view().frame
    jpeg, png = recorded.encoded(frame.color, ".jpg"), recorded.encoded(np.ones((480, 640), "u2"))
    damaged = [
        ("png", lambda: png[: rng.integers(len(png) - 40)]),
        ("png", lambda: png[:40] + rng.bytes(500)),
        ("rvl", lambda: struct.pack("<II", 640, 480) + rng.bytes(4 * rng.integers(200))),
        ("rvl", lambda: struct.pack("<II", 2**31, 2**31) + rng.bytes(40)),
    ]
    base = header_message(0, "base_link", message_type)
    # As in the bag: the stopped clock may file this message before any of the recorded frames.
    mount = transform_message(base, "mast", pose(rig.view().world_from_camera[:3, 3]))
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    fixed = nodes.node.create_publisher(message_type("tf2_msgs/TFMessage"), "/tf_static", latched)
    fixed.publish(fixed.msg_type(transforms=[mount]))
    results, lines = len(nodes.results), nodes.log().count("\n")
    for index in range(200):
        header = header_message((2000 + index) * 10**7, recorded.OPTICAL, message_type)
        codec, make = damaged[index % len(damaged)]
        formats = ("jpeg", jpeg), (f"16UC1; compressedDepth {codec}", bytes(12) + make())
        for outlet, (kind, data) in zip(outlets, formats, strict=True):
            outlet.publish(CompressedImage(header=header, format=kind, data=array("B", data)))
        time.sleep(0.005)
    nodes.until(lambda: re.search("RVL|PNG|2147483648", nodes.log()))
    assert len(nodes.results) == results and nodes.log().count("\n") - lines <= 20


def test_a_looping_compressed_bag_on_simulated_time_is_recorded(tmp_path):
    bag, record, parameters = compressed_bag(tmp_path / "in"), tmp_path / "out", tmp_path / "p.yaml"
    parameters.write_text(
        "/**:\n  ros__parameters:\n    target_frame: base_link\n    max_range_m: 3\n"
        "    workspace: [-0.5, -0.5, -0.1, 0.5, 0.5, 0.5]\n    hand: franka\n"
    )
    options = ["--use-sim-time", f"--record={record}", f"--params-file={parameters}"]
    options += ["--hand=icub", "--ros-args"]  # an option beats the file, even at its default
    options += ["-r", f"camera/camera/color/image_raw:={COLOR}"]
    options += ["-r", f"camera/camera/aligned_depth_to_color/image_raw:={DEPTH}"]
    with rig.Nodes("bag", tmp_path, *options) as nodes:
        player = nodes.enter_context(subprocess.Popen([*rig.AFFORDANCE, "replay", bag, "--loop"]))
        nodes.callback(player.kill)
        result = nodes.settled(rig.FIRST_START_S)
        assert result.header.frame_id == "base_link" and 10e9 <= stamp_of(result) < 15e9
        assert rig.nearest(result, "mug", "base_link").grasps

        assert nodes.until(lambda: nodes.plan(label="any").link) == load_hand("icub").link.name

        jumps = int(nodes.status("running")[1]["time_jumps"])
        nodes.until(lambda: int(nodes.status()[1]["time_jumps"]) > jumps)
        assert rig.nearest(nodes.next_result(lambda later: later.objects), "mug", "base_link")
        assert "use_sim_time" not in nodes.log()
        assert nodes.node.count_subscribers("/clock") == 1

        # A clock that stands still must not keep the last frame fresh.
        player.kill()
        nodes.set("max_age_s", 0.5)
        nodes.until(lambda: (reply := nodes.plan(label="any")).code == reply.NO_FRESH_FRAME)
        nodes.status("stopped")

        send_corrupt_depth(nodes)
        nodes.interrupt()

    with AnyReader([record]) as reader:
        results = [c for c in reader.connections if c.topic == "/bag/affordance/objects"]
        messages = [reader.deserialize(raw, c.msgtype) for c, _, raw in reader.messages(results)]
        kept = {
            c.topic
            for c in reader.connections
            if c.ext.offered_qos_profiles[0].durability.name == "TRANSIENT_LOCAL"
        }
    assert kept == {"/tf_static", "/head/camera_info"}
    assert stamp_of(result) in map(stamp_of, messages)
    with ExitStack() as stack:
        items = open_input(record, InputConfig(target_frame="base_link"), stack).items
        item = next(item for item in items if item.stamp_ns == stamp_of(result))
        assert item.load().target_from_camera == pytest.approx(rig.view().world_from_camera)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--hand", "claw"], "franka"),
        (["--ros-args", "-p", "target_fram:=map"], "did you mean 'target_frame'"),
        (["--ros-args", "-p", "max_range_m:=far"], "give a float"),
        (["--color-topic", "my camera"], "color_topic is 'my camera'"),
        (["--params-file", "absent.yaml"], "absent.yaml"),
        (["--ros-args", "-p", "Hand:=franka"], "did you mean 'hand'"),
    ],
)
def test_a_wrong_set_up_ends_with_one_line(options, words):
    command = [*rig.AFFORDANCE, "up", *options]
    done = subprocess.run(command, capture_output=True, text=True, timeout=rig.PATIENCE_S)
    assert done.returncode == BAD_SETUP and "Traceback" not in done.stderr
    assert words in done.stderr.splitlines()[-1]


def test_a_signal_that_lands_on_another_thread_ends_the_process(tmp_path):
    with rig.Nodes("signalled", tmp_path, "--no-autostart") as nodes:
        nodes.status("not active")
        pid = nodes.process.pid
        thread = max(int(task.name) for task in Path(f"/proc/{pid}/task").iterdir())
        assert ctypes.CDLL(None).tgkill(pid, thread, signal.SIGTERM) == 0
        assert nodes.process.wait(rig.PATIENCE_S) == 0


def test_two_namespaces_have_a_camera_each_unless_one_is_named():
    with rig.Watcher("left") as left, rig.Watcher("right") as right:
        assert (
            resolve_topics(left.node, InputConfig(camera="oak")).info == "/left/oak/rgb/camera_info"
        )
        named = resolve_topics(right.node, InputConfig(color_topic="/wrist/rgb", depth_topic="z"))
        assert (named.color, named.info, named.depth) == (
            "/wrist/rgb",
            "/wrist/camera_info",
            "/right/z",
        )


def test_a_topic_that_cannot_be_heard_is_explained():
    with rig.Watcher("odd") as observer:
        camera = Camera(
            observer.node, InputConfig(color_topic="rgb", depth_topic="scan"), "reliable"
        )
        observer.callback(camera.close)
        scan = observer.node.create_publisher(LaserScan, "scan", 1)
        rig.until(lambda: "/odd/scan is a sensor_msgs/msg/LaserScan" in camera.diagnose())
        observer.node.destroy_publisher(scan)
        observer.node.create_publisher(Image, "rgb", qos_profile_sensor_data)
        rig.until(lambda: "/odd/rgb is best effort" in camera.diagnose())


def test_launch_files_need_no_library_that_a_distribution_lacks():
    """`ros2 launch` runs outside the environment that has ours."""
    root = Path(__file__).parents[1]
    sources = [*root.glob("launch/*.py"), root / "affordance_ros/ros/launching.py"]
    text = "".join(source.read_text() for source in sources)
    modules = set(re.findall(r"^from (affordance_ros\S+)", text, re.M))
    modules.remove("affordance_ros.ros.launching")
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {*loaded} & {
        "cv2",
        "numba",
        "open3d",
        "PIL",
        "pydantic",
        "rosbags",
        "scipy",
        "torch",
    }
    assert "sys.executable" not in text


def test_doctor_listens_from_the_first_frame_however_late(monkeypatch):
    monkeypatch.setattr(doctor, "DISCOVERY_S", rig.PATIENCE_S)
    with rig.Watcher("") as observer:
        threading.Timer(1.0, observer.add_camera).start()
        assert "640x480" in doctor.examine_camera([], 0.1)


def test_a_users_own_dds_set_up_is_left_alone(monkeypatch):
    theirs = {"FASTRTPS_DEFAULT_PROFILES_FILE": "mine.xml", transport.RANGE: "LOCALHOST"}
    monkeypatch.setattr(transport.os, "environ", dict(theirs))
    transport.prefer_udp()
    assert transport.os.environ == theirs


@pytest.mark.parametrize("wish", [{transport.RANGE: "LOCALHOST"}, {"ROS_LOCALHOST_ONLY": "1"}])
def test_a_wish_to_stay_on_this_host_is_kept(wish):
    code = (
        "import os, psutil; from affordance_ros.ros.observer import Observer\n"
        "observer = Observer('local')\n"
        "print(*{c.laddr.ip for c in psutil.net_connections('udp') if c.pid == os.getpid()})\n"
        "observer.close()"
    )
    others = {
        k: v for k, v in os.environ.items() if k not in (transport.RANGE, "ROS_LOCALHOST_ONLY")
    }
    done = subprocess.run(
        [sys.executable, "-c", code], env=others | wish, capture_output=True, text=True
    )
    assert "127.0.0.1" in done.stdout and "0.0.0.0" not in done.stdout, done.stderr


def test_a_kernel_that_drops_images_is_explained(tmp_path, monkeypatch):
    files = {
        "sys/net/core/rmem_max": "212992\n",
        "sys/net/ipv4/ipfrag_high_thresh": "4194304\n",
        "net/sockstat": "RAW: inuse 0\nFRAG: inuse 49 memory 4194632\n",
    }
    monkeypatch.setattr(transport, "PROC", tmp_path)
    assert not transport.small_buffers() and not transport.full_reassembly()
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert "rmem_max" in transport.small_buffers() and "ipfrag_time" in transport.full_reassembly()
    (tmp_path / "net/sockstat").write_text("FRAG: inuse 1 memory 85600\n")
    assert not transport.full_reassembly()


def test_a_replayed_folder_gets_a_level_base_link(tmp_path):
    seen = rig.view()
    depth_mm = np.rint(np.nan_to_num(seen.frame.depth_m) * 1000).astype(np.uint16)
    for name, pixels in (("color", seen.frame.color), ("depth", depth_mm)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "0.png").write_bytes(recorded.encoded(pixels))
    (tmp_path / "camera.json").write_text(json.dumps(asdict(seen.frame.intrinsics)))
    with rig.Watcher("") as observer:
        camera = Camera(observer.node, InputConfig(target_frame="base_link"), "auto")
        observer.callback(camera.close)
        player = observer.enter_context(
            subprocess.Popen([*rig.AFFORDANCE, "replay", tmp_path, "--loop"])
        )
        observer.callback(player.kill)
        capture, _ = rig.until(
            lambda: (new := camera.newest(1)) and not new[0].problem and new, rig.FIRST_START_S
        )
    ahead, _, above = capture.from_camera["base_link"][:3, :3]
    assert above == pytest.approx(seen.up, abs=0.01)
    assert ahead[0] == pytest.approx(0, abs=0.01) and ahead[2] > 0.3


def test_a_full_disk_ends_the_recording_and_not_the_results(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8_000_000, 8_000_000))

    record = tmp_path / "bag"
    with rig.Nodes("full", tmp_path, f"--record={record}", preexec_fn=limit_files) as nodes:
        nodes.add_camera()
        status, _ = nodes.status("make room on the disk")
        assert status.level == status.ERROR and str(record) in status.message
        assert rig.nearest(nodes.settled(), "mug").grasps
        nodes.process.send_signal(signal.SIGINT)
        assert nodes.process.wait(10) == BAD_RECORDING
        assert "the recording has stopped" in nodes.log().splitlines()[-1]
        rig.until(lambda: not nodes.results[-1].objects, 5)
    with ExitStack() as stack:
        assert next(iter(open_input(record, InputConfig(), stack).items)).load()
