"""Two hosts with default settings, and 2 % of the packets between them lost."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import ros_rig as rig

# isort: split
from affordance_ros.ros.transport import LOCALHOST_ONLY, RANGE, USERS_OWN

OWN_NETWORK = ("unshare", "--map-root-user", "--net")
CAMERA = """
import itertools, numpy as np
from affordance_ros import Frame, Intrinsics
from affordance_ros.ros.observer import Observer
from affordance_ros.ros.replay import play_frames
lens = Intrinsics(320, 240, 260, 260, 160, 120)
frame = Frame(np.zeros((240, 320, 3), np.uint8), np.ones((240, 320), np.float32), lens)
play_frames(Observer("camera").node, itertools.repeat(lambda: frame), 5)
"""
# More frames than the kernel's 4 MB for broken datagrams would let through.
NODE = """
import os, time
from affordance_ros.camera.settings import InputConfig
from affordance_ros.ros.camera import Camera
from affordance_ros.ros.observer import Observer
camera, fresh = Camera(Observer("node").node, InputConfig(), "auto"), 0
while fresh < 30:
    if newest := camera.newest(0.1):
        fresh += time.time_ns() - newest[0].stamp_ns < 1e9
os._exit(0)
"""


def test_our_frames_cross_a_link_that_loses_packets():
    probe = "exec unshare --map-root-user --net ip tuntap add mode tun"
    if subprocess.run(probe, shell=True, capture_output=True).returncode:
        pytest.skip("this user cannot make a network namespace with a tunnel")
    defaults = {k: v for k, v in os.environ.items() if k not in (RANGE, LOCALHOST_ONLY, *USERS_OWN)}
    relay = sys.executable, Path(__file__).with_name("lossy_host.py")
    with ExitStack() as stack:
        wires = map(stack.enter_context, socket.socketpair(type=socket.SOCK_DGRAM))
        for wire, address, code in zip(
            wires, ("192.0.2.1", "192.0.2.2"), (CAMERA, NODE), strict=True
        ):
            command = [
                *OWN_NETWORK,
                *relay,
                str(wire.fileno()),
                address,
                sys.executable,
                "-c",
                code,
            ]
            host = subprocess.Popen(command, env=defaults, pass_fds=[wire.fileno()])
            stack.enter_context(host)
            stack.callback(host.terminate)
        assert host.wait(rig.PATIENCE_S / 3) == 0
