"""Plan to take one object and to put it beside another, and print the poses of the hand's link.

python examples/place_client.py "the apple" "the mug"
"""

import sys
import time

import rclpy
from rclpy.utilities import remove_ros_args

from affordance_ros.srv import PlanGrasps, PlanPlacements

rclpy.init()
node = rclpy.create_node("place_example")
thing, neighbour = remove_ros_args()[1:] or ("the apple", "the mug")


def ask(kind, service, **fields):
    client = node.create_client(kind, f"affordance/{service}")
    if not client.wait_for_service(30):
        sys.exit("start the nodes first: affordance up")
    for _ in range(50):  # a reply is about one frame, and the nodes may not have judged it yet
        future = client.call_async(kind.Request(frame_id="base_link", **fields))
        rclpy.spin_until_future_complete(node, future)
        if (reply := future.result()).code == reply.OK:
            return reply
        time.sleep(0.2)
    sys.exit(reply.message)


# A robot calls set_load with option.load once its hand has closed, and with none after letting go.
option = ask(PlanGrasps, "plan_grasps", query=thing).options[0]
place = ask(PlanPlacements, "plan_placements", load=option.load, beside=neighbour).placements[0]
poses = {
    "pre-grasp": option.pre_grasp,
    "close": option.pose,
    "lift": option.lift,
    "retreat": option.retreat,
    "pre-place": place.pre_place,
    "above": place.above,
    "open": place.pose,
    "leave": place.retreat,
}
for step, pose in poses.items():
    print(f"{step:10} xyz {pose.position.x:.3f} {pose.position.y:.3f} {pose.position.z:.3f}")
