"""What is too old, has changed or was never asked for gives no grasp."""

import json
import threading
import time
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
import ros_rig as rig

# isort: split
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseArray
from rclpy.clock import Clock
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from affordance_ros.camera.headers import stamp_of
from affordance_ros.camera.view import View
from affordance_ros.grasp import load_hand
from affordance_ros.msg import World
from affordance_ros.ros.answer import Answer
from affordance_ros.ros.freshness import Freshness, StaleError
from affordance_ros.ros.scene_change import has_changed
from affordance_ros.simulation.render import look_at, render

TOPICS = {
    "json": String,
    "grasp_poses": PoseArray,
    "link_poses": PoseArray,
    "grasp_cloud": PointCloud2,
    "cloud": PointCloud2,
    "map": PointCloud2,
    "world": World,
    "markers": MarkerArray,
    "bodies": Image,
    "overlay": Image,
}


@pytest.fixture(scope="module")
def running(stages):
    """`before_grasp` holds functions that the grasp stage calls first, with its request."""

    def grasp(frame, segmentation, targets, request):
        for hook in observer.before_grasp:
            hook(request)
        return stages.grasp(frame, segmentation, targets, request)

    with rig.InProcess(replace(stages, grasp=grasp)) as observer:
        observer.before_grasp = []
        observer.add_camera()
        yield observer


@pytest.fixture
def observer(running):
    running.settled()
    yield running
    running.before_grasp.clear()
    running.camera.frame, running.camera.clock = rig.frame(), time.time_ns
    running.set("max_age_s", rig.PATIENT["max_age_s"])


@pytest.mark.parametrize(
    ("stamped_s", "arrived_s", "words"),
    [
        (5, 0, "clocks differ"),
        (55, 0, "55.0 s after"),
        (70, 0, "clocks differ"),
        (1e9, 0, "replay"),
        (-30, 0, "30.0 s ahead"),
        (-1e6, 0, "ahead"),
        (1.2, 0.6, "1.2 s old"),
    ],
)
def test_a_stamp_of_another_time_is_named_unless_it_is_a_replay(stamped_s, arrived_s, words):
    moment = time.time_ns() - int(stamped_s * 1e9), time.monotonic() - arrived_s
    with pytest.raises(StaleError, match=words):
        Freshness(Clock(), 1.0, replay=False).check(*moment)
    assert Freshness(Clock(), 1.0, replay=True).check(*moment) == pytest.approx(arrived_s, abs=0.3)


def test_a_replay_that_stops_is_stale_too():
    with pytest.raises(StaleError, match="0 s old"):
        Freshness(Clock(), 1.0, replay=True).check(0, time.monotonic() - 2)


@pytest.mark.parametrize("offset_s", [-30, 90])
def test_frames_of_another_time_reach_no_topic_and_no_service(observer, offset_s):
    with observer.hearing(PoseArray, "link_poses") as poses:
        observer.until(lambda: poses)
        observer.camera.clock = lambda: time.time_ns() + offset_s * 10**9
        observer.until(lambda: observer.status("clocks differ")[0].level == DiagnosticStatus.ERROR)
        reply = observer.plan(label="any")
        assert reply.code == reply.NO_FRESH_FRAME and "replay" in reply.message
        assert not poses[-1].poses and not observer.results[-1].objects
    assert all(abs(stamp_of(one) - time.time_ns()) < 25e9 for one in poses)


def test_every_topic_is_withdrawn_when_the_camera_stops(observer):
    with ExitStack() as stack:
        heard = {t: stack.enter_context(observer.hearing(kind, t)) for t, kind in TOPICS.items()}
        observer.until(lambda: all(heard.values()))
        assert not any(heard["bodies"][-1].data) and heard["grasp_cloud"][-1].width
        stack.enter_context(observer.camera.paused())
        observer.set("max_age_s", 0.5)
        observer.until(lambda: not observer.results[-1].objects)
        assert observer.status()[0].level != DiagnosticStatus.OK
        last = {topic: messages[-1] for topic, messages in heard.items()}
    assert "s old" in observer.results[-1].note and not json.loads(last["json"].data)["objects"]
    assert not last["grasp_poses"].poses and not last["link_poses"].poses
    assert last["cloud"].width == last["grasp_cloud"].width == last["map"].width == 0
    assert not last["world"].valid and not last["world"].surfaces
    assert len(last["markers"].markers) == 1 and all(last["bodies"].data)
    overlay = np.frombuffer(last["overlay"].data, np.uint8).reshape(480, 640, 3)
    assert (overlay[100:-100] == rig.frame().color[100:-100]).all()


def test_a_stage_that_hangs_does_not_keep_its_last_result_alive(observer):
    released = threading.Event()
    observer.before_grasp.append(lambda _: released.wait())
    try:
        observer.set("max_age_s", 0.5)
        observer.until(lambda: not observer.results[-1].objects)
    finally:
        released.set()


def test_a_request_must_name_an_object(observer):
    for nothing in ({}, {"label": " ", "task": "handover"}):
        reply = observer.plan(**nothing)
        assert reply.code == reply.BAD_REQUEST and "'any'" in reply.message
    assert observer.plan(label="any").link_poses and observer.plan(affordance="Any").link_poses


def shown(scene):
    seen = render(scene)
    return replace(seen.frame, fixed_from_camera=seen.world_from_camera)


CHANGES = {
    "slides": lambda: shown(rig.SCENE.move("mug", (0.10, -0.19), yaw_deg=-100)),
    "turns": lambda: shown(rig.SCENE.move("mug", (0.07, -0.19), yaw_deg=80)),
    "gets a neighbour": lambda: shown(rig.SCENE.move("apple", (0.07, -0.05))),
    "is touched": rig.frame_with_a_hand_on_the_mug,
}


def plan_across(observer, later):
    """A reply during whose planning the frame changed, and the stamp of the change."""

    def change(request):
        if request.task == "handover" and not changed_ns:
            with observer.camera.paused():
                changed_ns.append(time.time_ns())
                observer.camera.frame = later
            observer.next_result(lambda result: stamp_of(result) > changed_ns[0])

    changed_ns, mug = [], rig.nearest(observer.settled(), "mug")
    observer.before_grasp.append(change)
    return observer.plan(object_id=mug.id, task="handover", hand="franka"), changed_ns[0]


@pytest.mark.parametrize("change", CHANGES)
def test_no_reply_rests_on_a_frame_from_before_the_object_changed(observer, change):
    reply, changed_ns = plan_across(observer, CHANGES[change]())
    assert reply.code == reply.NO_SUCH_OBJECT or stamp_of(reply) > changed_ns
    assert change != "is touched" or not reply.link_poses


def test_neither_noise_nor_a_camera_that_moves_is_a_change(pipeline):
    answers, eye = [], look_at().world_from_camera[:3, 3]
    for seed, step_m in enumerate((0, 0.03)):
        seen = render(rig.SCENE.only("mug"), look_at(np.add(eye, (0, step_m, 0))), noise_seed=seed)
        frame = replace(seen.frame, fixed_from_camera=seen.world_from_camera)
        pipeline.reset()
        result = pipeline.process(frame)
        answers.append(Answer(View(frame), result, result, load_hand("icub"), 0.0))
    assert not has_changed(1, *answers)
    without_tf = [
        replace(a, view=View(replace(a.view.frame, fixed_from_camera=None))) for a in answers
    ]
    assert has_changed(1, *without_tf)


def test_unloading_waits_for_the_work_in_hand(observer):
    def slowly(_):
        busy.set()
        time.sleep(1.5)
        busy.clear()

    busy = threading.Event()
    observer.before_grasp.append(slowly)
    assert busy.wait(rig.PATIENCE_S)
    observer.change("affordance", "deactivate", "cleanup")
    try:
        assert not busy.is_set() and "worker" not in [t.name for t in threading.enumerate()]
        observer.until(lambda: not observer.results[-1].objects)
    finally:
        observer.before_grasp.clear()
        observer.change("affordance", "configure", "activate")
