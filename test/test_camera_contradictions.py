"""TF that contradicts itself, and stamps that stand still."""

from contextlib import ExitStack

import numpy as np
import pytest
from camera_messages import (
    BODY_FROM_OPTICAL_XYZW,
    COLOR,
    DEPTH_MM,
    OPTICAL,
    TOPICS,
    image,
    info,
    open_synchronizer,
    recording,
    tf,
    view_of,
    write_bag,
)

from affordance_ros.camera.settings import InputConfig
from affordance_ros.camera.transforms import TransformBuffer
from affordance_ros.errors import AffordanceError
from affordance_ros.files.inputs import open_input

TRUE, LEFTOVER = (0.1, 0.0, 1.2), (1.0, 0.5, 0.3)
TIMES_S = 9.9 + np.arange(40) / 50


def mount(xyz=TRUE, time_s=0.0, parent="base_link", xyzw=BODY_FROM_OPTICAL_XYZW):
    return tf(parent, OPTICAL, xyz, xyzw, time_s)


def static(*arguments, **keywords):
    return [("/tf_static", 9.9, mount(*arguments, **keywords))]


def moving(xyz, times_s=TIMES_S, **keywords):
    return [("/tf", time_s, mount(xyz, time_s, **keywords)) for time_s in times_s]


def loaded(path, messages, **settings):
    """Each frame's view, or the message that refuses it."""
    bag, _ = write_bag(path / "bag", sorted(messages, key=lambda message: message[1]))
    views = []
    with ExitStack() as stack:
        for item in open_input(bag, InputConfig(**settings), stack).items:
            try:
                views.append(item.load())
            except AffordanceError as error:
                views.append(str(error))
    return views


def place(buffer, time_s):
    return tuple(buffer.lookup("base_link", OPTICAL, round(time_s * 1e9))[:3, 3].round(6))


@pytest.mark.parametrize(
    "transforms",
    [
        static() + moving(LEFTOVER),
        static(LEFTOVER) + moving(TRUE, TIMES_S[10:]),
        static() + moving(TRUE, xyzw=(0.5, 0.5, 0.5, 0.5)),
        static(time_s=2.0) + static(LEFTOVER, time_s=5.0),
        static() + static(parent="camera_link"),
        moving(TRUE) + moving(LEFTOVER),
        moving(TRUE) + moving((0.15, 0.0, 1.2), TIMES_S[::5] + 0.007),
        moving(TRUE) + moving(LEFTOVER, TIMES_S + 0.01, parent="table"),
        [*static(), ("/tf_static", 9.9, tf(OPTICAL, "base_link"))],
    ],
    ids=[
        "leftover on /tf",
        "leftover on /tf_static",
        "only turned",
        "two static",
        "two static parents",
        "two moving",
        "two moving at other rates",
        "two moving parents",
        "a loop",
    ],
)
def test_no_frame_is_placed_by_tf_that_contradicts_itself(tmp_path, transforms):
    refusals = loaded(tmp_path, [*transforms, *recording(6)], target_frame="base_link")
    assert len(refusals) == 6
    assert all("TF contradicts itself" in str(refusal) for refusal in refusals)


def test_results_in_the_optical_frame_go_on_without_it():
    view = view_of(extra=[("tf_static", mount()), ("tf", mount(LEFTOVER, 1.0))])
    assert view.frame.fixed_from_camera is None
    assert "(0.10, 0.00, 1.20) on /tf_static" in view.warnings[0]
    assert "(1.00, 0.50, 0.30) on /tf and" in view.warnings[0]


@pytest.mark.parametrize(
    "transforms",
    [
        static() + moving((0.101, 0.0, 1.2)),
        static() + static((0.101, 0.0, 1.2)),
        static()
        + [
            ("/tf", t, tf("base_link", "cup", (i % 2, 0, 0), time_s=t))
            for i, t in enumerate(TIMES_S)
        ],
    ],
    ids=["also on /tf", "twice", "another link"],
)
def test_publishers_that_agree_or_do_not_matter(tmp_path, transforms):
    for view in loaded(tmp_path, [*transforms, *recording(3)], target_frame="base_link"):
        np.testing.assert_allclose(view.target_from_camera[:3, 3], TRUE, atol=0.002)


def test_a_new_calibration_holds_from_when_it_comes(tmp_path):
    messages = [*static(), ("/tf_static", 10.05, mount(LEFTOVER, 10.05)), *recording(4)]
    views = loaded(tmp_path, messages, target_frame="base_link")
    places = [view.target_from_camera[:3, 3] for view in views]
    np.testing.assert_allclose(places, [TRUE, TRUE, LEFTOVER, LEFTOVER])


def test_static_publishers_that_take_turns_are_no_new_calibration():
    buffer = TransformBuffer()
    for time_s, xyz in enumerate([TRUE, LEFTOVER], 1):
        buffer.add(mount(xyz, time_s), static=True)
        assert place(buffer, time_s) == xyz
    buffer.add(mount(TRUE, 3), static=True)
    with pytest.raises(AffordanceError, match="contradicts"):
        place(buffer, 3)


def test_it_is_mended_once_the_leftover_stops():
    buffer = TransformBuffer()
    buffer.add(mount(), static=True)
    buffer.add(mount(LEFTOVER, 1.0), static=False)
    with pytest.raises(AffordanceError, match="contradicts"):
        place(buffer, 1.2)
    assert place(buffer, 3.0) == TRUE


def test_a_shaken_arm_a_leap_of_the_map_and_a_change_of_parent_are_no_contradiction():
    buffer = TransformBuffer()
    buffer.add(tf("base_link", "hand"), static=True)
    for step in range(150):
        time_s = 1 + step / 30
        x = round(0.1 * np.sin(2 * np.pi * 2 * time_s) + (step > 50), 6)
        buffer.add(mount((x, 0, 0), time_s, "hand" if step > 100 else "base_link"), static=False)
        assert place(buffer, time_s) == (x, 0, 0)


def numbered(stamp_s, lost, depth_late_s, period_s=1 / 30):
    """Frames whose colour and depth both hold their number."""
    yield TOPICS.info, 9.0, info()
    for index in range(8):
        at_s = 10 + index * period_s
        if ("color", index) != lost:
            yield TOPICS.color, at_s, image(COLOR * 0 + index, "rgb8", stamp_s)
        if ("depth", index) != lost:
            depth = image(DEPTH_MM * 0 + 1000 + index, "16UC1", stamp_s)
            yield TOPICS.depth, at_s + depth_late_s, depth


def numbers(frame):
    return int(frame.color[0, 0, 0]), round(frame.depth_m[0, 0] * 1000) - 1000


@pytest.mark.parametrize("depth_late_s", [-0.005, 0.0, 0.005])
@pytest.mark.parametrize(
    ("stamp_s", "lost"),
    [(0, ("depth", 0)), (0, ("depth", 3)), (0, ("color", 3)), (7, ("depth", 3))],
)
def test_without_stamps_a_lost_image_costs_only_its_frame(tmp_path, stamp_s, lost, depth_late_s):
    messages = sorted(numbered(stamp_s, lost, depth_late_s), key=lambda message: message[1])
    expected = [(index, index) for index in range(8) if index != lost[1]]
    assert [numbers(view.frame) for view in loaded(tmp_path, messages)] == expected
    synchronizer, found = open_synchronizer(live=True), []
    streams = {TOPICS.color: "color", TOPICS.depth: "depth", TOPICS.info: "info"}
    for topic, at_s, message in messages:
        synchronizer.add(streams[topic], message, round(at_s * 1e9))
        found += [numbers(capture.decode().frame) for capture in iter(synchronizer.take, None)]
    assert found == expected


def test_arrival_that_cannot_tell_either_is_named():
    synchronizer = open_synchronizer(live=True)
    for index in range(6):
        synchronizer.add("color", image(COLOR, "rgb8", 0), index * 100_000_000)
        synchronizer.add("depth", image(DEPTH_MM, "16UC1", 0), index * 100_000_000 + 50_000_000)
    assert "stamps do not advance" in synchronizer.diagnose()


def test_a_bag_with_no_times_at_all_pairs_in_order_unless_an_image_is_lost(tmp_path):
    whole = loaded(tmp_path / "a", numbered(0, None, 0.0, period_s=0.0))
    assert [numbers(view.frame) for view in whole] == [(index, index) for index in range(8)]
    with pytest.raises(AffordanceError, match=r"8 colour and 7 depth.*stamps do not advance"):
        loaded(tmp_path / "b", numbered(0, ("depth", 3), 0.0, period_s=0.0))
