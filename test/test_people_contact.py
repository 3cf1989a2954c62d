"""Arms and people are never objects, and what they are at is flagged, by the real network."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from test_segment_objects import SEGMENTER, assert_all_found, index_of, shoot

from affordance_ros.config import Config
from affordance_ros.evaluation.reaches import IN_VIEW, reach_faults
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import lathe, plain, rounded, tube
from affordance_ros.simulation.scene import Body, builtin_scene, empty_table, pose, rest
from affordance_ros.simulation.skin import MONK_RGB
from affordance_ros.types.people import Bodies

LIGHT, DARK, GLOVE = shapes.SKIN, (104, 70, 52), (70, 130, 220)
APPLE = rest("apple", shapes.apple(), (0.02, -0.2))


@pytest.fixture
def segment(stages):
    def run(frame, **settings):
        return SEGMENTER(frame, (), Config(**settings), stages.people(frame.color))

    return run


def told(people):
    """What a network that is sure of these pixels gives."""
    small = cv2.resize(people.astype(np.float32), (112, 84), interpolation=cv2.INTER_AREA)
    return Bodies(small, 0 * small)


def mug(lift_m=0.0):
    return Body("mug", shapes.mug(rgb=(40, 150, 90)), pose((0, 0, lift_m), -90))


def arm(palm, skin=LIGHT, curl_rad=0.5, tilt_deg=0):
    """From the right of the image."""
    return Body("arm", shapes.arm(curl_rad, skin), pose(palm, -90, tilt_deg))


def sleeve(height_m):
    cloth = tube([(0, 0.17, height_m), (0, 0.7, height_m)], 0.05, plain((50, 50, 60)), (1, 0, 0))
    return Body("sleeve", cloth, pose())


def assert_is_body(found, view, *labels):
    true = np.isin(view.labels, labels)
    assert found.bodies[true].mean() > 0.7
    assert (found.labels[true] > 0).mean() < 0.08
    assert true[found.bodies].mean() > 0.85


def contact(found, view, label):
    return found.segments[index_of(found, view, label, 0.35)].contact


def is_touched(found, view, label):
    return found.segments[index_of(found, view, label, 0.35)].touched_by_body


@pytest.mark.parametrize("skin", [*MONK_RGB[::3], LIGHT, GLOVE])
@pytest.mark.parametrize("eye", [(0.56, 0, 0.44), (0.3, 0, 0.8)])
def test_a_hand_on_an_object_flags_that_one_alone(segment, skin, eye):
    view = shoot(empty_table().add(mug(), APPLE, arm((0, 0.13, 0.11), skin, 0.15)), eye=eye)
    found = segment(view.frame)
    assert_is_body(found, view, 3)
    assert [is_touched(found, view, label) for label in (1, 2)] == [True, False]


def test_an_arm_that_passes_above_touches_nothing(segment):
    view = shoot(empty_table().add(mug(), APPLE, arm((-0.06, 0.1, 0.21), curl_rad=0.1)))
    found = segment(view.frame)
    assert_is_body(found, view, 3)
    assert [item.touched_by_body for item in found.segments] == [False, False]


@pytest.mark.parametrize("skin", [LIGHT, DARK])
def test_a_held_object_is_apart_from_hand_and_sleeve(segment, skin):
    hand = arm((-0.05, 0.05, 0.15), skin, 0.6, 90)
    view = shoot(empty_table().add(mug(0.1), APPLE, hand, sleeve(0.15)))
    found = segment(view.frame)
    assert_is_body(found, view, 3, 4)
    assert [is_touched(found, view, label) for label in (1, 2)] == [True, False]


@pytest.mark.parametrize("dressed", [False, True])
def test_an_arm_lying_on_the_table(segment, dressed):
    scene = empty_table().add(APPLE, arm((0, 0.06, 0.025), curl_rad=0.1))
    view = shoot(scene.add(sleeve(0.04)) if dressed else scene)
    found = segment(view.frame)
    assert_is_body(found, view, 2, 3)
    assert [item.touched_by_body for item in found.segments] == [False]


@pytest.mark.parametrize("hidden_by", ["excluded", "robot", "no depth", "range"])
def test_nothing_hides_a_hand(segment, hidden_by):
    hand = Body("arm", shapes.arm(0.15), pose((-0.11, 0, 0.11)))  # from beyond the mug
    room = replace(empty_table(), furniture=empty_table().furniture[::2])
    view = shoot(room.add(mug(), rest("apple", shapes.apple(), (0.1, -0.2)), hand))
    frame, on_arm, settings = view.frame, view.labels == 3, {}
    if hidden_by == "no depth":
        frame = replace(frame, depth_m=np.where(on_arm, np.nan, frame.depth_m))
    elif hidden_by == "range":
        settings["max_range_m"] = float(np.nanmax(frame.depth_m[view.labels == 1])) + 0.02
    else:
        frame = replace(frame, **{hidden_by: on_arm})
    found = segment(frame, **settings)
    assert found.bodies[on_arm].mean() > 0.7
    assert contact(found, view, 1) != "clear"
    assert contact(found, view, 2) == "clear"
    assert len(found.segments) == 2


def test_a_person_across_the_table(segment):
    outline = rounded([(0, -0.5), (0.17, -0.5), (0.17, 0.1), (0.2, 0.45), (0, 0.5)])
    trunk = Body("trunk", lathe(outline, plain((70, 80, 150))), pose((-0.6, 0.05, 0)))
    hand = Body("arm", shapes.arm(0.6), pose((-0.05, 0.05, 0.2), 0, 90))
    room = replace(empty_table(), furniture=empty_table().furniture[::2])
    view = shoot(room.add(mug(0.15), APPLE, hand, trunk), eye=(0.8, 0, 0.5), target=(0, 0, 0.15))
    found = segment(view.frame)
    assert [is_touched(found, view, label) for label in (1, 2)] == [True, False]
    assert [item.contact for item in found.segments].count("clear") == 1
    assert found.labels[view.labels >= 3].mean() < 0.05


@pytest.mark.parametrize("where", ["box", "can", "table"])
def test_a_picture_or_a_reflection_of_a_person_holds_nothing(where):
    can = lathe(
        [(0, 0), (0.055, 0), (0.055, 0.005), (0.055, 0.175), (0.055, 0.18), (0, 0.18)],
        plain((200, 40, 40)),
    )
    view = shoot(empty_table().add(rest("thing", can if where == "can" else shapes.box(), (0, 0))))
    x1, y1, x2, y2 = view.box(1)
    picture = np.zeros(view.labels.shape, bool)
    if where == "table":  # in front of the box, and on to the image's border
        picture[y2 + 4 :, x1:x2] = True
    else:
        picture[y1 + 45 : y2 - 20, x1 + 14 : x2 - 14] = True
    assert picture.sum() > 300
    found = SEGMENTER(view.frame, (), Config(), told(picture))
    assert_all_found(found, view)
    assert found.segments[0].contact == "clear"


def test_a_thumb_on_a_box_is_no_picture():
    thumb = tube([(0.034, -0.02, 0.09), (0.034, 0.03, 0.1)], 0.01, plain(LIGHT), (1, 0, 0))
    view = shoot(empty_table().add(rest("box", shapes.box(), (0, 0)), Body("thumb", thumb, pose())))
    assert contact(SEGMENTER(view.frame, (), Config(), told(view.labels == 2)), view, 1) == "near"


def test_depth_sharpens_a_blurred_mask():
    view = shoot(empty_table().add(arm((0, 0, 0.15), curl_rad=0.1)))
    true = view.labels == 1
    blurred = cv2.GaussianBlur(np.roll(true, 2, axis=0).astype(np.float32), (0, 0), 2)
    found = SEGMENTER(view.frame, (), Config(), Bodies(blurred, 0 * blurred))
    measured = np.isfinite(view.frame.depth_m)
    assert (found.bodies != true)[measured].sum() < 0.6 * ((blurred > 0.5) != true)[measured].sum()


def test_a_tool_that_looks_like_a_robot_stays_an_object():
    view = shoot(empty_table().add(mug(), APPLE))
    robot = told(view.labels == 1).people
    assert_all_found(SEGMENTER(view.frame, (), Config(), Bodies(0 * robot, robot)), view)


def test_a_robot_is_no_object_and_no_person():
    link = tube([(0, 0.06, 0.05), (0, 0.6, 0.05)], 0.05, plain((230, 230, 230)), (1, 0, 0))
    view = shoot(empty_table().add(mug(), APPLE, Body("link", link, pose())))
    robot = told(view.labels == 3).people
    found = SEGMENTER(view.frame, (), Config(), Bodies(0 * robot, robot))
    assert found.bodies is None
    assert len(found.segments) == 2
    assert [contact(found, view, label) for label in (1, 2)] == ["near", "clear"]


@pytest.mark.parametrize("name", ["mug", "bowl", "bottle", "box", "knife", "apple"])
@pytest.mark.parametrize("lift_m", [0, 0.06])
def test_air_is_seen_under_what_hangs(name, lift_m):
    thing = replace(builtin_scene()[name], world_from_object=pose((0, 0, lift_m), 60))
    found = SEGMENTER(shoot(empty_table().add(thing)).frame, (), Config())
    assert {item.rests for item in found.segments} == {lift_m == 0}


def test_a_pile_rests():
    lower = rest("lower", shapes.box((0.1, 0.1, 0.07)), (0, 0))
    plank = replace(shapes.box((0.2, 0.05, 0.02)), texture=plain((40, 150, 90)))
    view = shoot(empty_table().add(lower, Body("plank", plank, pose((0.03, 0, 0.07), 30))))
    assert {item.rests for item in SEGMENTER(view.frame, (), Config()).segments} == {True}


@pytest.mark.parametrize("target", [(0, 0.3, 0.04), (0, -0.25, 0.04), (-0.3, 0, 0.1), (0.2, 0, 0)])
def test_objects_cut_by_the_border_are_not_arms(segment, target):
    view = shoot(builtin_scene(), target=target)
    found = segment(view.frame)
    assert found.bodies is None
    for label in np.flatnonzero(np.bincount(view.labels.ravel()) > 600)[1:]:
        assert not is_touched(found, view, label)


def test_a_carton_and_a_fallen_bottle_at_the_border_are_not_arms(segment):
    carton = replace(shapes.box((0.08, 0.25, 0.06)), texture=plain((200, 160, 120)))
    fallen = rest("bottle", shapes.bottle(0.035, 0.28), (0, -0.33), 180, 90)
    view = shoot(empty_table().add(rest("carton", carton, (0, 0.32)), fallen))
    assert_all_found(segment(view.frame), view)


def test_a_sleeve_that_hides_its_own_hand_flags_what_it_points_at(segment):
    cloth = tube([(0.62, 0.12, 0.38), (0.12, 0.01, 0.09)], 0.05, plain((50, 50, 60)))
    scene = empty_table().add(rest("mug", shapes.mug(), (-0.08, -0.02)), APPLE)
    view = shoot(scene.add(Body("sleeve", cloth, pose())), eye=(0.75, 0, 0.5))
    found = segment(view.frame)
    assert [contact(found, view, label) for label in (1, 2)] == ["near", "clear"]


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(1036, id="bent arm with its fingertips on the table"),
        pytest.param(1049, id="only fingers in view"),
        pytest.param(1072, id="sleeve at the border"),
        pytest.param(1091, id="glove"),
        pytest.param(1140, id="sleeve beside the lens"),
        pytest.param(1163, id="arm behind another object"),
        pytest.param(1198, id="glove beyond a sleeve"),
    ],
)
def test_hard_reaches(stages, seed):
    faults = reach_faults(stages.people, SEGMENTER, seed, across=False)
    assert faults.pop(IN_VIEW)
    assert [
        name for name, fault in faults.items() if fault and "free" in name and "not" not in name
    ] == []


def test_the_filtered_robot_leaves_what_it_is_at_clear():
    link = tube([(0, 0.06, 0.05), (0, 0.6, 0.05)], 0.05, plain((230, 230, 230)), (1, 0, 0))
    view = shoot(empty_table().add(mug(), APPLE, Body("link", link, pose())))
    own = view.labels == 3
    coarse = told(cv2.dilate(own.view(np.uint8), np.ones((7, 7)))).people
    found = SEGMENTER(replace(view.frame, robot=own), (), Config(), Bodies(0 * coarse, coarse))
    assert [contact(found, view, label) for label in (1, 2)] == ["clear", "clear"]
