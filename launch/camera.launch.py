"""The nodes, for a camera whose driver is running: camera:=zed rviz:=true"""

from affordance_ros.ros.launching import describe


def generate_launch_description():
    return describe()
