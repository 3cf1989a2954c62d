"""The thread on which the networks run beside the geometry."""

import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from affordance_ros.pipeline import lane


def key_frame(stamp_ns):
    return SimpleNamespace(frame=SimpleNamespace(stamp_ns=stamp_ns))


@pytest.mark.parametrize(("wanted_ns", "waits"), [(100, False), (101, True)])
def test_a_frame_makes_way_only_for_an_answer_that_is_overdue(monkeypatch, wanted_ns, waits):
    monkeypatch.setattr(lane, "CATCH_UP_S", 60)
    background, gate = lane.BackgroundLane(), threading.Event()
    background.start(key_frame(100), lambda key: "first")
    while not background.collect():
        pass
    background.start(key_frame(200), lambda key: gate.wait(60))
    if waits:
        threading.Timer(0.2, gate.set).start()
    background.catch_up(wanted_ns)
    assert (background.collect() is not None) == waits
    gate.set()


def test_a_program_that_ends_without_closing_lets_the_networks_finish():
    # A thread that is killed inside a network aborts the whole process.
    program = (
        "import time; from affordance_ros.pipeline.lane import BackgroundLane;"
        "BackgroundLane().start(None, lambda key: (time.sleep(0.5), print('finished')))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "finished\n"
