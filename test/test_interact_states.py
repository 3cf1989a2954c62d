"""Pairs and states in rendered scenes, where it is known who touches what."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from affordance_ros.config import Config
from affordance_ros.interact import pick_detections, propose_pairs
from affordance_ros.interact.heads import Scores
from affordance_ros.interact.scorer import join_scores
from affordance_ros.people import Evidence, decide_state
from affordance_ros.segment import Segmenter
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import lathe, plain
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import Body, Scene, empty_table, pose, rest
from affordance_ros.types.detection import Detection, Detections
from affordance_ros.types.frame import Frame
from affordance_ros.types.people import Bodies, Pairs

TRUNK_RADIUS_M, MUG_RADIUS_M = 0.15, 0.037
PERSON = Detection("person", 0.99, (100.0, 40.0, 340.0, 470.0))
BLANK = Frame(np.zeros((480, 640, 3), np.uint8))
TRUE_PEOPLE = {}


@cache
def view(person_x=None, lifted=False):
    """A mug at the origin and a bowl beside it, with a person behind the table or an arm."""
    table = Scene((), tuple(b for b in empty_table().furniture if b.name != "wall"))
    mug = rest("cup", shapes.mug(), (0, 0), yaw_deg=-90)
    scene = table.add(rest("bowl", shapes.bowl(), (0.1, -0.25)))
    if lifted:
        mug = replace(mug, world_from_object=pose((0, 0, 0.15), yaw_deg=-90))
        scene = scene.add(Body("arm", shapes.arm(), pose((-0.02, 0.06, 0.2), 0, -90)))
    if person_x:
        outline = [
            (0, -0.7),
            (TRUNK_RADIUS_M, -0.7),
            (TRUNK_RADIUS_M, 0.35),
            (0.05, 0.42),
            (0, 0.6),
        ]
        scene = scene.add(
            Body("person", lathe(outline, plain((60, 70, 120))), pose((person_x, 0, 0)))
        )
    scene = scene.add(mug)
    shot = render(scene, look_at((0.7, 0, 0.4), (-0.1, 0, 0.12), 320, 240), noise_seed=0)
    people = [scene.label(b.name) for b in scene.objects if b.name in ("arm", "person")]
    TRUE_PEOPLE[shot.frame.color.tobytes()] = np.isin(shot.labels, people).astype(np.float32)
    return shot.frame, {body.name: shot.box(scene.label(body.name)) for body in scene.objects}


def detections_of(*items):
    return Detections(items, np.zeros((len(items), 256), np.float32), np.zeros(2048, np.float32))


def states(segmentation, found):
    return tuple(
        decide_state(Evidence(True, own.contact, own.rests, gibsonian=gibsonian, telic=telic))
        for own, (gibsonian, telic) in zip(segmentation.segments, found.scores, strict=True)
    )


def look(frame, items, score=(0.0, 0.0), person_score=(0.0, 0.0)):
    """The stage, with the true body mask and a head that gives every pair `score`."""
    people = TRUE_PEOPLE.get(frame.color.tobytes())
    if people is None:
        people = cv2.rectangle(np.zeros((480, 640), np.float32), (100, 40), (340, 470), 1, -1)
    detections = detections_of(*items)
    segmentation = Segmenter()(
        frame, pick_detections(frame, detections, 0.8), Config(), Bodies(people, 0 * people)
    )
    pairs = propose_pairs(frame, detections, segmentation)
    scores = Scores(
        np.tile(score, (len(pairs.items), 1)),
        np.ones((len(pairs.items), 1)),
        np.zeros(0),
        np.tile(person_score, (len(pairs.people), 1)),
    )
    return segmentation, pairs, join_scores(detections, segmentation, pairs, scores)


def mug_state(shown, names, score=(0.0, 0.0)):
    frame, boxes = shown
    segmentation, pairs, found = look(frame, [Detection(n, 0.99, boxes[n]) for n in names], score)
    x1, y1, x2, y2 = boxes["cup"]
    mug = np.bincount(segmentation.labels[y1:y2, x1:x2].ravel())[1:].argmax()
    gaps = [p.gap_m for p in pairs.items if pairs.objects[p.object_index].segment_index == mug]
    return states(segmentation, found)[mug], gaps, found


def test_nobody_in_view_costs_no_crop_and_leaves_all_free():
    frame, boxes = view()
    segmentation, pairs, found = look(frame, [Detection("cup", 0.99, boxes["cup"])])
    assert pairs == Pairs()
    assert (found.pairs, states(segmentation, found)) == ((), ("free", "free"))


def test_a_mug_with_a_person_behind_it_is_free_even_if_the_picture_misleads():
    state, gaps, found = mug_state(view(-0.56), ["person", "cup"], score=(0.05, 0.9))
    assert gaps == pytest.approx([0.56 - TRUNK_RADIUS_M - MUG_RADIUS_M], abs=0.05)
    assert state == "free"
    assert max(pair.telic for pair in found.pairs) < 0.2


def test_pairs_out_of_reach_are_dropped():
    state, gaps, found = mug_state(view(-1.1), ["person", "cup"], score=(0.05, 0.9))
    assert (state, gaps, found.pairs) == ("free", [], ())


@pytest.mark.parametrize(
    ("names", "score", "state"),
    [
        (["person", "cup"], (0.1, 0.8), "in_use"),
        (["person", "cup"], (0.8, 0.1), "held"),
        (["person", "cup"], (0.0, 0.01), "held"),
        (["cup"], (0.0, 0.0), "held"),
        ([], (0.0, 0.0), "held"),
    ],
)
def test_a_mug_in_a_hand_is_never_free_whatever_the_networks_miss(names, score, state):
    assert mug_state(view(-0.56, lifted=True), names, score)[0] == state


def test_only_the_bowl_is_free_when_the_detector_sees_the_person_but_not_their_mug():
    frame, boxes = view(-0.56, lifted=True)
    segmentation, _, found = look(frame, [Detection("person", 0.99, boxes["person"])])
    segments = zip(segmentation.segments, states(segmentation, found), strict=True)
    (free,) = (segment.box for segment, state in segments if state == "free")
    assert free == pytest.approx(boxes["bowl"], abs=5)


def test_an_arm_that_the_detector_misses_is_scored_from_the_body_mask():
    assert mug_state(view(lifted=True), [], (0.1, 0.8))[0] == "in_use"


@pytest.mark.parametrize(
    ("x", "person_score", "score", "state"),
    [
        (200, 0.99, (0.1, 0.8), "in_use"),
        (200, 0.99, (0.6, 0.1), "held"),
        (200, 0.99, (0.1, 0.1), "unknown"),
        (200, 0.99, (0.005, 0.005), "unknown"),
        (550, 0.99, (0.05, 0.05), "free"),
        (200, 0.4, (0.0, 0.0), "unknown"),
    ],
)
def test_states_without_depth(x, person_score, score, state):
    items = [Detection("cup", 0.9, (x, 200, x + 40, 250)), replace(PERSON, score=person_score)]
    segmentation, _, found = look(BLANK, items, score)
    assert states(segmentation, found) == (state,)


def test_a_doubtful_box_becomes_an_object_only_at_a_person_and_only_once():
    phone = Detection("cell phone", 0.3, (120.0, 80.0, 140.0, 120.0))
    twin = Detection("remote", 0.25, (121.0, 80.0, 141.0, 120.0))
    far = Detection("cell phone", 0.5, (580.0, 80.0, 600.0, 120.0))
    assert pick_detections(BLANK, detections_of(PERSON, far, phone, twin), 0.8) == (PERSON, phone)
    assert pick_detections(BLANK, detections_of(far, phone), 0.8) == ()


def test_what_a_person_handles_unseen_has_no_object_id():
    (alone,) = look(BLANK, [PERSON], person_score=(0.1, 0.8))[2].pairs
    assert (alone.person_box, alone.object_id, alone.telic) == (PERSON.box, None, 0.8)
    cup = Detection("cup", 0.9, (200, 200, 240, 250))
    boxed, rest_of_it = look(BLANK, [PERSON, cup], (0.0, 0.9), (0.1, 0.8))[2].pairs
    assert (boxed.object_id, rest_of_it.object_id) == (0, None)
    assert rest_of_it.telic < 0.1


def test_with_depth_the_crops_go_to_whoever_is_at_an_object():
    frame, boxes = view(-0.56, lifted=True)
    # More prominent than the holder, and with boxes that depth gives no segment.
    bystanders = [Detection("person", 1.0, (x, 0, x + 25, 240)) for x in (0, 10, 20, 285, 295)]
    far_cups = [Detection("cup", 0.99, (0, y, 20, y + 20)) for y in (0, 25, 50)]
    cup, holder = Detection("cup", 0.9, boxes["cup"]), Detection("person", 0.8, boxes["person"])
    segmentation, pairs, _ = look(frame, [*bystanders, *far_cups, cup, holder])
    assert pairs.people[-1].box == holder.box
    assert holder.box in pairs.crop_boxes
    mug = pairs.objects[0]
    assert segmentation.segments[mug.segment_index].touched_by_body
    assert (mug.crop_index, len(pairs.crop_boxes)) == (3, 6)


@pytest.mark.parametrize("seed", range(10))
def test_a_crowd_without_depth_costs_at_most_eight_crops(seed):
    random = np.random.default_rng(seed)
    corners = random.uniform(0, 400, (100, 2))
    boxes = np.hstack([corners, corners + random.uniform(1, 80, (100, 2))]).tolist()
    labels = random.choice(["person", "cup", "chair"], 100).tolist()
    scores = np.sort(random.uniform(0.05, 1, 100))[::-1].tolist()
    _, pairs, _ = look(BLANK, list(map(Detection, labels, scores, map(tuple, boxes))))
    used = [p.crop_index for p in pairs.people + pairs.objects if p.crop_index is not None]
    assert used == list(range(len(pairs.crop_boxes)))
    assert 0 < len(used) <= 8
