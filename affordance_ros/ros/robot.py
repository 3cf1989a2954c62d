"""The robot's own arm: its URDF and joint states, and the self-filter that they give."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from affordance_ros.camera.joints import JointBuffer
from affordance_ros.camera.transforms import TransformBuffer
from affordance_ros.camera.view import View
from affordance_ros.errors import AffordanceError
from affordance_ros.reach import Arm
from affordance_ros.reach.urdf import require_pinocchio
from affordance_ros.reach.warm_up import warm_up
from affordance_ros.ros.camera import resolved_topic
from affordance_ros.ros.lifecycle import LATCHED, Spinner, helper_node
from affordance_ros.ros.settings import NodeConfig
from affordance_ros.types.reach import ArmState, Load

FROM_ANY_PUBLISHER = QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT)


class Robot:
    """Listens on a node and a thread of its own. A URDF file is read at once."""

    def __init__(self, owner: Node, config: NodeConfig, hand: str) -> None:
        require_pinocchio()
        self._urdf: str | Path | None = Path(config.urdf).expanduser() if config.urdf else None
        self._link = config.urdf_link
        self._build: Callable[..., Arm | str] = lru_cache(2)(_arm_or_problem)
        self.check(hand)
        topic = resolved_topic(owner, "joint_states", config.joint_states_topic)
        self._urdf_topic = config.urdf_topic and resolved_topic(owner, "urdf", config.urdf_topic)
        self._joints = JointBuffer(topic)
        node = helper_node(owner, "robot")
        node.create_subscription(JointState, topic, self._joints.add, FROM_ANY_PUBLISHER)
        if self._urdf_topic:
            node.create_subscription(String, self._urdf_topic, self._on_urdf, LATCHED)
        self._spinner = Spinner(node)
        self._spinner.start()

    def close(self) -> None:
        self._spinner.stop()

    def check(self, hand: str) -> None:
        """Refuse a hand that the URDF has no place for, if that has come."""
        if self._urdf is not None:
            self.arm(hand)

    def arm(self, hand: str) -> Arm:
        if self._urdf is None:
            raise AffordanceError(
                f"no URDF has come on {self._urdf_topic}; start robot_state_publisher, or give a "
                "file as urdf"
            )
        if isinstance(arm := self._build(self._urdf, hand, self._link), str):
            raise AffordanceError(arm)
        return arm

    def see(
        self, view: View, arm: Arm, load: Load | None, transforms: TransformBuffer
    ) -> tuple[View, ArmState]:
        """The view with the robot and its load marked, and the robot as it was then."""
        frame = view.frame
        base_from_camera = transforms.lookup(arm.root, view.camera_frame, frame.stamp_ns)
        state = ArmState(self._joints.at(frame.stamp_ns, arm.joint_names), base_from_camera, load)
        return replace(view, frame=arm.filtered(frame, state)), state

    def _on_urdf(self, message: String) -> None:
        self._urdf = message.data


def _arm_or_problem(urdf: str | Path, hand: str, link: str) -> Arm | str:
    """A URDF that fails is not read again for every frame."""
    try:
        warm_up(arm := Arm(urdf, hand, link))
    except AffordanceError as error:
        return str(error).replace("`link`", "urdf_link")
    return arm
