"""Each node alone, and all of them in processes of their own, against the joined pipeline."""

import math
import signal
from contextlib import contextmanager

import manual
import numpy as np
import psutil
import pytest
import ros_rig as rig

# isort: split
from ros_rig import nearest, xyz
from sensor_msgs.msg import Image
from test_instances import mask_of

from affordance_ros.benchmark.processes import memory_mb
from affordance_ros.camera.headers import stamp_of
from affordance_ros.files.messages import header_message
from affordance_ros.msg import InstanceMasks
from affordance_ros.ros.frames import OPTICAL_FRAME, image_message
from affordance_ros.ros.layout import JOBS, node_name
from affordance_ros.ros.message_types import message_type
from affordance_ros.ros.stage_messages import PART_TOPICS

NAMES = ("mug", "bottle", "apple")


@pytest.fixture(scope="module")
def joined(tmp_path_factory):
    with rig.Nodes(
        "joined", tmp_path_factory.mktemp("joined"), "--target-frame=base_link"
    ) as nodes:
        nodes.add_camera()
        nodes.settled(rig.FIRST_START_S)
        yield nodes


@contextmanager
def beside(joined, folder, *options):
    """Other nodes on the same camera."""
    topics = joined.camera.topics
    same = f"--color-topic={topics.color}", f"--depth-topic={topics.depth}"
    with rig.Nodes("beside", folder, *same, *options) as nodes:
        nodes.camera = joined.camera
        yield nodes


@contextmanager
def showing(nodes, frame):
    nodes.camera.frame = frame
    try:
        yield
    finally:
        nodes.camera.frame = rig.frame()


def latest(nodes, part, condition):
    with nodes.hearing(PART_TOPICS[part][0], part) as heard:
        return nodes.until(lambda: heard and condition(heard[-1]) and heard[-1])


def by_place(objects):
    return sorted(objects, key=lambda item: item.box.x1)


def has_a_held_object(message):
    return any(item.state == "held" for item in message.objects) and message.interactions


def test_the_room_node_needs_only_colour_and_half_the_memory(joined, tmp_path):
    ours = latest(joined, "room", lambda room: room.scores)
    options = "--only=room", "--depth-topic=/absent", "--target-frame=absent"
    with beside(joined, tmp_path, *options) as alone:
        theirs = latest(alone, "room", lambda room: room.scores)
        assert theirs.label == ours.label and theirs.header.frame_id == OPTICAL_FRAME
        assert [s.label for s in theirs.scores] == [s.label for s in ours.scores]
        assert theirs.score == pytest.approx(ours.score, abs=0.02)
        small_mb, whole_mb = (memory_mb(n.process.pid, "Anonymous") for n in (alone, joined))
        assert small_mb < whole_mb / 2
        manual.check_node(alone, "affordance_room")


def test_the_orientation_node_with_depth_and_without(joined, tmp_path):
    with beside(joined, tmp_path, "--only=orientation", "--target-frame=base_link") as alone:
        theirs = latest(alone, "orientation", lambda message: len(message.objects) == 3)
        for one, other in zip(
            *map(by_place, (theirs.objects, joined.settled().objects)), strict=True
        ):
            assert (one.label, one.has_up, one.position) == (
                other.label,
                other.has_up,
                other.position,
            )
            assert xyz(one.up) == pytest.approx(xyz(other.up), abs=0.02)
        assert nearest(theirs, "mug", "base_link").posture == "upright"
    with beside(joined, tmp_path, "--only=orientation", "--depth-topic=/absent") as alone:
        flat = latest(alone, "orientation", lambda message: message.objects)
        assert not any(item.has_position for item in flat.objects)
        assert any(item.has_up for item in flat.objects)


def test_the_interactions_node_alone(joined, tmp_path):
    with (
        beside(joined, tmp_path, "--only=interactions") as alone,
        showing(joined, rig.frame_with_a_hand_on_the_mug()),
    ):
        theirs, ours = (latest(n, "interactions", has_a_held_object) for n in (alone, joined))
        assert theirs.people == ours.people and theirs.valid
        for one, other in zip(by_place(theirs.objects), by_place(ours.objects), strict=True):
            assert one.state == other.state
        scores = [[(p.gibsonian, p.telic) for p in m.interactions] for m in (theirs, ours)]
        assert np.array(scores[0]) == pytest.approx(np.array(scores[1]), abs=0.02)


def test_separate_processes_agree_and_a_silent_one_frees_nothing(joined, tmp_path):
    ours = joined.settled()
    joined.change("affordance", "deactivate")  # which leaves the processor to the others
    with beside(joined, tmp_path, "--separate", "--target-frame=base_link") as apart:
        apart.callback(joined.change, "affordance", "activate")
        apart.settled(rig.FIRST_START_S)
        theirs = apart.next_result(
            lambda r: (
                r.room.score
                and all(o.grasps for o in r.objects)
                and nearest(r, "mug", "base_link").has_up
            )
        )
        assert theirs.room.label == ours.room.label
        for name in NAMES:
            one, other = (nearest(result, name, "base_link") for result in (theirs, ours))
            assert (one.label, one.position, one.state) == (other.label, other.position, "free")
            assert one.affordance.label == other.affordance.label
            assert one.affordance.active == other.affordance.active
            assert xyz(one.up) == pytest.approx(xyz(other.up), abs=0.02)
            assert math.dist(*(xyz(o.grasps[0].pose.position) for o in (one, other))) < 0.002
        for job in JOBS:
            manual.check_node(apart, node_name(job))

        with showing(joined, rig.frame_with_a_hand_on_the_mug()):
            held = apart.next_result(has_a_held_object)
            assert {pair.object_id for pair in held.interactions} <= {
                0,
                *(o.id for o in held.objects),
            }
        apart.settled()

        children = {child.name(): child for child in psutil.Process(apart.process.pid).children()}
        assert children.keys() == {*JOBS}
        apart.set("max_age_s", 2.0)
        for job, is_unknown in (
            ("interactions", lambda r: {o.state for o in r.objects} == {"unknown"}),
            ("orientation", lambda r: not any(o.has_up or o.has_front for o in r.objects)),
            ("room", lambda r: (r.room.label, r.room.score) == ("unknown", 0)),
        ):
            children[job].send_signal(signal.SIGSTOP)
            silent = apart.next_result(lambda r, test=is_unknown: r.objects and test(r))
            assert not any(item.grasps for item in silent.objects)
            apart.status(f"the {job} node is silent")
        assert not apart.plan(label="any").link_poses
        apart.set("max_age_s", rig.PATIENT["max_age_s"])

        children["interactions"].kill()
        for job in ("orientation", "room"):
            children[job].send_signal(signal.SIGCONT)
        apart.until(lambda: "starting it again" in apart.log())
        apart.status("running", node="_interactions")
        assert nearest(apart.settled(), "mug", "base_link").grasps
        children = psutil.Process(apart.process.pid).children()
        apart.interrupt()
        assert not any(child.is_running() for child in children)


@pytest.mark.parametrize("kind", [Image, InstanceMasks])
def test_masks_on_a_topic_from_a_slow_segmenter(joined, tmp_path, kind):
    def segment(color):
        if len(seen) % 3 == 0 and seen:  # a frame late, and only some frames
            header = header_message(seen[-1], OPTICAL_FRAME, message_type)
            image = image_message(header, mask_of(rig.view(), "mug") * np.uint16(500), "mono16")
            named = InstanceMasks(header=header, image=image, values=[500], names=["beaker"])
            publisher.publish(image if kind is Image else named)
            outlined.add(seen[-1])
        seen.append(stamp_of(color))

    seen, outlined = [], set()
    with beside(joined, tmp_path, "--only=affordance", "--instances-topic=masks") as nodes:
        if kind is Image:
            nodes.status("no mask has come on /beside/masks")
        publisher = nodes.node.create_publisher(kind, "masks", 5)
        nodes.listen(Image, joined.camera.topics.color, segment)
        result = nodes.next_result(lambda r: r.objects and r.objects[0].grasps)
        assert result.objects == [nearest(result, "mug")]
        assert result.objects[0].label == ("mug" if kind is Image else "beaker")
        assert {*map(stamp_of, nodes.results)} <= outlined


def test_unloading_frees_the_models_and_no_id_ever_names_two_objects(joined):
    def new_ids():
        ids = {item.id for item in joined.settled().objects}
        assert not ids & used
        used.update(ids)

    used = set()
    new_ids()
    with joined.camera.paused():
        joined.camera.publisher.publish(rig.frame(), joined.camera.stamps[-1] - 1)
        joined.until(lambda: int(joined.status()[1]["time_jumps"]))
    new_ids()
    loaded_mb = memory_mb(joined.process.pid)
    joined.change("affordance", "deactivate", "cleanup")
    assert memory_mb(joined.process.pid) < loaded_mb / 2
    joined.change("affordance", "configure", "activate")
    new_ids()
