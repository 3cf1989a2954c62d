"""The world on hand-made segments, where every event's time is known."""

from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from affordance_ros.people import decide_state
from affordance_ros.types.detection import NO_DETECTIONS, Detection
from affordance_ros.types.frame import Frame
from affordance_ros.types.key_frame import Findings, Sighting
from affordance_ros.types.people import Bodies
from affordance_ros.types.scene import Segment, Segmentation
from affordance_ros.world import World
from affordance_ros.world.carried_boxes import CarriedBoxes

RED, GREEN, BLUE = (220, 30, 30), (30, 200, 30), (30, 30, 220)
NOBODY = Sighting(Bodies(*np.zeros((2, 8, 8), np.float32)), NO_DETECTIONS, ())
CUBE = np.random.default_rng(0).uniform(-0.5, 0.5, (300, 3)).astype(np.float32)


class Bench:
    """Things are (colour, x in metres, other fields of the segment). Frames are 0.1 s apart."""

    def __init__(self, first_id=1):
        self.world, self.stamp_ns = World(count(first_id)), 0

    def see(self, *things, size_m=0.06):
        color, segments = np.zeros((40, 400, 3), np.uint8), []
        for index, (paint, x, *more) in enumerate(things):
            color[:, 40 * index : 40 * index + 35] = paint
            box, centre = (40 * index, 0, 40 * index + 30, 30), (x, 0.0, 1.0)
            segment = Segment(box, CUBE * size_m + centre, centre, None, 1.0, None)
            segments.append(replace(segment, **(more[0] if more else {})))
        self.stamp_ns += 100_000_000
        self.frame = Frame(color, stamp_ns=self.stamp_ns)
        self.segmentation = Segmentation(tuple(segments), None, None, None)
        self.world._motion = lambda *_: set()  # these frames have no depth to follow
        self.tracks = self.world.update(self.frame, self.segmentation, None)
        return [track.id for track in self.tracks]

    def ask(self):
        return self.world.ask(self.frame, self.segmentation, None)

    def answer(self, scores=(0.0, 0.0), key=None):
        key = key or self.ask()
        judged = {question.track_id: scores for question in key.questions}
        self.world.learn(key, Findings(NOBODY, {}, judged, (), None, {}))
        return self.state

    @property
    def state(self):
        track = self.tracks[0]
        track.state = decide_state(track.evidence(self.segmentation.segments[0], True))
        return track.state


@pytest.fixture
def bench():
    return Bench()


@pytest.mark.parametrize("seed", range(5))
def test_ids_survive_shuffling_and_jumps_of_the_camera(bench, seed):
    random, shift = np.random.default_rng(seed), 0.0
    things = [(RED, 0.0), (GREEN, 0.12), (BLUE, 0.24), (RED, 0.5)]
    first = bench.see(*things)
    for _ in range(20):
        shift += random.uniform(-0.15, 0.15)
        order = random.permutation(4)
        seen = bench.see(*((things[i][0], things[i][1] + shift) for i in order))
        assert seen == [first[i] for i in order]


def test_another_object_in_the_same_place_gets_another_id(bench):
    assert bench.see((RED, 0.0)) != bench.see((BLUE, 0.0))


def test_a_hidden_object_keeps_its_id_for_a_while_but_not_its_state(bench):
    first = bench.see((RED, 0.0))
    assert bench.answer() == "free"
    bench.see()
    assert bench.see((RED, 0.0)) == first
    assert bench.state == "unknown"
    for _ in range(25):
        bench.see()
    assert bench.see((RED, 0.0)) != first


def test_a_touch_counts_at_once_and_outlasts_one_missed_hand(bench):
    bench.see((RED, 0.0))
    assert (bench.state, bench.answer()) == ("unknown", "free")
    bench.see((RED, 0.0, {"touched_by_body": True}))
    assert bench.state == "held"
    states = []
    for _ in range(6):
        bench.see((RED, 0.0))
        states.append(bench.answer())
    assert states == ["unknown"] * 5 + ["free"]


def test_a_key_frame_from_before_it_was_hidden_cannot_free_it(bench):
    bench.see((RED, 0.0))
    older = bench.ask()
    bench.see()
    bench.see((RED, 0.0))
    assert bench.answer(key=older) == "unknown"
    assert bench.answer() == "free"


def test_a_hand_that_only_the_new_body_mask_shows_withdraws_free(bench):
    (cup,) = bench.see((RED, 0.0))
    bench.world.learn(bench.ask(), Findings(NOBODY, {}, {cup: (0, 0)}, (), None, {}, {cup}))
    assert bench.state == "unknown"


def test_what_the_new_body_mask_covers_is_not_held(bench):
    bench.see((RED, 0.0, {"touched_by_body": True}))
    assert bench.answer() == "held"
    bench.world.learn(bench.ask(), Findings(NOBODY, {}, {}, (), None, {}))
    assert bench.state == "unknown"


def test_use_starts_at_once_ends_after_two_key_frames_and_is_timed(bench):
    in_a_hand, using, holding = (RED, 0.0, {"touched_by_body": True}), (0.1, 0.8), (0.6, 0.1)
    bench.see(in_a_hand)
    assert bench.answer(using) == "in_use"
    for _ in range(10):
        bench.see(in_a_hand)
    said = [bench.answer(scores) for scores in (holding, using, holding, holding)]
    assert said == ["in_use", "in_use", "in_use", "held"]
    bench.see(in_a_hand)
    assert bench.tracks[0].seconds_in_use == pytest.approx(1.0)


def test_ids_go_on_past_what_a_mask_holds_and_never_share_a_mask_value():
    bench = Bench()
    assert bench.see((RED, 0.0)) == [1]
    bench.world.tracks._ids = count(65535)
    assert bench.see((RED, 0.0), (BLUE, 0.3), (GREEN, 0.6)) == [1, 65535, 65537]


def test_an_object_that_vanishes_calls_for_one_early_key_frame(bench):
    bench.see((RED, 0.0))
    bench.answer()
    bench.see()
    bench.see()
    assert bench.world.urgent
    bench.ask()
    bench.see()
    assert not bench.world.urgent


def test_a_hidden_twin_does_not_take_over_a_visible_track(bench):
    _, right = bench.see((RED, 0.0), (RED, 0.06))
    assert [bench.see((RED, x)) for x in (0.06, 0.02, 0.04, 0.0)] == [[right]] * 4


@pytest.mark.parametrize("state", ["free", "held"])
def test_a_state_lapses_when_no_key_frame_comes(bench, state):
    thing = RED, 0.0, {"touched_by_body": state == "held"}
    bench.see(thing)
    bench.answer()
    states = []
    for _ in range(4):
        bench.see(thing)
        bench.world.expire(bench.stamp_ns - 250_000_000)
        states.append(bench.state)
    assert states == [state, state, "unknown", "unknown"]


def test_a_box_follows_its_object_and_lapses_with_it(builtin):
    color, box = builtin.frame.color, builtin.box(1)
    boxes = CarriedBoxes(color, (Detection("cup", 0.9, box),))
    moved = boxes(np.roll(color, (8, 20), axis=(0, 1)))
    np.testing.assert_allclose(moved[0].box, np.add(box, (20, 8, 20, 8)), atol=4)
    assert boxes(np.full_like(color, 128)) == ()
