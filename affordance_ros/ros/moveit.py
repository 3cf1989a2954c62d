"""Grasps for MoveIt. Imported only where moveit_msgs is installed."""

from collections.abc import Callable

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import PoseStamped, Vector3Stamped
from moveit_msgs.msg import Grasp, GripperTranslation, MoveItErrorCodes
from moveit_msgs.srv import GraspPlanning
from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from affordance_ros.camera.headers import Message
from affordance_ros.files.messages import geometry_message
from affordance_ros.geometry.planes import as_vector
from affordance_ros.grasp import Hand
from affordance_ros.ros.layout import NAME
from affordance_ros.ros.message_types import message_type
from affordance_ros.ros.off_thread import serve_off_thread
from affordance_ros.ros.plan import Outcome, Plan
from affordance_ros.ros.planning_scene import id_prefix
from affordance_ros.ros.poses import grasp_matrix, link_pose
from affordance_ros.ros.serving import Reply
from affordance_ros.srv import PlanGrasps
from affordance_ros.types.basic import Vector
from affordance_ros.types.result import ObjectResult

LIFT_M = 0.1
CODES = {
    Reply.OK: MoveItErrorCodes.SUCCESS,
    Reply.NO_FRESH_FRAME: MoveItErrorCodes.SENSOR_INFO_STALE,
    Reply.NO_SUCH_OBJECT: MoveItErrorCodes.INVALID_OBJECT_NAME,
    Reply.OUT_OF_VIEW: MoveItErrorCodes.SENSOR_INFO_STALE,
    Reply.NO_GRASP: MoveItErrorCodes.PLANNING_FAILED,
}


def serve_grasps(node: Node, answer: Callable[[Message], Outcome]) -> None:
    """`target.id` is one of our collision objects, a label or `any`. The rest is the node's."""
    prefix = id_prefix(node)

    def serve(request: Message, reply: Message) -> Message:
        target = request.target.id
        asked = PlanGrasps.Request(frame_id=request.target.header.frame_id)
        number = target.removeprefix(prefix)
        if number.isdecimal() and len(number) < 10 and int(number):
            asked.object_id = int(number)
        else:
            asked.label = target
        code, text, _, plan = answer(asked)
        reply.error_code.val = CODES.get(code, MoveItErrorCodes.FAILURE)
        reply.grasps = grasp_messages(plan, prefix) if plan else []
        if code != Reply.OK:
            node.complaints.warn(text)  # before Iron, the reply has no room for words
        return reply

    serve_off_thread(node, GraspPlanning, f"{NAME}/moveit/plan_grasps", serve)


def grasp_messages(plan: Plan, prefix: str) -> list[Grasp]:
    if not isinstance(plan.item, ObjectResult):
        return []
    header, hand, name = plan.frame.header, plan.hand, f"{prefix}{plan.item.id}"
    # After placing, the hand is elsewhere, so the way back out is given in its own link.
    out_of_link = as_vector(-hand.grasp_from_link[2, :3])
    link_header = type(header)(stamp=header.stamp, frame_id=hand.link.name)
    grasps = []
    for rank, grasp in enumerate(plan.item.grasps.items):
        approach = grasp_matrix(grasp)[:3, 2]
        grasps.append(
            Grasp(
                id=f"{name}_{rank}_{grasp.rule}",
                pre_grasp_posture=_posture(hand, grasp.opening_m),
                grasp_posture=_posture(hand, 0.0, hand.force_n),
                grasp_pose=PoseStamped(header=header, pose=link_pose(grasp, hand)),
                grasp_quality=float(grasp.score),
                pre_grasp_approach=_move(header, as_vector(approach), hand.approach_m),
                post_grasp_retreat=_move(header, plan.up or as_vector(-approach), LIFT_M),
                post_place_retreat=_move(link_header, out_of_link, hand.approach_m),
                max_contact_force=float(hand.force_n),
                allowed_touch_objects=[name],
            )
        )
    return grasps


def _posture(hand: Hand, opening_m: float, effort: float | None = None) -> JointTrajectory:
    if not (joints := hand.posture(opening_m)):  # a suction cup
        return JointTrajectory()
    point = JointTrajectoryPoint(
        positions=[float(position) for position in joints.values()],
        effort=[] if effort is None else [float(effort)] * len(joints),
        time_from_start=Duration(sec=1),
    )
    return JointTrajectory(joint_names=list(joints), points=[point])


def _move(header: Message, direction: Vector, distance_m: float) -> GripperTranslation:
    vector = geometry_message("Vector3", direction, message_type)
    return GripperTranslation(
        direction=Vector3Stamped(header=header, vector=vector),
        desired_distance=float(distance_m),
        min_distance=distance_m / 2,
    )
