"""The shipped head and the real encoder, on drawings, since no photograph may be shipped."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from affordance_ros.interact import encode_pairs, propose_pairs
from affordance_ros.people import Evidence, decide_state
from affordance_ros.pipeline import Pipeline
from affordance_ros.types.detection import Detection, Detections
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Segment, Segmentation

SKIN, HAIR, SHIRT, CHINA = (232, 180, 150), (70, 45, 30), (60, 110, 170), (200, 40, 40)
PERSON_BOX = (170.0, 40.0, 450.0, 400.0)
SITUATIONS = {
    "drinking": ((282, 172), -55),
    "holding": ((300, 305),),
    "standing": ((440, 410), 0, False),
}


def drawing(cup_centre, tilt_deg=0, held=True):
    """Someone behind a table with a red cup, and the cup's box."""
    image = np.full((480, 640, 3), (225, 222, 212), np.uint8)
    cv2.ellipse(image, (310, 400), (115, 205), 0, 180, 360, SHIRT, -1)
    cv2.rectangle(image, (290, 160), (330, 210), SKIN, -1)
    cv2.ellipse(image, (310, 100), (58, 60), 0, 0, 360, HAIR, -1)
    cv2.ellipse(image, (310, 122), (48, 58), 0, 0, 360, SKIN, -1)
    for x in (290, 330):
        cv2.circle(image, (x, 110), 5, HAIR, -1)
    cv2.line(image, (310, 118), (305, 136), (190, 130, 105), 3)
    cv2.ellipse(image, (310, 150), (15, 6), 0, 0, 180, (160, 60, 60), 4)
    cv2.rectangle(image, (0, 400), (640, 480), (160, 116, 74), -1)
    turn = cv2.getRotationMatrix2D((0, 0), tilt_deg, 1)[:, :2]

    def place(points):
        return (np.array(points) @ turn.T + cup_centre).round().astype(np.int32)

    if held:
        wrist = place([(-45, 20)])[0].tolist()
        cv2.line(image, (225, 250), (195, 330), SHIRT, 50)
        cv2.line(image, (195, 330), wrist, SKIN, 30)
    cup = place([(-27, -33), (27, -33), (22, 33), (-22, 33)])
    cv2.circle(image, place([(30, 0)])[0].tolist(), 16, CHINA, 7)
    cv2.fillConvexPoly(image, cup, CHINA)
    cv2.ellipse(image, place([(0, -33)])[0].tolist(), (27, 6), -tilt_deg, 0, 360, (120, 25, 25), -1)
    for y in (-8, 4, 16, 28) if held else ():
        cv2.line(image, *place([(-42, y + 4), (4, y)]).tolist(), SKIN, 10)
    box = (*(cup.min(0) - 3.0).tolist(), *(cup.max(0) + 12.0).tolist())
    return cv2.GaussianBlur(image, (3, 3), 0), box


def detections_of(items):
    return Detections(items, np.zeros((len(items), 256), np.float32), np.zeros(2048))


def look(stages, situation, cup):
    """`cup` is "named" by the detector, a segment that is "unnamed", or "missed"."""
    image, box = drawing(*SITUATIONS[situation])
    items = (Detection("person", 0.99, PERSON_BOX), Detection("cup", 0.97, box))
    items = items if cup == "named" else items[:1]
    frame = Frame(image)
    detections = detections_of(items)
    segment = Segment(box, np.empty((0, 3)), None, None, 0.0, items[1] if cup == "named" else None)
    segmentation = Segmentation(() if cup == "missed" else (segment,), None, None, None)
    pairs = propose_pairs(frame, detections, segmentation)
    embeddings = encode_pairs(frame, pairs, stages.encode)
    return stages.interact(frame, detections, segmentation, pairs, embeddings)


def state_of(found):
    """By the scores alone, as if the body mask showed nobody at it."""
    ((gibsonian, telic),) = found.scores
    return decide_state(Evidence(True, "clear", None, gibsonian=gibsonian, telic=telic))


@pytest.mark.parametrize(
    ("situation", "state"), [("drinking", "in_use"), ("holding", "held"), ("standing", "free")]
)
def test_drinking_holding_and_merely_standing_near(stages, situation, state):
    assert state_of(look(stages, situation, "named")) == state


def test_a_cup_that_has_no_name_is_scored_in_a_hand(stages):
    assert state_of(look(stages, "drinking", "unnamed")) == "in_use"
    assert sum(look(stages, "holding", "unnamed").scores[0]) > 0.25


def test_the_persons_crop_tells_when_the_cup_is_missed(stages):
    (drinking,), (holding,), (idle,) = (look(stages, name, "missed").pairs for name in SITUATIONS)
    assert drinking.object_id is None
    assert drinking.telic > 0.5 > holding.telic
    assert holding.gibsonian > max(holding.telic, idle.gibsonian + idle.telic)


def still(stages, situation, *items):
    """The pipeline's result for these boxes beside the person's, and each box that it encoded."""
    encoded = []

    def encode(color, object_boxes, pair_boxes, with_scene, labels=None):
        encoded.extend([*object_boxes, *pair_boxes])
        return stages.encode(color, object_boxes, pair_boxes, with_scene)

    found = detections_of((Detection("person", 0.99, PERSON_BOX), *items))
    pipeline = Pipeline(stages=replace(stages, detect=lambda color: found, encode=encode))
    return pipeline.process(Frame(drawing(*SITUATIONS[situation])[0])), encoded


def test_a_low_score_box_is_an_object_only_if_it_is_handled(stages):
    cup = Detection("cup", 0.6, drawing(*SITUATIONS["drinking"])[1])
    wall = Detection("clock", 0.3, (430.0, 40.0, 480.0, 90.0))
    result, encoded = still(stages, "drinking", cup, wall)
    (thing,) = result.objects
    assert (thing.box, thing.state) == (cup.box, "in_use")
    assert sorted(pair.object_id or 0 for pair in result.interactions) == [0, thing.id]
    assert wall.box not in encoded
    assert len(set(encoded)) == len(encoded)


def test_without_depth_nothing_is_called_background_and_a_table_is_not_what_stands_on_it(stages):
    table = Detection("dining table", 0.9, (390.0, 360.0, 500.0, 460.0))
    bare = Detection("book", 0.9, (520.0, 420.0, 620.0, 470.0))
    identities = [thing.identity for thing in still(stages, "standing", table, bare)[0].objects]
    assert [own.name.label for own in identities] == ["dining_table", "book"]
    assert identities[0].affordance.label == "unknown"
