"""The nodes on the built-in scene in headless Gazebo. Needs ros_gz_bridge and Harmonic or later."""

import subprocess

from launch.actions import ExecuteProcess, Shutdown
from launch.logging import launch_config
from launch_ros.actions import Node

from affordance_ros.ros.frames import BASE_FRAME, OPTICAL_FRAME
from affordance_ros.ros.launching import config_file, describe


def generate_launch_description():
    writer = ["python3", "-m", "affordance_ros.simulation.gazebo_world", launch_config.log_dir]
    world, *pose = subprocess.check_output([*writer, OPTICAL_FRAME], text=True).splitlines()
    gazebo = ExecuteProcess(
        cmd=["gz", "sim", "-s", "-r", "--headless-rendering", world],
        output="screen",
        on_exit=Shutdown(),
    )
    bridge = Node(
        package="ros_gz_bridge",
        executable="parameter_bridge",
        parameters=[{"config_file": str(config_file("gazebo_bridge.yaml"))}],
    )
    names = ("x", "y", "z", "qx", "qy", "qz", "qw", "frame-id", "child-frame-id")
    options = zip(names, (*pose, BASE_FRAME, OPTICAL_FRAME), strict=True)
    mount = Node(
        package="tf2_ros",
        executable="static_transform_publisher",
        arguments=[word for name, value in options for word in (f"--{name}", value)],
    )
    return describe(
        gazebo, bridge, mount, camera="gazebo", use_sim_time=True, target_frame=BASE_FRAME
    )
