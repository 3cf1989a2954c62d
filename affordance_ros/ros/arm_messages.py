"""Ways to take an object and to put it down, as messages."""

import math
from functools import partial

from affordance_ros import msg
from affordance_ros.camera.headers import Message
from affordance_ros.errors import AffordanceError
from affordance_ros.files.messages import geometry_message
from affordance_ros.geometry.reframe import transform_box
from affordance_ros.grasp import Hand
from affordance_ros.ros.message_types import message_type
from affordance_ros.ros.poses import bounds_pose
from affordance_ros.ros.serving import ReplyFrame, read_box
from affordance_ros.types.place import Placement
from affordance_ros.types.reach import Load, Motion, PickOption

MAX_LOAD_M = 2.0


def option_message(option: PickOption, frame: ReplyFrame, hand: Hand) -> Message:
    link = partial(frame.link_pose, hand=hand)
    return msg.PickOption(
        pre_grasp=link(option.pre_grasp),
        pose=link(option.pose),
        lift=link(option.lift),
        retreat=link(option.retreat),
        motion=_motion(option.motion),
        load=load_message(option.load),
    )


def placement_message(placement: Placement, frame: ReplyFrame, hand: Hand) -> Message:
    link = partial(frame.link_pose, hand=hand)
    return msg.Placement(
        pre_place=link(placement.pre_place),
        above=link(placement.above),
        pose=link(placement.pose),
        retreat=link(placement.retreat),
        motion=_motion(placement.motion),
        box_pose=bounds_pose(transform_box(placement.box, frame.from_camera)),
        score=float(placement.score),
    )


def load_message(load: Load | None) -> Message:
    if load is None:
        return msg.Load()
    return msg.Load(
        object_id=int(load.object_id),
        box_pose=bounds_pose(load.box),
        box_size=geometry_message("Vector3", load.box.size_m, message_type),
        opening=float(load.opening_m),
        spills=bool(load.spills),
    )


def read_load(message: Message) -> Load | None:
    if not message.object_id:
        return None
    box = read_box(message.box_pose, message.box_size, "the load", MAX_LOAD_M)
    if not (0 <= message.opening <= MAX_LOAD_M and math.hypot(*box.center) <= MAX_LOAD_M):
        raise AffordanceError(
            f"the load is at {box.center} with the opening {message.opening}; give the load of an "
            "option from plan_grasps"
        )
    return Load(message.object_id, box, message.opening, message.spills)


def _motion(motion: Motion | None) -> Message:
    if motion is None:
        return msg.Motion()
    approach, retreat = (
        [msg.Waypoint(positions=row) for row in rows.astype(float).tolist()]
        for rows in (motion.approach, motion.retreat)
    )
    return msg.Motion(joint_names=list(motion.joint_names), approach=approach, retreat=retreat)
