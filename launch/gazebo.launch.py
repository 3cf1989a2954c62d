"""The nodes on the built-in scene in headless Gazebo. Needs ros_gz_bridge and Harmonic or later."""

from pathlib import Path

from launch.actions import ExecuteProcess, Shutdown
from launch.logging import launch_config
from launch_ros.actions import Node

from affordance_ros.geometry.rigid import xyzw_from_matrix
from affordance_ros.ros.frames import BASE_FRAME, OPTICAL_FRAME
from affordance_ros.ros.launching import config_file, describe
from affordance_ros.simulation.gazebo_world import write_world
from affordance_ros.simulation.render import look_at
from affordance_ros.simulation.scene import builtin_scene


def generate_launch_description():
    camera = look_at()
    world = write_world(Path(launch_config.log_dir), builtin_scene(), camera, OPTICAL_FRAME)
    gazebo = ExecuteProcess(
        cmd=["gz", "sim", "-s", "-r", "--headless-rendering", str(world)],
        output="screen",
        on_exit=Shutdown(),
    )
    bridge = Node(
        package="ros_gz_bridge",
        executable="parameter_bridge",
        parameters=[{"config_file": str(config_file("gazebo_bridge.yaml"))}],
    )
    pose = camera.world_from_camera
    values = (*pose[:3, 3], *xyzw_from_matrix(pose[:3, :3]), BASE_FRAME, OPTICAL_FRAME)
    names = ("x", "y", "z", "qx", "qy", "qz", "qw", "frame-id", "child-frame-id")
    options = zip(names, values, strict=True)
    mount = Node(
        package="tf2_ros",
        executable="static_transform_publisher",
        arguments=[word for name, value in options for word in (f"--{name}", str(value))],
    )
    return describe(
        gazebo, bridge, mount, camera="gazebo", use_sim_time=True, target_frame=BASE_FRAME
    )
