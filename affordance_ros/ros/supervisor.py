"""A process for each node, started again if it dies, where there is no `ros2 launch`."""

import ctypes
import logging
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

from affordance_ros.ros.layout import BAD_SETUP, RESPAWN_DELAY_S

PR_SET_PDEATHSIG = 1
POLL_S = 0.1
GRACE_S = 1.6
log = logging.getLogger(__name__)


def supervise(executables: Sequence[str], ros_arguments: Sequence[str]) -> int:
    """Run until Ctrl-C or SIGTERM, or until a node finds its set-up wrong."""
    stop_signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: stop_signals.append(received))
    running: dict[str, subprocess.Popen[bytes]] = {}
    due_s = dict.fromkeys(executables, 0.0)
    try:
        while not stop_signals:
            for name in executables:
                if name not in running:
                    if time.monotonic() >= due_s[name]:
                        running[name] = _spawn(name, ros_arguments)
                elif (status := running[name].poll()) == BAD_SETUP:
                    return BAD_SETUP
                elif status is not None and not stop_signals:
                    log.warning("%s ended with status %d; starting it again", name, status)
                    del running[name]
                    due_s[name] = time.monotonic() + RESPAWN_DELAY_S
            time.sleep(POLL_S)
        return 0
    finally:
        _stop(list(running.values()))


def _spawn(name: str, ros_arguments: Sequence[str]) -> subprocess.Popen[bytes]:
    # A node must not outlive a supervisor that is killed. In its own session, it does not get the
    # terminal's Ctrl-C, which Python would turn into a traceback while it is still starting.
    prctl = ctypes.CDLL(None).prctl
    return subprocess.Popen(
        [sys.executable, "-m", "affordance_ros.ros.main", name, *ros_arguments],
        start_new_session=True,
        preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGTERM),
    )


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + GRACE_S
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(deadline - time.monotonic(), 0))
        process.kill()
