"""The nodes on a ROS 2 bag that plays in a loop: bag:=FOLDER"""

from launch.actions import DeclareLaunchArgument, ExecuteProcess, Shutdown
from launch.substitutions import LaunchConfiguration

from affordance_ros.ros.launching import describe


def generate_launch_description():
    player = ExecuteProcess(
        cmd=["affordance", "replay", "--loop", LaunchConfiguration("bag")],
        name="replay",
        output="screen",
        on_exit=Shutdown(),
    )
    bag = DeclareLaunchArgument("bag", description="the bag's folder")
    return describe(bag, player, use_sim_time=True, replay=True)
