"""Keeping our boxes in MoveIt's planning scene. Imported only where moveit_msgs is installed."""

from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Pose
from moveit_msgs.msg import CollisionObject, PlanningScene, PlanningSceneComponents
from moveit_msgs.srv import GetPlanningScene
from rclpy.node import Node
from shape_msgs.msg import SolidPrimitive

from affordance_ros.files.messages import header_message
from affordance_ros.ros.answer import Answer
from affordance_ros.ros.layout import NAME
from affordance_ros.ros.lifecycle import DELIVERY_WAIT, STEADY
from affordance_ros.ros.message_types import message_type
from affordance_ros.ros.poses import bounds_pose

PERIOD_S = 0.5
"""Every update locks MoveIt's planning scene."""
COMPONENTS = (
    PlanningSceneComponents.WORLD_OBJECT_NAMES
    | PlanningSceneComponents.ALLOWED_COLLISION_MATRIX
    | PlanningSceneComponents.ROBOT_STATE_ATTACHED_OBJECTS
)


def id_prefix(node: Node) -> str:
    """Two cameras' nodes may fill one scene."""
    return f"{node.get_namespace()}/{NAME}_".lstrip("/").replace("/", "_")


class CollisionObjects:
    """A box for each object, in view or remembered. When the camera stops they stay, since the
    objects probably have.

    The scene outlives this node, and REMOVE also erases the contacts that were allowed with a box.
    So each update first asks what the scene holds.
    """

    def __init__(self, node: Node, latest: Callable[[], Answer | None]) -> None:
        self._node, self._latest, self._prefix = node, latest, id_prefix(node)
        topic = f"{NAME}/moveit/collision_objects"
        self._publisher = node.create_publisher(CollisionObject, topic, 512)
        self._client = node.create_client(GetPlanningScene, "/get_planning_scene")
        self._timer = node.create_timer(PERIOD_S, self._ask, clock=STEADY)
        self._question: Any = None
        self._inherited = True
        """Whether the scene may hold an earlier run's boxes, whose ids named other objects."""
        self._added: set[str] = set()
        self._carried: set[str] = set()
        """Boxes that the robot has held since they were seen. MoveIt knows their place best."""
        self._touchable: set[str] = set()
        self._attached: set[str] = set()

    def close(self) -> None:
        """Nothing would keep the boxes right any more."""
        self._node.destroy_timer(self._timer)
        self._node.destroy_client(self._client)
        self._remove(self._added - self._touchable - self._attached)
        self._publisher.wait_for_all_acked(DELIVERY_WAIT)
        self._node.destroy_publisher(self._publisher)

    def _ask(self) -> None:
        if not self._publisher.get_subscription_count():
            return
        if self._question:  # unanswered: the boxes must not wait for it
            self._client.remove_pending_request(self._question)
        if self._question or not self._client.service_is_ready():
            self._question = None
            self._update()
            return
        components = PlanningSceneComponents(components=COMPONENTS)
        self._question = self._client.call_async(GetPlanningScene.Request(components=components))
        self._question.add_done_callback(self._on_scene)

    def _on_scene(self, reply: Any) -> None:
        self._question = None
        if reply.result() is None:
            return
        scene = reply.result().scene
        names = (box.id for box in scene.world.collision_objects)
        ours = {
            n for n in names if n.startswith(self._prefix) and n[len(self._prefix) :].isdecimal()
        }
        self._attached = {held.object.id for held in scene.robot_state.attached_collision_objects}
        self._touchable = set() if self._inherited else _touchable(scene)
        self._remove(ours if self._inherited else ours - self._added - self._touchable)
        self._inherited = False
        self._update()

    def _update(self) -> None:
        if (answer := self._latest()) is None:
            return
        result = answer.finished
        header = header_message(result.stamp_ns, answer.view.frame_id, message_type)
        in_view = {f"{self._prefix}{item.id}": item.grasps.bounds for item in result.objects}
        known = in_view | {f"{self._prefix}{item.id}": item.bounds for item in result.remembered}
        self._carried = (self._carried - in_view.keys() | self._attached) & known.keys()
        for name, bounds in known.items():
            if bounds and name not in self._carried:
                size_m = [*map(float, bounds.size_m)]
                box = CollisionObject(header=header, id=name, operation=CollisionObject.ADD)
                box.pose, box.primitive_poses = bounds_pose(bounds), [Pose()]
                box.primitives = [SolidPrimitive(type=SolidPrimitive.BOX, dimensions=size_m)]
                self._publisher.publish(box)
                self._added.add(name)
        if not result.note:  # a frame without usable depth shows nothing to be gone
            self._remove(self._added - known.keys() - self._touchable - self._attached)

    def _remove(self, names: set[str]) -> None:
        for name in sorted(names):
            self._publisher.publish(CollisionObject(id=name, operation=CollisionObject.REMOVE))
            self._added.discard(name)


def _touchable(scene: PlanningScene) -> set[str]:
    """Everything with which some contact is allowed."""
    matrix = scene.allowed_collision_matrix
    by_pair = zip(matrix.entry_names, (any(r.enabled) for r in matrix.entry_values), strict=False)
    by_default = zip(matrix.default_entry_names, matrix.default_entry_values, strict=False)
    return {name for name, allowed in (*by_pair, *by_default) if allowed}
