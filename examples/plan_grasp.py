"""Ask in words for a thing to hand over, and print where the hand's link should go.

python examples/plan_grasp.py "the red mug"
"""

import sys
import time

import rclpy
from rclpy.utilities import remove_ros_args

from affordance_ros.srv import PlanGrasps

PATIENCE_S = 30

rclpy.init()
node = rclpy.create_node("plan_grasp_example")
client = node.create_client(PlanGrasps, "affordance/plan_grasps")
query = " ".join(remove_ros_args()[1:]) or "the mug"
request = PlanGrasps.Request(query=query, task="handover", hand="franka", frame_id="base_link")

# The nodes may still be starting, and every reply is about one frame: ask until there is a grasp.
deadline = time.monotonic() + PATIENCE_S
while True:
    if not client.wait_for_service(PATIENCE_S):
        sys.exit("start the nodes first: affordance up")
    future = client.call_async(request)
    rclpy.spin_until_future_complete(node, future, timeout_sec=PATIENCE_S)
    reply = future.result()
    if reply and reply.code == reply.OK:
        break
    if reply and reply.code == reply.AMBIGUOUS:  # a planner could ask its user; this takes one
        print(reply.message)
        request.object_id = reply.matches[0].object_id
    hopeless = reply and reply.code in (reply.BAD_REQUEST, reply.NOT_UNDERSTOOD)
    if hopeless or time.monotonic() > deadline:
        sys.exit(reply.message if reply else "no answer")
    time.sleep(0.2)

grasp, link = reply.object.grasps[0], reply.link_poses[0]
at, turn = link.position, link.orientation
print(f"{reply.message}: {reply.matches[0].explanation}")
print(f"open to {grasp.opening:.3f} m and move {reply.link}, in {reply.header.frame_id}, to")
print(f"xyz {at.x:.3f} {at.y:.3f} {at.z:.3f}")
print(f"xyzw {turn.x:.3f} {turn.y:.3f} {turn.z:.3f} {turn.w:.3f}")
