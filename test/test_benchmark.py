"""What the benchmarks count. Their times are not tested."""

import os
import re
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from affordance_ros import AffordanceError
from affordance_ros.benchmark.accuracy import against_reference, against_truth, network_parity
from affordance_ros.benchmark.processes import processor_s
from affordance_ros.benchmark.reaction import Heard, summarise
from affordance_ros.benchmark.tables import table_scene
from affordance_ros.cli.main import main


def test_bench_prints_accuracy_beside_time(capsys):
    assert main(["bench", "--ours-only", "--objects", "2", "--arms", "1", "--repeat", "1"]) == 0
    printed = capsys.readouterr().out
    for row in (r"total +\d", r"found +2", r"right affordance +2", r"free, with a grasp +1"):
        assert re.search(f"^{row}", printed, re.MULTILINE), printed


def test_requests_are_timed_in_python_and_over_ros():
    pytest.importorskip("rclpy")
    command = [sys.executable, "-m", "affordance_ros", "requests", "--objects=3", "--rate=10"]
    command.append(f"--domain={81 + os.getpid() % 20}")  # apart from other runs on this host
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    for row in ("new words", "pick, with reach", "place, with reach"):
        assert re.search(rf"^{row} +[\d.]+ +[\d.]+", printed, re.MULTILINE), printed


def test_a_lost_object_and_a_wrong_network_show(pipeline, builtin):
    whole = pipeline.process(builtin.frame)
    less = replace(whole, objects=whole.objects[1:])
    assert [against_truth([r], [builtin])["found"] for r in (whole, less)] == [6, 5]
    assert against_reference([less], [whole])["name as in fp32"] == 5

    good = pipeline.stages
    upside_down = replace(
        good,
        detect=lambda color: good.detect(color[::-1].copy()),
        encode=lambda color, boxes: good.encode(color[::-1].copy(), boxes),
    )
    assert network_parity(good, good, builtin.frame, whole) == pytest.approx((1, 1), abs=1e-4)
    cosine, iou = network_parity(upside_down, good, builtin.frame, whole)
    assert cosine < 0.9
    assert iou < 0.7


def test_a_reaction_ends_with_the_settled_answer_and_counts_stale_offers():
    def showing(begin_ms, *answers):
        heard = [
            Heard(0, (begin_ms + 100 * step) * 10**6, answer, frozenset({1} if offered else ()))
            for step, (answer, offered) in enumerate(answers, 1)
        ]
        return begin_ms * 10**6, heard

    free, unknown, held = ("free", True), ("unknown", False), ("held", False)
    quick = showing(0, unknown, held, held, held)
    slow = showing(5000, free, held, unknown, held, held, held)
    assert summarise([quick, slow]) == ("0.30", "0.40", 1, "held")
    assert summarise([quick, showing(0, unknown)])[1] == "inf"


def test_processor_time_agrees_with_the_clock_of_python():
    before = processor_s(os.getpid()), time.process_time()
    while time.process_time() < before[1] + 0.3:
        pass
    assert processor_s(os.getpid()) - before[0] == pytest.approx(0.3, abs=0.1)


def test_a_table_past_its_limits_is_refused():
    with pytest.raises(AffordanceError, match="1 to 54"):
        table_scene(55)
    with pytest.raises(AffordanceError, match="0 to 2"):
        table_scene(2, arms=3)
