"""The nodes in processes of their own, and a camera and a listener in the test's, over real DDS.

The test's process keeps the middleware's default settings, as a camera's driver would.
"""

import math
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

os.environ.update(
    ROS_DOMAIN_ID=str(20 + os.getpid() % 60),
    ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
    ROS_PYTHON_CHECK_FIELDS="1",
)
if os.environ.get("ROS_DISTRO") == "humble":  # which knows no discovery range
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
NO_ROS = "ROS 2 or the built messages are missing; the pip route has them on Linux x86_64 only"
rclpy = pytest.importorskip("rclpy", reason=NO_ROS)
pytest.importorskip("affordance_ros.msg", reason=NO_ROS)

from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from affordance_ros.action import FollowGrasp
from affordance_ros.camera.drivers import Topics
from affordance_ros.camera.headers import stamp_of
from affordance_ros.msg import ObjectAffordanceArray
from affordance_ros.ros.frames import FramePublisher
from affordance_ros.ros.observer import Observer
from affordance_ros.ros.pipeline_node import PipelineNode
from affordance_ros.simulation import shapes
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import Body, builtin_scene, pose
from affordance_ros.srv import PlanGrasps, SetLoad

PATIENCE_S = 180
FIRST_START_S = 600
"""With empty caches, the first start downloads and converts the models."""
PATIENT = {"max_age_s": 20.0, "key_frame_period_s": 2.0}
"""Settings under which a busy test machine keeps up."""
AFFORDANCE = (sys.executable, "-m", "affordance_ros")
SCENE = builtin_scene().only("mug", "bottle", "apple")


@cache
def view(width=640, height=480):
    return render(SCENE, look_at(width=width, height=height))


def frame(width=640, height=480):
    seen = view(width, height)
    return replace(seen.frame, fixed_from_camera=seen.world_from_camera)


@cache
def frame_looking_away():
    seen = render(SCENE, look_at(target=(0.75, 0.6, -0.2)))
    return replace(seen.frame, fixed_from_camera=seen.world_from_camera)


@cache
def frame_with_a_hand_on_the_mug():
    top_m = SCENE["mug"].mesh.vertices[:, 2].max()
    arm = Body("arm", shapes.arm(0.2), pose((0.05, -0.27, top_m + 0.02), yaw_deg=90))
    seen = render(SCENE.add(arm))
    return replace(seen.frame, fixed_from_camera=seen.world_from_camera)


def xyz(point):
    return np.array([point.x, point.y, point.z])


def xyzw(turn):
    return [turn.x, turn.y, turn.z, turn.w]


def nearest(result, name, frame_id="camera"):
    """The result's object at the place of one of the scene's, or None."""
    body = SCENE[name]
    pose = body.world_from_object if frame_id == "base_link" else view().camera_from_object[name]
    centre = pose[:3, 3] + pose[:3, 2] * body.mesh.vertices[:, 2].max() / 2
    return next((o for o in result.objects if math.dist(xyz(o.position), centre) < 0.025), None)


def is_finite(message):
    return not re.search(r"[=\[ ]-?(nan|inf)\b", repr(message))


def until(condition, patience_s=PATIENCE_S, log=str):
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting\n{log()}"
        time.sleep(0.02)
    return value


class Camera:
    """Publishes `frame` five times a second, stamped by `clock`, unless it is paused."""

    def __init__(self, node, qos=10):
        prefix = f"{node.get_namespace().rstrip('/')}/camera/camera/"
        names = "color/image_raw", "aligned_depth_to_color/image_raw", "color/camera_info"
        self.topics = Topics(*(prefix + name for name in names))
        self.node, self.publisher = node, FramePublisher(node, self.topics, qos)
        self.frame, self.clock, self.stamps = frame(), time.time_ns, []
        self._free, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._run, daemon=True).start()

    def send(self):
        self.stamps.append(self.clock())
        self.publisher.publish(self.frame, self.stamps[-1])

    def paused(self):
        return self._free

    def replace_publishers(self, qos):
        with self.paused():
            for publisher in vars(self.publisher).values():
                self.node.destroy_publisher(publisher)
            self.publisher = FramePublisher(self.node, self.topics, qos)

    def close(self):
        with self.paused():
            self._closed.set()

    def _run(self):
        while not self._closed.wait(0.2):
            with self._free:
                if not self._closed.is_set():
                    self.send()


class Watcher(Observer):
    """Listens to the nodes of one namespace."""

    def __init__(self, namespace):
        if not rclpy.ok():
            rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        super().__init__("test", namespace=namespace)
        self.name = f"/{namespace}/affordance"
        self.results, self.statuses, self._follower = [], {}, None
        self.listen(ObjectAffordanceArray, "affordance/objects", self.results.append)
        self.listen(DiagnosticArray, "/diagnostics", self._on_diagnostics)

    def _on_diagnostics(self, report):
        self.statuses.update({status.name: status for status in report.status})

    def log(self):
        return str(self.statuses.get(self.name))

    def until(self, condition, patience_s=PATIENCE_S):
        return until(condition, patience_s, self.log)

    def add_camera(self):
        self.camera = Camera(self.node)
        self.callback(self.camera.close)

    def next_result(self, condition=lambda _: True, patience_s=PATIENCE_S):
        """The first result from now on that meets the condition."""
        start = len(self.results)
        return self.until(lambda: next(filter(condition, self.results[start:]), None), patience_s)

    def settled(self, patience_s=PATIENCE_S):
        """A result of a frame not yet sent, in which every object is known and free."""
        sent = set(self.camera.stamps) if hasattr(self, "camera") else ()

        def is_settled(result):
            free = [item.state == "free" and item.knowledge_age >= 0 for item in result.objects]
            return stamp_of(result) not in sent and free == [True] * len(SCENE.objects)

        return self.next_result(is_settled, patience_s)

    def status(self, words="", node=""):
        """A node's next status that holds the words, and its values."""
        self.statuses.pop(self.name + node, None)
        status = self.until(
            lambda: (s := self.statuses.get(self.name + node)) and words in s.message and s
        )
        return status, {pair.key: pair.value for pair in status.values}

    @contextmanager
    def hearing(self, kind, topic):
        heard = []
        subscription = self.listen(kind, f"affordance/{topic}", heard.append)
        try:
            yield heard
        finally:
            self.node.destroy_subscription(subscription)

    def plan(self, **fields):
        return self.call(PlanGrasps, "affordance/plan_grasps", PlanGrasps.Request(**fields))

    def hold(self, load):
        return self.call(SetLoad, "affordance/set_load", SetLoad.Request(load=load))

    def follow(self, goal):
        """The goal's handle, its feedback as it comes, and the future of its result."""
        if self._follower is None:
            self._follower = ActionClient(self.node, FollowGrasp, "affordance/follow_grasp")
        assert self._follower.wait_for_server(PATIENCE_S)
        heard = []
        handle = self._done(
            self.on_own_thread(
                self._follower.send_goal_async, goal, lambda m: heard.append(m.feedback)
            )
        )
        return handle, heard, self.on_own_thread(handle.get_result_async)

    def on_own_thread(self, call, *arguments):
        """An action client loses a response that comes while another thread is still sending."""
        return self._done(self.node.executor.create_task(call, *arguments))

    def _done(self, future):
        self.until(future.done)
        return future.result()

    def set(self, name, value):
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return self.call(SetParameters, "affordance/set_parameters", request).results[0]

    def change(self, node, *transitions):
        for label in transitions:
            request = ChangeState.Request(transition=Transition(label=label))
            assert self.call(ChangeState, f"{node}/change_state", request).success, self.log()


class InProcess(Watcher):
    """The node in this process, on models that are loaded already, watched."""

    def __init__(self, stages):
        super().__init__("")
        self.name, self.subject = "/affordance", PipelineNode(own_stages=vars(stages))
        self.subject.set_parameters([Parameter(name, value=v) for name, v in PATIENT.items()])
        self.subject.start()
        self.callback(self.subject.stop)
        self.callback(self.subject.unload)  # Python cannot exit under a network


class Nodes(Watcher):
    """`affordance up`, watched."""

    def __init__(self, namespace, folder, *options, **popen):
        super().__init__(namespace)
        self._log = folder / "nodes.log"
        patient = [f"--{name.replace('_', '-')}={value}" for name, value in PATIENT.items()]
        command = [*AFFORDANCE, "up", "--namespace", namespace, *patient, *options]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **popen)
        self.callback(self.process.wait)
        self.callback(self.process.kill)

    def log(self):
        return self._log.read_text()

    def until(self, condition, patience_s=PATIENCE_S):
        def checked():
            assert self.process.poll() is None, self.log()
            return condition()

        return super().until(checked, patience_s)

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        assert self.process.wait(10) == 0
        assert "Traceback" not in self.log()
