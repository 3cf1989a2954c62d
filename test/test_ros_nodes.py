"""`affordance up` in one process, driven from this one. The tests share it and leave it running."""

import math
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import ros_rig as rig
from rcl_interfaces.msg import Parameter as ParameterMessage

# isort: split
import pytest
from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PointStamped, PoseArray, Vector3, Vector3Stamped
from manual import check_node, section
from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from ros_rig import nearest, xyz, xyzw
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from affordance_ros.action import FollowGrasp
from affordance_ros.camera.headers import stamp_of
from affordance_ros.config import Config
from affordance_ros.files.messages import header_message
from affordance_ros.msg import Load, ObjectDetailsArray, Region, World
from affordance_ros.ros.frames import OPTICAL_FRAME, image_message, info_message
from affordance_ros.ros.layout import NODE_NAMES
from affordance_ros.ros.message_types import message_type
from affordance_ros.ros.settings import NodeConfig
from affordance_ros.ros.transport import small_buffers
from affordance_ros.simulation.render import render
from affordance_ros.srv import PlanPlacements

ROOT = Path(__file__).parents[1]
FRANKA_REACH_M = 0.1034


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with rig.Nodes("one", tmp_path_factory.mktemp("one")) as running:
        running.add_camera()
        running.settled(rig.FIRST_START_S)
        yield running
        running.interrupt()


def approach(pose):
    return Rotation.from_quat(xyzw(pose.orientation)).apply([0, 0, 1])


def test_objects_are_where_they_were_put(nodes):
    result = nodes.settled()
    assert stamp_of(result) in nodes.camera.stamps
    assert result.header.frame_id == OPTICAL_FRAME
    assert result.age_ms > result.processing_ms > 0
    assert all(nearest(result, name) for name in ("mug", "bottle", "apple"))
    assert nearest(result, "mug").affordance.label == "contain"
    assert nearest(result, "apple").affordance.label == "eat"
    assert nearest(result, "mug").grasps
    assert rig.is_finite(result)


def test_drawings_and_poses(nodes):
    topics = {"markers": MarkerArray, "cloud": PointCloud2, "overlay": Image}
    with ExitStack() as stack:
        heard = [
            stack.enter_context(nodes.hearing(kind, topic))
            for topic, kind in {**topics, "grasp_poses": PoseArray}.items()
        ]
        nodes.until(lambda: all(heard))
    markers, cloud, overlay, poses = (messages[0] for messages in heard)
    result = nodes.until(lambda: next((r for r in nodes.results if r.header == poses.header), None))
    assert poses.poses == [grasp.pose for item in result.objects for grasp in item.grasps]

    clear, *drawn = markers.markers
    assert (clear.action, clear.header.frame_id) == (Marker.DELETEALL, OPTICAL_FRAME)
    assert len({(marker.ns, marker.id) for marker in markers.markers}) == len(markers.markers)
    mug = nearest(result, "mug")
    own = {marker.ns: marker for marker in drawn if marker.id == mug.id}
    assert "contain" in own["labels"].text and "free" in own["labels"].text
    assert math.dist(xyz(own["ellipses"].pose.position), xyz(mug.position)) < 0.04
    assert len(own["hands"].points) == 3 * 24
    start, end = map(xyz, own["up"].points)
    assert (end - start) @ rig.view().up > 0.9 * math.dist(start, end)

    points = np.frombuffer(cloud.data, "<f4").reshape(cloud.width, 4)[:, :3]
    to_objects = [np.linalg.norm(points - xyz(item.position), axis=1) for item in result.objects]
    assert len(points) > 100 and np.min(to_objects, axis=0).max() < 0.15
    assert (overlay.encoding, len(overlay.data)) == ("rgb8", 3 * overlay.width * overlay.height)


def test_service_finds_something_to_contain_in_the_robots_frame(nodes):
    label = nearest(nodes.settled(), "mug").label.upper()
    reply = nodes.plan(affordance="contain", label=label, hand="franka", frame_id="base_link")
    assert reply.code == reply.OK, reply.message
    assert (reply.header.frame_id, reply.link) == ("base_link", "fr3_hand")
    assert math.dist(xyz(reply.object.position)[:2], (0.07, -0.19)) < 0.02
    for grasp, link in zip(reply.object.grasps, reply.link_poses, strict=True):
        fingertips = xyz(link.position) + FRANKA_REACH_M * approach(link)
        assert fingertips == pytest.approx(xyz(grasp.pose.position), abs=1e-4)
        assert 0 < grasp.pose.position.z < 0.12


def test_a_request_in_words_does_not_hold_up_the_stream(nodes):
    mug, before = nearest(nodes.settled(), "mug"), len(nodes.results)
    reply = nodes.plan(query="please hand me the ceramic coffee cup")
    assert (reply.code, reply.object.id) == (reply.OK, mug.id), reply.message
    [match] = reply.matches
    assert match.object_id == mug.id and match.in_view and match.explanation
    assert all(result.objects for result in nodes.results[before:])
    assert stamp_of(reply) >= stamp_of(nodes.results[-4])
    assert nodes.plan(label="cup").object.id == mug.id


def test_a_tie_gives_no_grasp_until_an_id_settles_it(nodes):
    nodes.settled()
    twin = replace(rig.SCENE["apple"], name="twin")
    seen = render(rig.SCENE.add(twin).move("twin", (0.15, 0.03)))
    nodes.camera.frame = replace(seen.frame, fixed_from_camera=seen.world_from_camera)
    try:
        nodes.next_result(
            lambda r: sum(o.label == "apple" and any(o.grasps) for o in r.objects) > 1
        )
        tie = nodes.plan(query="the apple")
        assert tie.code == tie.AMBIGUOUS and len(tie.matches) == 2 and not tie.link_poses
        second = tie.matches[1].object_id
        assert nodes.plan(query="the apple", object_id=second).object.id == second
        assert nodes.plan(label="apple").link_poses
    finally:
        nodes.camera.frame = rig.frame()


def test_uses_a_cup_and_a_receiver(nodes):
    result = nodes.settled()
    mug, apple = (nearest(result, name) for name in ("mug", "apple"))
    with nodes.hearing(ObjectDetailsArray, "details") as heard:
        details = {item.id: item for item in nodes.until(lambda: heard)[0].objects}
    assert {use.label: use.part for use in details[mug.id].uses}["contain"] == "opening"

    reply = nodes.plan(object_id=apple.id, hand="suction")
    assert reply.details.suction and reply.link == "tool0", reply.message

    person = PointStamped(header=Header(frame_id="base_link"))
    for person.point.y in (2.0, -2.0):
        reply = nodes.plan(
            object_id=mug.id, task="handover", hand="franka", frame_id="base_link", receiver=person
        )
        now, then = (xyzw(turn) for turn in (reply.link_poses[0].orientation, reply.presented[0]))
        turn = Rotation.from_quat(then) * Rotation.from_quat(now).inv()
        handle = turn.apply(rig.SCENE["mug"].world_from_object[:3, 0])
        assert handle[1] * np.sign(person.point.y) > 0.9


def test_what_is_out_of_view_is_remembered_and_can_be_asked_for(nodes):
    mug = nearest(nodes.settled(), "mug")
    place, topics = (0.07, -0.19), {"world": World, "world_markers": MarkerArray}
    nodes.camera.frame = rig.frame_looking_away()
    try:
        nodes.next_result(lambda result: not result.objects)
        with ExitStack() as stack:
            heard = [
                stack.enter_context(nodes.hearing(kind, topic))
                for topic, kind in {**topics, "map": PointCloud2}.items()
            ]
            nodes.until(lambda: all(heard) and len(heard[2]) > 1)
        reply = nodes.plan(affordance="contain", frame_id="base_link")
    finally:
        nodes.camera.frame = rig.frame()
    assert reply.code == reply.OUT_OF_VIEW and not reply.link_poses and "s ago" in reply.message
    assert reply.remembered.id == mug.id and reply.remembered.age > 0.5
    assert math.dist(xyz(reply.remembered.position)[:2], place) < 0.02

    world, markers, cloud = (messages[-1] for messages in heard)
    turn, shift = Rotation.from_quat(xyzw(world.fixed_pose.orientation)), world.fixed_pose.position
    [remembered] = (item for item in world.remembered if item.id == mug.id)
    assert math.dist((turn.apply(xyz(remembered.position)) + xyz(shift))[:2], place) < 0.02
    heights = [(turn.apply([*map(xyz, s.outline)]) + xyz(shift))[:, 2] for s in world.surfaces]
    assert min(abs(height).max() for height in heights) < 0.01
    assert {("remembered", mug.id), ("surfaces", world.surfaces[0].id)} <= {
        (marker.ns, marker.id) for marker in markers.markers
    }
    points = turn.apply(np.frombuffer(cloud.data, "<f4").reshape(-1, 4)[:, :3]) + xyz(shift)
    assert (np.linalg.norm(points - (*place, 0.06), axis=1) < 0.055).sum() > 20
    assert (abs(points[:, 2]) < 0.015).sum() > 1000 and len(heard[2]) < len(heard[0])
    assert nearest(nodes.settled(), "mug").id == mug.id


def test_a_request_has_its_own_workspace_and_count_and_gets_the_way_in(nodes):
    apple = nearest(nodes.settled(), "apple")
    box = Region(frame_id="base_link", size=Vector3(x=0.1, y=0.1, z=0.3))
    box.pose.position.x, box.pose.position.y = 0.06, 0.2
    reply = nodes.plan(label="any", hand="franka", workspace=box, count=8)
    assert (reply.object.id, len(reply.options)) == (apple.id, 8), reply.message
    for option, link in zip(reply.options, reply.link_poses, strict=True):
        assert xyz(option.pose.position) == pytest.approx(xyz(link.position), abs=1e-6)
        way_in, lift = (
            xyz(p.position) - xyz(link.position) for p in (option.pre_grasp, option.lift)
        )
        assert way_in @ approach(link) < -0.05 and lift @ rig.view().up > 0.02


def test_a_load_is_put_beside_what_words_name(nodes):
    apple = nearest(nodes.settled(), "apple")
    load = nodes.plan(object_id=apple.id, hand="franka").options[0].load
    request = PlanPlacements.Request(beside="the mug", hand="franka", frame_id="base_link")
    reply = nodes.call(PlanPlacements, "affordance/plan_placements", request)
    assert reply.code == reply.BAD_REQUEST and "empty" in reply.message
    assert "size" in nodes.hold(Load(object_id=apple.id)).message
    assert nodes.hold(load).success
    try:
        reply = nodes.call(PlanPlacements, "affordance/plan_placements", request)
        assert "own hand" in nodes.plan(object_id=apple.id).message
    finally:
        nodes.hold(Load())
    assert reply.code == reply.OK and reply.matches[0].label == "mug", reply.message
    x, y, z = xyz(reply.placements[0].box_pose.position)
    assert 0.08 < math.dist((x, y), (0.07, -0.19)) < 0.25
    assert z == pytest.approx(load.box_size.z / 2, abs=0.01)


def test_a_followed_grasp_is_replaced_cancelled_completed_or_lost_to_a_person(nodes):
    mug = nearest(nodes.settled(), "mug")
    reply = nodes.plan(object_id=mug.id, frame_id="base_link")

    def following():
        goal, heard, ended = nodes.follow(FollowGrasp.Goal(plan_id=reply.plan_id))
        moving = nodes.until(lambda: next((one for one in heard if one.go), None))
        offered = xyz(reply.options[0].pre_grasp.position)
        assert math.dist(xyz(moving.option.pre_grasp.position), offered) < 0.005
        return goal, ended

    def outcome(ended):
        nodes.until(ended.done)
        return ended.result().status, ended.result().result.reason

    aborted = GoalStatus.STATUS_ABORTED
    assert outcome(nodes.follow(FollowGrasp.Goal(plan_id=10**6))[2]) == (aborted, "bad_request")
    (_, first), (goal, second) = following(), following()
    assert outcome(first) == (aborted, "replaced")
    nodes.on_own_thread(goal.cancel_goal_async)
    assert outcome(second) == (GoalStatus.STATUS_CANCELED, "")
    try:
        _, third = following()
        nodes.hold(reply.options[0].load)
        assert outcome(third) == (GoalStatus.STATUS_SUCCEEDED, "")
        nodes.hold(Load())
        _, fourth = following()
        nodes.camera.frame = rig.frame_with_a_hand_on_the_mug()
        assert outcome(fourth) in ((aborted, "person"), (aborted, "touched"))
    finally:
        nodes.hold(Load())
        nodes.camera.frame = rig.frame()


def test_service_keeps_to_a_cone_given_in_another_frame(nodes):
    apple = nearest(nodes.settled(), "apple")
    down = Vector3Stamped(header=Header(frame_id="base_link"), vector=Vector3(z=-2.0))
    reply = nodes.plan(
        object_id=apple.id, hand="robotiq_2f85", approach=down, approach_tolerance=0.3
    )
    assert reply.code == reply.OK, reply.message
    assert reply.header.frame_id == OPTICAL_FRAME
    assert all(approach(g.pose) @ rig.view().up < -math.cos(0.301) for g in reply.object.grasps)

    down.vector.z = 1.0
    reply = nodes.plan(object_id=apple.id, approach=down, approach_tolerance=0.3)
    assert reply.code == reply.NO_GRASP
    assert reply.object.no_grasp_reason in reply.message and reply.object.removed


@pytest.mark.parametrize(
    ("request_fields", "code", "words"),
    [
        ({"task": "juggle"}, "BAD_REQUEST", "receive"),
        ({"hand": "claw"}, "BAD_REQUEST", "franka"),
        ({"frame_id": "moon"}, "BAD_REQUEST", "base_link"),
        ({"approach": Vector3Stamped(vector=Vector3(x=math.nan))}, "BAD_REQUEST", "finite"),
        ({"affordance": "wear"}, "NO_SUCH_OBJECT", "contain"),
        ({"query": "a banana"}, "NO_SUCH_OBJECT", "in view"),
        ({"query": "the mug", "label": "apple"}, "NO_SUCH_OBJECT", "in view"),
        ({"query": "mug " * 999}, "NOT_UNDERSTOOD", "200"),
        ({"min_score": 2.0}, "BAD_REQUEST", "0 to 1"),
        ({"workspace": Region(size=Vector3(x=1.0))}, "BAD_REQUEST", "three sides"),
        ({"object_id": 9999}, "NO_SUCH_OBJECT", "in view"),
    ],
)
def test_service_says_why_not(nodes, request_fields, code, words):
    reply = nodes.plan(**{"label": "any", **request_fields})
    assert reply.code == getattr(reply, code)
    assert words in reply.message and not reply.link_poses


def test_parameters_change_live_and_bad_ones_are_refused(nodes):
    for name, value in (("task", "juggle"), ("hand", "claw"), ("max_range_m", -1), ("task", 3)):
        answer = nodes.set(name, value)
        assert not answer.successful and name in answer.reason
    assert not nodes.set("detector", "other").successful

    assert nodes.set("hand", "franka").successful
    assert nodes.plan(label="any").link == "fr3_hand"
    assert nodes.set("max_range_m", 0.2).successful
    nodes.next_result(lambda result: not result.objects)
    assert nodes.set("max_range_m", 3).successful  # a whole number serves as a float
    nodes.settled()
    assert nodes.set("max_range_m", 2.0).successful and nodes.set("hand", "icub").successful


def parameters_of(nodes, name):
    listed = nodes.call(ListParameters, f"{name}/list_parameters", ListParameters.Request())
    return sorted(set(listed.result.names) - {"use_sim_time", "start_type_description_service"})


def test_the_manual_has_the_running_nodes_parameters_and_no_others(nodes):
    names = parameters_of(nodes, "affordance")
    described, values = (
        nodes.call(kind, f"affordance/{verb}_parameters", kind.Request(names=names))
        for kind, verb in ((DescribeParameters, "describe"), (GetParameters, "get"))
    )
    rows = []
    for about, value in zip(described.descriptors, values.values, strict=True):
        default = Parameter.from_parameter_msg(ParameterMessage(value=value)).value
        if about.name in rig.PATIENT:
            default = {**vars(Config()), **vars(NodeConfig())}[about.name]
        shown, live = f"`{default}`" * (default != ""), "yes" * (not about.read_only)
        rows.append(f"| `{about.name}` | {shown} | {live} | {about.description} |")
    text = section("Parameters")
    assert sorted(re.findall(r"^\| `.*", text, re.M)) == sorted(rows)


def test_the_manual_has_the_running_nodes_topics_and_services_and_no_others(nodes):
    graph = nodes.node
    running = {name for name, space in graph.get_node_names_and_namespaces() if space == "/one"}
    assert {name for name in running if name.startswith("affordance")} == {"affordance"}
    assert re.findall(r"^### `(\w+)`", section("Nodes"), re.M) == [*NODE_NAMES]
    check_node(nodes, "affordance", NODE_NAMES)

    reported = {*nodes.status()[1]}
    first_cells = re.findall(r"^\| `[^|]*", section("Diagnostics"), re.M)
    assert set(re.findall(r"\w+", "".join(first_cells))) == reported


def test_only_the_newest_frame_of_a_burst_is_worked_on(nodes):
    with nodes.camera.paused():
        before = len(nodes.results)
        for _ in range(60):
            nodes.camera.send()
        time.sleep(0.1)
        nodes.camera.send()
        nodes.until(lambda: stamp_of(nodes.results[-1]) == nodes.camera.stamps[-1])
    stamps = [stamp_of(result) for result in nodes.results[before:]]
    assert stamps == sorted(set(stamps)) and len(stamps) < 60
    _, values = nodes.status("running")
    assert int(values["dropped"]) > 0 and float(values["age_p95_ms"]) > 0


def test_a_camera_that_stops_and_returns_as_best_effort(nodes):
    with nodes.hearing(MarkerArray, "markers") as markers:
        nodes.until(lambda: markers)
        with nodes.camera.paused():
            nodes.set("max_age_s", 0.5)
            nodes.until(lambda: len(markers[-1].markers) == 1)
            reply = nodes.plan(label="any")
            assert reply.code == reply.NO_FRESH_FRAME and not reply.link_poses
            assert nodes.status("stopped")[0].level == DiagnosticStatus.ERROR
            nodes.set("max_age_s", rig.PATIENT["max_age_s"])
    nodes.camera.replace_publishers(qos_profile_sensor_data)
    try:
        nodes.until(lambda: "best effort" in nodes.log())
        # Whole frames need the socket buffers that the manual asks for.
        if small_buffers():
            nodes.camera.frame = rig.frame(160, 120)
        nodes.next_result()
        nodes.until(lambda: float(nodes.status()[1]["results_hz"]) > 2)
    finally:
        nodes.camera.frame = rig.frame()
        nodes.camera.replace_publishers(10)
    nodes.settled()


def test_an_earlier_frame_does_not_stand_in_for_one_that_failed(nodes):
    nodes.settled()
    publisher, frame = nodes.camera.publisher, rig.frame(64, 48)

    def rejected():
        header = header_message(time.time_ns(), OPTICAL_FRAME, message_type)
        publisher.depth.publish(image_message(header, frame.depth_m, "32FC1"))
        publisher.color.publish(image_message(header, frame.color, "torn"))
        return "torn" in nodes.log()

    with nodes.camera.paused():
        nodes.until(rejected)
        reply = nodes.plan(label="any")
    assert reply.code == reply.NO_FRESH_FRAME and not reply.link_poses


def test_images_that_never_pair_are_explained(nodes):
    camera, pixels = nodes.camera, np.ones((24, 32), "<u2")
    with camera.paused():

        def explained():
            for publisher, late_s in ((camera.publisher.color, 0), (camera.publisher.depth, 500)):
                header = header_message(time.time_ns() - late_s * 10**9, "", message_type)
                publisher.publish(image_message(header, pixels, "mono16"))
            return "different clocks" in nodes.log()

        nodes.until(explained)
        assert nodes.status("different clocks")[0].level == DiagnosticStatus.ERROR


def test_the_resolution_changes(nodes):
    wide = nearest(nodes.settled(), "mug")
    nodes.camera.frame = rig.frame(320, 240)
    try:
        small = nearest(nodes.settled(), "mug")
    finally:
        nodes.camera.frame = rig.frame()
    assert small.box.x2 == pytest.approx(wide.box.x2 / 2, abs=4)


def test_a_thousand_malformed_messages(nodes):
    publisher, good = nodes.camera.publisher, rig.frame(64, 48)
    damage = [
        {"data": b"short"},
        {"width": 0, "height": 0},
        {"width": 2**31, "height": 2**31, "step": 2**32 - 1},
        {"step": 1},
        {"encoding": "\u00e9{%s}"},
        {"k": [math.nan] * 9},
        {"k": [0.0] * 9},
    ]
    with nodes.camera.paused():
        rejected, lines = int(nodes.status()[1]["rejected"]), nodes.log().count("\n")
        start_ns = time.time_ns()
        for index in range(1000):
            header = header_message(time.time_ns(), OPTICAL_FRAME, message_type)
            color = image_message(header, good.color, "rgb8")
            depth = image_message(header, good.depth_m, "32FC1")
            info, change = info_message(header, good.intrinsics), damage[index // 143]
            for name, value in change.items():
                setattr(info if name == "k" else (color, depth)[index % 2], name, value)
            publisher.info.publish(info)
            publisher.color.publish(color)
            publisher.depth.publish(depth)
            time.sleep(0.002)
        end_ns = time.time_ns()
    assert rig.is_finite(nodes.settled())
    # Calibration is not paired, so the few frames round a change of it may be sound.
    assert sum(start_ns <= stamp_of(result) <= end_ns for result in nodes.results) < 5
    assert int(nodes.status()[1]["rejected"]) > rejected + 20
    assert nodes.log().count("\n") - lines <= 20


def test_an_object_that_is_taken_away_or_turned_over(nodes):
    nodes.settled()
    turned = rig.SCENE.only("mug").move("mug", (0.07, -0.19), yaw_deg=-100, tilt_deg=180)
    with nodes.camera.paused():
        since_ns = time.time_ns()
        nodes.camera.frame = replace(
            render(turned).frame, fixed_from_camera=rig.view().world_from_camera
        )
    try:
        first = nodes.next_result(lambda result: stamp_of(result) > since_ns)
        assert not nearest(first, "apple") and not nearest(first, "bottle")
        nodes.next_result(lambda r: (mug := nearest(r, "mug")) and not mug.affordance.active)
        reply = nodes.plan(affordance="contain")
        assert reply.code == reply.NO_SUCH_OBJECT and not reply.link_poses
        assert "cannot serve now" in reply.message
    finally:
        nodes.camera.frame = rig.frame()


def test_a_mug_in_a_hand_is_not_offered(nodes):
    nodes.settled()
    with nodes.camera.paused():
        since_ns = time.time_ns()
        nodes.camera.frame = rig.frame_with_a_hand_on_the_mug()
    try:
        first = nodes.next_result(lambda result: stamp_of(result) > since_ns)
        # Until the body mask arrives, the arm is a segment too.
        at_the_mug = [item for item in first.objects if item.box.x1 < 200]
        assert {(item.state, len(item.grasps)) for item in at_the_mug} == {("unknown", 0)}
        later = nodes.next_result(lambda result: any(o.state == "held" for o in result.objects))
        (mug,) = (item for item in later.objects if item.state == "held")
        assert mug.label == "mug"
        assert nodes.plan(object_id=mug.id).object.no_grasp_reason == "held"
        reply = nodes.plan(object_id=mug.id, task="receive", hand="robotiq_2f85")
        assert reply.object.id == mug.id and reply.object.no_grasp_reason in ("", "near_person")
    finally:
        nodes.camera.frame = rig.frame()


def test_depth_with_nothing_in_it(nodes):
    nodes.camera.frame = replace(rig.frame(), depth_m=np.full((480, 640), np.nan, np.float32))
    try:
        result = nodes.next_result(lambda result: result.note)
    finally:
        nodes.camera.frame = rig.frame()
    assert rig.is_finite(result) and not any(item.grasps for item in result.objects)


def test_lifecycle(nodes):
    nodes.change("affordance", "deactivate")
    assert "not active" in nodes.plan(label="any").message
    nodes.change("affordance", "cleanup")
    nodes.until(lambda: not nodes.camera.publisher.color.get_subscription_count())
    nodes.change("affordance", "configure", "activate")
    assert nearest(nodes.settled(), "mug").grasps


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("plan_grasp", "fr3_hand, in base_link"),
        ("place_client", "leave"),
        ("follow_grasp_client", "go to"),
    ],
)
def test_the_example_clients(nodes, name, words):
    nodes.settled()
    command = [sys.executable, ROOT / f"examples/{name}.py", "--ros-args", "-r", "__ns:=/one"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as client:
        try:
            assert any(words in line for line in islice(client.stdout, 50))
        finally:
            client.kill()


def test_doctor_sees_the_camera_or_names_what_there_is(nodes):
    command = [*rig.AFFORDANCE, "doctor", "--only=camera", "--namespace=one", "--seconds=3"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as right,
        subprocess.Popen([*command, "--camera", "zed"], stdout=subprocess.PIPE, text=True) as wrong,
    ):
        assert "640x480" in right.stdout.read() and right.wait() == 0
        assert nodes.camera.topics.color in wrong.stdout.read() and wrong.wait() == 1


def test_moveit_grasps_and_collision_objects(nodes):
    messages = pytest.importorskip("moveit_msgs.msg")
    kind = pytest.importorskip("moveit_msgs.srv").GraspPlanning
    nodes.set("hand", "franka")
    mug = nearest(nodes.settled(), "mug")
    with nodes.hearing(messages.CollisionObject, "moveit/collision_objects") as heard:
        box = nodes.until(
            lambda: next((b for b in heard if b.id == f"one_affordance_{mug.id}"), None)
        )
    assert math.dist(xyz(box.pose.position), xyz(mug.position)) < 0.025
    assert all(0.05 < side < 0.14 for side in box.primitives[0].dimensions)

    box.header.frame_id = "base_link"
    reply = nodes.call(kind, "affordance/moveit/plan_grasps", kind.Request(target=box))
    nodes.set("hand", "icub")
    assert reply.error_code.val == reply.error_code.SUCCESS and reply.grasps
    for grasp in reply.grasps:
        link = grasp.grasp_pose.pose
        assert (
            math.dist(xyz(link.position) + FRANKA_REACH_M * approach(link), (0.07, -0.19, 0.05))
            < 0.08
        )
        assert xyz(grasp.pre_grasp_approach.direction.vector) == pytest.approx(approach(link))
        assert xyz(grasp.post_grasp_retreat.direction.vector) == pytest.approx((0, 0, 1), abs=1e-3)
        assert grasp.pre_grasp_posture.points[0].positions[0] > 0
        assert list(grasp.grasp_posture.points[0].positions) == [0, 0]
        assert grasp.allowed_touch_objects == [box.id]


def test_vision_detections(nodes):
    kind = pytest.importorskip("vision_msgs.msg").Detection3DArray
    mug = nearest(nodes.settled(), "mug")
    with nodes.hearing(kind, "detections_3d") as heard:
        found = {one.id: one for one in nodes.until(lambda: heard)[0].detections}[str(mug.id)]
    assert found.results[0].hypothesis.class_id == mug.label
    assert math.dist(xyz(found.bbox.center.position), xyz(mug.position)) < 0.025
