"""The launch files under launch_pytest, fed and read by ROS's own libraries.

These need a ROS distribution: the pip route has no launch, cv_bridge, sensor_msgs_py or tf2_ros.
"""

from pathlib import Path

import numpy as np
import pytest
import ros_rig as rig

# isort: split
launch_pytest = pytest.importorskip("launch_pytest", reason="launch_pytest is not installed")

from geometry_msgs.msg import TransformStamped
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header
from test_ros_setups import COLOR, DEPTH, compressed_bag

from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.msg import Room
from launch import LaunchDescription

LAUNCH = Path(__file__).parents[1] / "launch"


def include(name, **arguments):
    source = PythonLaunchDescriptionSource(str(LAUNCH / name))
    arguments = {**rig.PATIENT, "target_frame": "base_link", **arguments}
    pairs = [(key, str(value)) for key, value in arguments.items()]
    action = IncludeLaunchDescription(source, launch_arguments=pairs)
    return LaunchDescription([action, launch_pytest.actions.ReadyToTest()])


@launch_pytest.fixture
def on_a_camera():
    return include("camera.launch.py", namespace="launched", camera="orbbec", depth_topic="points")


@launch_pytest.fixture
def on_a_bag(tmp_path):
    topics = {"color_topic": COLOR, "depth_topic": DEPTH}
    bag = str(compressed_bag(tmp_path / "bag"))
    return include("bag.launch.py", namespace="played", bag=bag, separate="true", **topics)


@launch_pytest.fixture
def one_node():
    return include("camera.launch.py", namespace="lone", only="room")


@pytest.mark.launch(fixture=one_node)
def test_a_launch_argument_starts_one_node():
    with rig.Watcher("lone") as observer, observer.hearing(Room, "room") as heard:
        observer.add_camera()
        assert observer.until(lambda: heard, rig.FIRST_START_S)[0].scores and not observer.results


@pytest.mark.launch(fixture=on_a_camera)
def test_with_independent_writers_and_readers():
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    clouds = pytest.importorskip("sensor_msgs_py.point_cloud2")
    tf2 = pytest.importorskip("tf2_ros.static_transform_broadcaster")
    frame, pose = rig.view().frame, rig.view().world_from_camera
    lens = frame.intrinsics
    color = bridge.cv2_to_imgmsg(np.ascontiguousarray(frame.color[..., ::-1]))
    color.encoding = "bgr8"
    cloud = clouds.create_cloud_xyz32(Header(), organised_cloud(frame.depth_m, lens).reshape(-1, 3))
    cloud.width, cloud.height, cloud.row_step = (
        lens.width,
        lens.height,
        lens.width * cloud.point_step,
    )
    info = CameraInfo(width=lens.width, height=lens.height)
    info.k = [lens.fx, 0.0, lens.cx, 0.0, lens.fy, lens.cy, 0.0, 0.0, 1.0]
    mount = TransformStamped(header=Header(frame_id="base_link"), child_frame_id="eye_optical")
    move, turn = mount.transform.translation, mount.transform.rotation
    move.x, move.y, move.z = pose[:3, 3].tolist()
    turn.x, turn.y, turn.z, turn.w = Rotation.from_matrix(pose[:3, :3]).as_quat().tolist()

    with rig.Watcher("launched") as observer, observer.hearing(PointCloud2, "cloud") as heard:
        broadcaster = tf2.StaticTransformBroadcaster(observer.node)
        broadcaster.sendTransform(mount)
        outlets = [
            (observer.node.create_publisher(CameraInfo, "camera/color/camera_info", 2), info),
            (observer.node.create_publisher(Image, "camera/color/image_raw", 2), color),
            (observer.node.create_publisher(PointCloud2, "points", 2), cloud),
        ]

        def send():
            header = Header(stamp=observer.node.get_clock().now().to_msg(), frame_id="eye_optical")
            for publisher, message in outlets:
                message.header = header
                publisher.publish(message)

        observer.node.create_timer(0.3, send)
        mug = rig.nearest(observer.settled(rig.FIRST_START_S), "mug", "base_link")
        assert mug.affordance.label == "contain" and mug.grasps
        heights = clouds.read_points(observer.until(lambda: heard)[-1], ["z"])["z"]
        assert len(heights) > 100 and -0.01 < heights.min() < heights.max() < 0.3

        with observer.hearing(PointCloud2, "grasp_cloud") as heard:
            grasps = observer.until(lambda: heard)[-1]
        result = observer.until(lambda: [r for r in observer.results if r.header == grasps.header])[
            0
        ]
        read = clouds.read_points_list(grasps, ["object_id", "z", "qw", "score", "opening"])
        told = [
            (item.id, grasp.pose.position.z, grasp.pose.orientation.w, grasp.score, grasp.opening)
            for item in result.objects
            for grasp in item.grasps
        ]
        assert told and np.array(read) == pytest.approx(np.array(told), abs=1e-6)

        with (
            observer.hearing(Image, "overlay") as overlays,
            observer.hearing(Image, "bodies") as masks,
        ):
            observer.until(lambda: overlays and masks)
        overlay, bodies = (bridge.imgmsg_to_cv2(heard[0]) for heard in (overlays, masks))
        assert (overlay == frame.color).all(axis=2).mean() > 0.7
        assert bodies.shape == frame.depth_m.shape and not bodies.any()


@pytest.mark.launch(fixture=on_a_bag)
def test_a_bag_with_a_process_for_each_node():
    with rig.Watcher("played") as observer:
        assert rig.nearest(observer.settled(rig.FIRST_START_S), "mug", "base_link").grasps
        assert "affordance_room" in observer.node.get_node_names()
