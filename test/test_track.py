"""The track store on hand-made segments, where every event's time is known."""

from dataclasses import replace

import numpy as np
import pytest

from affordance_ros.track import CarriedBoxes, TrackStore
from affordance_ros.types.detection import Detection
from affordance_ros.types.frame import Frame
from affordance_ros.types.key_frame import Findings
from affordance_ros.types.scene import Segment, Segmentation

RED, GREEN, BLUE = (220, 30, 30), (30, 200, 30), (30, 30, 220)
CUBE = np.random.default_rng(0).uniform(-0.5, 0.5, (300, 3)).astype(np.float32)


class Bench:
    """Things are (colour, x in metres, other fields of the segment). Frames are 0.1 s apart."""

    def __init__(self):
        self.store, self.stamp_ns = TrackStore(), 0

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
        self.tracks = self.store.update(self.frame, self.segmentation)
        return [track.id for track in self.tracks]

    def ask(self):
        return self.store.ask(self.frame, self.segmentation, self.tracks, None)

    def answer(self, state, key=None):
        key = key or self.ask()
        states = {question.track_id: state for question in key.questions}
        self.store.learn(key, Findings((), {}, states, (), None, {}))
        return self.tracks[0].state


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
    bench.answer("free")
    bench.see()
    assert bench.see((RED, 0.0)) == first
    assert bench.tracks[0].state == "unknown"
    for _ in range(25):
        bench.see()
    assert bench.see((RED, 0.0)) != first


@pytest.mark.parametrize(
    "event",
    [
        lambda bench: bench.see((RED, 0.0, {"touched_by_body": True})),
        lambda bench: bench.see((RED, 0.0, {"touching": (1,)}), (BLUE, 0.06, {"touching": (0,)})),
        lambda bench: bench.see((RED, 0.0), size_m=0.1),
    ],
    ids=["body", "new neighbour", "growth"],
)
def test_a_touch_withdraws_free_at_once_and_an_older_key_frame_cannot_restore_it(bench, event):
    bench.see((RED, 0.0))
    assert bench.tracks[0].state == "unknown"
    assert bench.answer("free") == "free"
    older = bench.ask()
    event(bench)
    assert bench.tracks[0].state == "unknown"
    assert bench.answer("free", older) == "unknown"


def test_objects_that_have_always_touched_are_free(bench):
    for _ in range(2):
        bench.see((RED, 0.0, {"touching": (1,)}), (BLUE, 0.06, {"touching": (0,)}))
    bench.answer("free")
    bench.see((RED, 0.0, {"touching": (1,)}), (BLUE, 0.06, {"touching": (0,)}))
    assert [track.state for track in bench.tracks] == ["free", "free"]


def test_use_starts_at_once_ends_after_two_key_frames_and_is_timed(bench):
    bench.see((RED, 0.0))
    assert bench.answer("in_use") == "in_use"
    for _ in range(10):
        bench.see((RED, 0.0))
    said = [bench.answer(state) for state in ("free", "in_use", "free", "free")]
    assert said == ["in_use", "in_use", "in_use", "free"]
    bench.see((RED, 0.0))
    assert bench.tracks[0].seconds_in_use == pytest.approx(1.0)


def test_a_neighbour_that_comes_back_later_is_new_again(bench):
    together = (RED, 0.0, {"touching": (1,)}), (BLUE, 0.06, {"touching": (0,)})
    bench.see(*together)
    bench.answer("free")
    for frames_apart, state in ((2, "free"), (15, "unknown")):
        for _ in range(frames_apart):
            bench.see((RED, 0.0), (BLUE, 0.09))
        bench.see(*together)
        assert bench.tracks[0].state == state


def test_a_hand_on_a_tray_withdraws_what_stands_on_it(bench):
    cup, far = (RED, 0.0, {"touching": (1,)}), (GREEN, 0.5)
    bench.see(cup, (BLUE, 0.06, {"touching": (0,)}), far)
    bench.answer("free")
    bench.see(cup, (BLUE, 0.06, {"touching": (0,), "touched_by_body": True}), far)
    assert [track.state for track in bench.tracks] == ["unknown", "unknown", "free"]


def test_an_object_that_vanishes_calls_for_one_early_key_frame(bench):
    bench.see((RED, 0.0))
    bench.answer("free")
    bench.see()
    bench.see()
    assert bench.store.urgent
    bench.ask()
    bench.see()
    assert not bench.store.urgent


def test_a_hidden_twin_does_not_take_over_a_visible_track(bench):
    _, right = bench.see((RED, 0.0), (RED, 0.06))
    assert [bench.see((RED, x)) for x in (0.06, 0.02, 0.04, 0.0)] == [[right]] * 4


@pytest.mark.parametrize("state", ["free", "held"])
def test_a_state_lapses_when_no_key_frame_comes(bench, state):
    bench.see((RED, 0.0))
    bench.answer(state)
    states = []
    for _ in range(4):
        bench.see((RED, 0.0))
        bench.store.expire(bench.stamp_ns - 250_000_000)
        states.append(bench.tracks[0].state)
    assert states == [state, state, "unknown", "unknown"]


def test_a_box_follows_its_object_and_lapses_with_it_unless_it_is_a_person(builtin):
    color, box = builtin.frame.color, builtin.box(1)
    boxes = CarriedBoxes(color, (Detection("cup", 0.9, box), Detection("person", 0.9, box)))
    moved = boxes(np.roll(color, (8, 20), axis=(0, 1)))
    np.testing.assert_allclose(moved[0].box, np.add(box, (20, 8, 20, 8)), atol=4)
    assert [item.label for item in boxes(np.full_like(color, 128))] == ["person"]
