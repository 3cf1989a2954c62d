"""A simulated Franka clears a table, and all that it knows comes through the nodes."""

import time
from dataclasses import replace

import numpy as np
import pytest
import ros_rig as rig

# isort: split
for module in ("pinocchio", "mujoco"):
    pytest.importorskip(module)

from geometry_msgs.msg import Vector3
from sensor_msgs.msg import JointState
from std_msgs.msg import Header, String
from tf2_msgs.msg import TFMessage

from affordance_ros.action import FollowGrasp
from affordance_ros.camera.headers import stamp_of
from affordance_ros.evaluation.clear.episode import Episode
from affordance_ros.files.messages import header_message
from affordance_ros.geometry.rigid import invert, pose_matrix
from affordance_ros.grasp import load_hand
from affordance_ros.msg import Region
from affordance_ros.reach import Arm
from affordance_ros.ros.arm_messages import load_message, read_load
from affordance_ros.ros.frames import transform_message
from affordance_ros.ros.lifecycle import LATCHED
from affordance_ros.ros.message_types import message_type
from affordance_ros.ros.poses import bounds_pose
from affordance_ros.simulation import shapes
from affordance_ros.simulation.arm import Workcell
from affordance_ros.simulation.scene import rest
from affordance_ros.srv import PlanGrasps, PlanPlacements
from affordance_ros.types.grasp import Grasp
from affordance_ros.types.place import Placement
from affordance_ros.types.reach import Motion, PickOption, Progress

ROOT = "panda_link0"


class Driver(rig.Camera):
    """The wrist camera, and the joint states that go with each of its frames."""

    joints = None

    def __init__(self, node):
        self._states = node.create_publisher(JointState, "joint_states", 10)
        super().__init__(node)

    def send(self):
        if self.joints:
            self.stamps.append(self.clock())
            header = header_message(self.stamps[-1], "", message_type)
            names, positions = zip(*self.joints.items(), strict=True)
            self._states.publish(JointState(header=header, name=names, position=positions))
            self.publisher.publish(self.frame, self.stamps[-1])


def grasp_frame(link):
    link_pose = pose_matrix(rig.xyz(link.position), rig.xyzw(link.orientation))
    return link_pose @ invert(load_hand("panda").grasp_from_link)


def motion(message):
    rows = (np.array([own.positions for own in way]) for way in (message.approach, message.retreat))
    return Motion(tuple(message.joint_names), *rows)


def option(own, grasp):
    poses = map(grasp_frame, (own.pre_grasp, own.pose, own.lift, own.retreat))
    at, turn = rig.xyz(grasp.pose.position), rig.xyzw(grasp.pose.orientation)
    grip = Grasp(at, turn, grasp.width, grasp.score, (0, 0, 0), "", opening_m=grasp.opening)
    return PickOption(grip, *poses, read_load(own.load), motion(own.motion))


def region(box):
    size = Vector3(**dict(zip("xyz", map(float, box.size_m), strict=True)))
    return Region(frame_id=ROOT, pose=bounds_pose(box), size=size)


class RosClient:
    watches, said = True, ""

    def __init__(self, nodes):
        self.nodes, self.offered, self.while_carrying = nodes, [], []

    def see(self, frame, joints, load):
        nodes, camera = self.nodes, self.nodes.camera
        with camera.paused():
            assert nodes.hold(load_message(load)).success
            camera.frame, camera.joints = frame, joints
            self._since_ns = camera.clock()
        result = nodes.next_result(lambda result: stamp_of(result) > self._since_ns + 10**9)
        if load:
            self.while_carrying.append(result)

    def _ask(self, kind, service, request):
        """Again for a while, since the networks may not have seen the new view yet."""
        for _ in range(60):
            if (reply := self.nodes.call(kind, f"affordance/{service}", request)).code == reply.OK:
                break
            time.sleep(0.5)
        return reply

    def pick(self, workspace):
        request = PlanGrasps.Request(label="any", workspace=region(workspace), frame_id=ROOT)
        reply = self._reply = self._ask(PlanGrasps, "plan_grasps", request)
        self.said, options = reply.message, [*map(option, reply.options, reply.object.grasps)]
        self.offered += options
        return options

    def follow(self, index):
        goal = FollowGrasp.Goal(plan_id=self._reply.plan_id, index=index)
        _, self._heard, self.ended = self.nodes.follow(goal)

    def progress(self):
        self.nodes.until(
            lambda: self.ended.done() or any(stamp_of(one) > self._since_ns for one in self._heard)
        )
        if self.ended.done():
            return Progress("aborted", reason=self.ended.result().result.reason)
        if not (last := self._heard[-1]).go:
            return Progress("wait", reason=last.reason)
        replanned = any(one.replanned for one in self._heard)
        return Progress("go", option(last.option, last.grasp), replanned=replanned)

    def place(self, load, box):
        request = PlanPlacements.Request(region=region(box), count=1, frame_id=ROOT)
        reply = self._ask(PlanPlacements, "plan_placements", request)
        self.said = reply.message
        return [
            Placement(
                *map(grasp_frame, (own.pre_place, own.above, own.pose, own.retreat)),
                replace(load.box, center=rig.xyz(own.box_pose.position)),
                own.score,
                motion(own.motion),
            )
            for own in reply.placements
        ]


def test_an_apple_goes_into_the_tray(tmp_path):
    cell = Workcell((rest("apple", shapes.apple(), (0.48, -0.2)),))
    options = "--hand=panda", "--urdf-topic=robot_description"
    with rig.Nodes("cell", tmp_path, *options) as nodes:
        mounting = transform_message(Header(frame_id="base_link"), ROOT, np.eye(4))
        static = nodes.node.create_publisher(TFMessage, "/tf_static", LATCHED)
        static.publish(TFMessage(transforms=[mounting]))
        nodes.camera = Driver(nodes.node)
        nodes.callback(nodes.camera.close)
        nodes.camera.frame, nodes.camera.joints = cell.look(sharp=False), cell.joints()
        nodes.until(lambda: "no URDF has come" in nodes.log(), rig.FIRST_START_S)
        description = nodes.node.create_publisher(String, "robot_description", LATCHED)
        description.publish(String(data=cell.urdf))

        arm, client = Arm(cell.urdf, "panda"), RosClient(nodes)
        record = Episode(cell, client, arm, plans_ahead=False).clear_table()
        assert cell.in_tray("apple"), record.events
        assert all(record.made) and all(record.offers), record.events
        assert client.ended.result().result.reason == ""
        carrying = client.while_carrying
        assert carrying and "held" not in [o.state for result in carrying for o in result.objects]
        for own in client.offered:
            joints = dict(zip(own.motion.joint_names, own.motion.approach[-1], strict=True))
            np.testing.assert_allclose(arm.link_pose(joints), own.pose, atol=0.005)
        nodes.interrupt()
