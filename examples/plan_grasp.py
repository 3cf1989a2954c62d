"""Ask for something that contains, to hand over, and print where the hand's link should go."""

import sys

import rclpy

from affordance_ros.srv import PlanGrasps

rclpy.init()
node = rclpy.create_node("plan_grasp_example")
client = node.create_client(PlanGrasps, "affordance/plan_grasps")
if not client.wait_for_service(timeout_sec=20):
    sys.exit("start the nodes first: affordance up")

future = client.call_async(
    PlanGrasps.Request(affordance="contain", task="handover", hand="franka", frame_id="base_link")
)
rclpy.spin_until_future_complete(node, future, timeout_sec=20)
reply = future.result()
if reply is None or reply.code != reply.OK:
    sys.exit(reply.message if reply else "no answer")

grasp, pose = reply.object.grasps[0], reply.link_poses[0]
print(f"{reply.message}: {reply.object.affordance.explanation}")
print(f"open to {grasp.opening:.3f} m and move {reply.link}, in {reply.header.frame_id}, to {pose}")
