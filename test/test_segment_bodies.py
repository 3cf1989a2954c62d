"""Arms and people are never objects, and what they touch is flagged, with or without boxes."""

from dataclasses import replace

import numpy as np
import pytest
from test_segment_objects import SEGMENTER, assert_all_found, index_of, segment, shoot

from affordance_ros.evaluation.segment.reaches import reach_faults
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import lathe, plain, rounded, tube
from affordance_ros.simulation.scene import Body, builtin_scene, empty_table, pose, rest
from affordance_ros.types.detection import Detection

LIGHT, DARK, GLOVE = shapes.SKIN, (104, 70, 52), (70, 130, 220)
APPLE = rest("apple", shapes.apple(), (0.02, -0.2))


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


def is_touched(found, view, label):
    return found.segments[index_of(found, view, label, 0.35)].touched_by_body


@pytest.mark.parametrize("skin", [LIGHT, DARK, GLOVE])
@pytest.mark.parametrize("eye", [(0.56, 0, 0.44), (0.05, 0, 0.8)])
def test_a_hand_on_an_object_flags_that_one_alone(skin, eye):
    view = shoot(empty_table().add(mug(), APPLE, arm((0, 0.13, 0.11), skin, 0.15)), eye=eye)
    found = segment(view.frame)
    assert_is_body(found, view, 3)
    assert [is_touched(found, view, label) for label in (1, 2)] == [True, False]


def test_an_arm_that_passes_above_touches_nothing():
    view = shoot(empty_table().add(mug(), APPLE, arm((-0.06, 0.1, 0.21), curl_rad=0.1)))
    found = segment(view.frame)
    assert_is_body(found, view, 3)
    assert [item.touched_by_body for item in found.segments] == [False, False]


@pytest.mark.parametrize("skin", [LIGHT, DARK])
def test_a_held_object_is_apart_from_hand_and_sleeve(skin):
    hand = arm((-0.05, 0.05, 0.15), skin, 0.6, 90)
    view = shoot(empty_table().add(mug(0.1), APPLE, hand, sleeve(0.15)))
    found = segment(view.frame)
    assert_is_body(found, view, 3, 4)
    assert [is_touched(found, view, label) for label in (1, 2)] == [True, False]


@pytest.mark.parametrize("dressed", [False, True])
def test_an_arm_lying_on_the_table(dressed):
    scene = empty_table().add(APPLE, arm((0, 0.06, 0.025), curl_rad=0.1))
    view = shoot(scene.add(sleeve(0.04)) if dressed else scene)
    found = segment(view.frame)
    assert_is_body(found, view, 2, 3)
    assert [item.touched_by_body for item in found.segments] == [False]


def test_a_hand_cut_off_by_the_workspace():
    view = shoot(empty_table().add(mug(), APPLE, arm((0, 0.09, 0.115), curl_rad=0.25)))
    outside = np.zeros(view.labels.shape, bool)
    outside[:, 245:] = True
    found = segment(replace(view.frame, excluded=outside))
    assert [is_touched(found, view, label) for label in (1, 2)] == [True, False]
    assert len(found.segments) == 2


@pytest.mark.parametrize("boxes", [0, 1, 2])
def test_a_person_across_the_table(boxes):
    outline = rounded([(0, -0.5), (0.17, -0.5), (0.17, 0.1), (0.2, 0.45), (0, 0.5)])
    trunk = Body("trunk", lathe(outline, plain((70, 80, 150))), pose((-0.6, 0.05, 0)))
    hand = Body("arm", shapes.arm(0.6), pose((-0.05, 0.05, 0.2), 0, 90))
    room = replace(empty_table(), furniture=empty_table().furniture[::2])
    view = shoot(room.add(mug(0.15), APPLE, hand, trunk), eye=(0.8, 0, 0.5), target=(0, 0, 0.15))
    person = np.array([view.box(3), view.box(4)], float)
    detections = (
        Detection("person", 0.99, (*person[:, :2].min(0), *person[:, 2:].max(0))),
        Detection("cup", 0.99, view.box(1)),
    )
    found = segment(view.frame, *detections[:boxes])
    assert [is_touched(found, view, label) for label in (1, 2)] == [True, False]
    assert len(found.segments) == 2
    assert found.labels[view.labels == 4].mean() < 0.05
    assert_is_body(found, view, 3, *[4] * bool(boxes))


@pytest.mark.parametrize("target", [(0, 0.3, 0.04), (0, -0.25, 0.04), (-0.3, 0, 0.1), (0.2, 0, 0)])
def test_objects_cut_by_the_border_are_not_arms(target):
    view = shoot(builtin_scene(), target=target)
    found = segment(view.frame)
    assert found.bodies is None
    for label in np.flatnonzero(np.bincount(view.labels.ravel()) > 600)[1:]:
        assert not is_touched(found, view, label)


def test_a_carton_and_a_fallen_bottle_at_the_border_are_not_arms():
    carton = replace(shapes.box((0.08, 0.25, 0.06)), texture=plain((200, 160, 120)))
    fallen = rest("bottle", shapes.bottle(0.035, 0.28), (0, -0.33), 180, 90)
    view = shoot(empty_table().add(rest("carton", carton, (0, 0.32)), fallen))
    assert_all_found(segment(view.frame), view)


def test_a_sleeve_that_hides_its_own_hand_flags_what_it_points_at():
    cloth = tube([(0.62, 0.12, 0.38), (0.12, 0.01, 0.09)], 0.05, plain((50, 50, 60)))
    scene = empty_table().add(rest("mug", shapes.mug(), (-0.08, -0.02)), APPLE)
    view = shoot(scene.add(Body("sleeve", cloth, pose())), eye=(0.75, 0, 0.5))
    found = segment(view.frame)
    assert [is_touched(found, view, label) for label in (1, 2)] == [True, False]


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
def test_hard_reaches(seed):
    assert not any(reach_faults(SEGMENTER, seed, across=False))


def test_someone_at_the_far_edge_is_no_object():
    assert not any(reach_faults(SEGMENTER, 3061, across=True))


def test_a_detected_thing_before_a_chest_is_held_though_both_pass_for_surfaces():
    frame = shoot(empty_table()).frame
    person, book = (
        Detection("person", 1, (40, 30, 280, 240)),
        Detection("book", 1, (64, 80, 152, 124)),
    )
    depth_m = np.full_like(frame.depth_m, 3.0)
    for (x1, y1, x2, y2), back_m, bulge_m in ((person.box, 1.0, 0.12), (book.box, 0.84, 0.03)):
        depth_m[y1:y2, x1:x2] = back_m - bulge_m * np.sqrt(1 - np.linspace(-1, 1, x2 - x1) ** 2)
    found = segment(replace(frame, depth_m=depth_m), book, person)
    assert [item.touched_by_body for item in found.segments if item.detection == book] == [True]
