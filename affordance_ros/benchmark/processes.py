"""The nodes and the camera as processes of their own, as a user runs them."""

import argparse
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Sized
from contextlib import ExitStack
from pathlib import Path

from affordance_ros.errors import AffordanceError
from affordance_ros.ros.layout import require_ros

START_TIMEOUT_S = 600.0


def add_node_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rate", type=float, default=30.0, help="the camera's frames a second")
    parser.add_argument("--up", default="", help="options for the nodes, as in --up=--separate")
    parser.add_argument("--domain", type=int, default=87, help="an unused ROS domain id")


class Processes(ExitStack):
    """Make it before ROS starts in this process, which changes the DDS settings."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        super().__init__()
        require_ros()
        if not arguments.rate > 0:
            raise AffordanceError(f"--rate is {arguments.rate}; give frames a second, above 0")
        os.environ.update(
            ROS_DOMAIN_ID=str(arguments.domain), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST"
        )
        self._environment = dict(os.environ)
        self._node_options = shlex.split(arguments.up)

    def start(self, *words: str) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-m", "affordance_ros", *words]
        process = subprocess.Popen(command, env=self._environment, stdout=sys.stderr)
        self.enter_context(process)
        self.callback(process.terminate)
        return process

    def start_nodes(self, *options: str) -> subprocess.Popen[bytes]:
        return self.start("up", *options, *self._node_options)


def check_running(process: subprocess.Popen[bytes], since_s: float) -> None:
    """For a process that has yet to publish anything."""
    if process.poll() is not None or time.monotonic() - since_s > START_TIMEOUT_S:
        raise AffordanceError(f"{process.args!r} published nothing; see its log above")


def wait_for(arrivals: Sized, process: subprocess.Popen[bytes]) -> None:
    since_s = time.monotonic()
    while not arrivals:
        check_running(process, since_s)
        time.sleep(0.01)


def memory_mb(pid: int, measure: str = "Rss") -> float:
    """Of a process and its children. `Pss` divides each shared page among those who share it."""
    words = Path(f"/proc/{pid}/smaps_rollup").read_text().split()
    own_kib = int(words[words.index(f"{measure}:") + 1])
    return own_kib * 1024 / 1e6 + sum(memory_mb(child, measure) for child in _children(pid))


def processor_s(pid: int) -> float:
    """The time that a process and its children have computed, in all their threads."""
    after_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user_ticks, system_ticks = map(int, after_name[11:13])
    own_s = (user_ticks + system_ticks) / os.sysconf("SC_CLK_TCK")
    return own_s + sum(map(processor_s, _children(pid)))


def _children(pid: int) -> list[int]:
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
