"""One process, with one node."""

import ctypes
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from affordance_ros.errors import AffordanceError
from affordance_ros.ros.layout import BAD_RECORDING, BAD_SETUP
from affordance_ros.ros.lifecycle import start_ros

if TYPE_CHECKING:
    from affordance_ros.ros.pipeline_node import PipelineNode

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
SWITCH_INTERVAL_S = 0.001
MALLOC_THRESHOLDS = {"trim": (-1, 64 * 2**20), "mmap": (-3, 32 * 2**20)}
"""For mallopt. By default, the memory of each large message goes back to the kernel at once."""
MALLOC_ARENAS = -8, 2
"""For mallopt. By default each thread gets a heap, and each heap keeps what it once needed."""


def main(executable: str, arguments: Sequence[str], **own_stages: Any) -> NoReturn:
    """Run until Ctrl-C or SIGTERM. `arguments` are ROS's, such as `--ros-args -p task:=use`.

    `own_stages` take the place of the shipped ones of their names.
    """
    ctypes.CDLL(None).mallopt(*MALLOC_ARENAS)
    # A signal that lands on another thread would not wake the main one from a lock; a pipe does.
    reasons, stop = os.pipe()
    os.set_blocking(stop, False)
    signal.set_wakeup_fd(stop)
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("affordance_ros").setLevel(logging.INFO)
    nodes: list[PipelineNode] = []

    def start() -> None:
        try:
            _start(executable, arguments, own_stages, nodes)
            return
        except (AffordanceError, OSError) as error:
            print(f"affordance: {error}", file=sys.stderr)
        except Exception:
            logging.exception("affordance: the nodes could not start")
        os.write(stop, bytes([BAD_SETUP]))

    # Loading a model cannot be interrupted, so the main thread keeps itself free for signals.
    threading.Thread(target=start, name="start", daemon=True).start()
    status = 0 if os.read(reasons, 1)[0] in STOP_SIGNALS else BAD_SETUP
    try:
        for node in nodes[:]:
            node.stop()
            if problem := node.recording_problem:
                print(f"affordance: {problem}", file=sys.stderr)
                status = status or BAD_RECORDING
    finally:
        # Python's own exit would wait for, or crash under, a network that is still running.
        sys.stdout.flush()
        os._exit(status)


def _start(
    executable: str,
    arguments: Sequence[str],
    own_stages: dict[str, Any],
    nodes: list["PipelineNode"],
) -> None:
    if executable == "room":  # it runs none of the compiled loops
        os.environ["NUMBA_DISABLE_JIT"] = "1"
    gc.disable()
    # These take a second to import, during which Ctrl-C must already work.
    import cv2

    from affordance_ros.ros.pipeline_node import PipelineNode

    # The geometry must wait neither for a core that the networks hold, nor long for Python's lock.
    cv2.setNumThreads(1)
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    start_ros(arguments)
    nodes.append(PipelineNode(executable, arguments, own_stages))
    nodes[0].start()
    gc.freeze()  # going through all that is loaded would hold up a frame by a tenth of a second
    gc.enable()
    libc = ctypes.CDLL(None)
    libc.malloc_trim(0)  # what loading the models has left
    for option, size_bytes in MALLOC_THRESHOLDS.values():
        libc.mallopt(option, size_bytes)
