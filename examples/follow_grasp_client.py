"""Ask which object to take first, and follow its grasp until Ctrl-C or until it is lost."""

import sys
import time

import rclpy
from rclpy.action import ActionClient

from affordance_ros.action import FollowGrasp
from affordance_ros.srv import PlanGrasps

rclpy.init()
node = rclpy.create_node("follow_grasp_example")
planner = node.create_client(PlanGrasps, "affordance/plan_grasps")
follower = ActionClient(node, FollowGrasp, "affordance/follow_grasp")
if not (planner.wait_for_service(30) and follower.wait_for_server(30)):
    sys.exit("start the nodes first: affordance up")


def wait_for(future):
    rclpy.spin_until_future_complete(node, future)
    return future.result()


def on_feedback(message):
    """A robot would servo towards `option.pre_grasp` here, and stand still without `go`."""
    feedback, at = message.feedback, message.feedback.option.pre_grasp.position
    text = f"go to {at.x:.3f} {at.y:.3f} {at.z:.3f}" if feedback.go else f"wait: {feedback.message}"
    print(text, flush=True)


for _ in range(50):  # a reply is about one frame, and the nodes may not have judged it yet
    reply = wait_for(planner.call_async(PlanGrasps.Request(label="any", frame_id="base_link")))
    if reply.code == reply.OK:
        break
    time.sleep(0.2)
else:
    sys.exit(reply.message)
print(reply.message)
goal = wait_for(follower.send_goal_async(FollowGrasp.Goal(plan_id=reply.plan_id), on_feedback))
result = wait_for(goal.get_result_async()).result
print(f"{result.reason or 'done'}: {result.message}")
