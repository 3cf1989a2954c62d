"""A process for each node, started again if it dies, where there is no `ros2 launch`."""

import ctypes
import gc
import logging
import signal
import time
from collections.abc import Sequence
from importlib import import_module
from multiprocessing.context import ForkProcess

from affordance_ros.ros.layout import BAD_RECORDING, BAD_SETUP, RESPAWN_DELAY_S
from affordance_ros.ros.main import STOP_SIGNALS, main

PR_SET_PDEATHSIG, PR_SET_NAME = 1, 15
POLL_S = 0.1
GRACE_S = 1.6
log = logging.getLogger(__name__)


def supervise(executables: Sequence[str], ros_arguments: Sequence[str]) -> int:
    """Run until Ctrl-C or SIGTERM, or until a node finds its set-up wrong."""
    stop_signals: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: stop_signals.append(received))
    # Forked children share these imports, which are most of a small node's start-up and memory.
    import_module("affordance_ros.ros.pipeline_node")
    gc.freeze()  # a collection would write to the shared pages
    running: dict[str, ForkProcess] = {}
    due_s = dict.fromkeys(executables, 0.0)
    try:
        while not stop_signals:
            for name in executables:
                if name not in running:
                    if time.monotonic() >= due_s[name]:
                        running[name] = ForkProcess(target=_run, args=(name, ros_arguments))
                        running[name].start()
                elif (status := running[name].exitcode) == BAD_SETUP:
                    return BAD_SETUP
                elif status is not None and not stop_signals:
                    log.warning("%s ended with status %d; starting it again", name, status)
                    del running[name]
                    due_s[name] = time.monotonic() + RESPAWN_DELAY_S
            time.sleep(POLL_S)
    finally:
        _stop(list(running.values()))
    return BAD_RECORDING * any(own.exitcode == BAD_RECORDING for own in running.values())


def _run(name: str, ros_arguments: Sequence[str]) -> None:
    prctl = ctypes.CDLL(None).prctl
    prctl(PR_SET_PDEATHSIG, signal.SIGTERM)  # a node must not outlive a supervisor that is killed
    prctl(PR_SET_NAME, name.encode())
    main(name, ros_arguments)


def _stop(processes: list[ForkProcess]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + GRACE_S
    for process in processes:
        process.join(max(deadline - time.monotonic(), 0))
        process.kill()
