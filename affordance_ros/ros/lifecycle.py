"""What all our nodes share: a lifecycle, a thread of their own, diagnostics and a throttled log."""

import re
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import LifecycleNode, State, TransitionCallbackReturn
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions

from affordance_ros.errors import AffordanceError
from affordance_ros.ros.layout import NAME
from affordance_ros.ros.transport import prefer_udp

STEADY = Clock(clock_type=ClockType.STEADY_TIME)
"""For watchdogs, which must run while simulated time stands still."""
NO_SIM_TIME = [Parameter("use_sim_time", value=False)]
"""For nodes that only copy stamps. Each listener to a fast /clock costs a fifth of a core."""
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
CLOCK_PAUSE_S = 0.01
STOP_WAIT_S = 1.0
DELIVERY_WAIT = Duration(nanoseconds=200_000_000)
"""For subscribers to confirm a node's last messages."""


def start_ros(arguments: Sequence[str] = ()) -> None:
    """Signals stay with the caller."""
    prefer_udp()
    try:
        rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise AffordanceError(f"ROS refused its arguments: {error}".splitlines()[0]) from None


def helper_node(owner: Node, role: str) -> Node:
    """A hidden node. It takes no arguments: a new name for the owner must not rename it too."""
    return Node(
        f"_{NAME}_{role}",
        namespace=owner.get_namespace(),
        use_global_arguments=False,
        start_parameter_services=False,
        parameter_overrides=NO_SIM_TIME,
    )


class Complaints:
    """Logs each kind of problem once in a while, however often it occurs."""

    PERIOD_S = 30.0
    MAX_KINDS = 8

    def __init__(self, node: Node) -> None:
        self._logger = node.get_logger()
        self._logged_at: dict[str, float] = {}

    def warn(self, text: str) -> None:
        now, kind = time.monotonic(), re.sub(r"[-+.\d]+|'[^']*'", "", text)
        recent = {old: at for old, at in self._logged_at.items() if now - at < self.PERIOD_S}
        if kind not in recent and len(recent) < self.MAX_KINDS:
            self._logged_at = {**recent, kind: now}
            self._logger.warning(text)

    def report(self, error: Exception) -> str:
        """Log an error, with its traceback if it is a fault of ours, and return its one line."""
        if isinstance(error, AffordanceError | OSError):
            self.warn(str(error))
            return str(error)
        self.warn("".join(traceback.format_exception(error)))
        return f"internal error: {error!r}"


class Spinner:
    """Runs one node's callbacks on a thread. One executor for all would be slow to wake."""

    def __init__(self, node: Node) -> None:
        self._node, self._stopped = node, False
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        self._wake = node.create_guard_condition(lambda: None)
        self._thread = threading.Thread(target=self._spin, name=node.get_name(), daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self, last: Callable[[], None] | None = None) -> None:
        """End the callbacks, do `last`, and destroy the node, so that peers see it go at once."""
        self._stopped = True
        self._wake.trigger()
        if self._thread.is_alive():
            self._thread.join(STOP_WAIT_S)
        if last:
            last()
        self._node.destroy_node()

    def _spin(self) -> None:
        complaints = Complaints(self._node)
        while not self._stopped:
            try:
                self._executor.spin_once()
            except Exception as error:  # no message may stop a node
                if not self._stopped:
                    complaints.report(error)
            if self._node.get_parameter("use_sim_time").value:
                time.sleep(CLOCK_PAUSE_S)  # /clock keeps only its newest message meanwhile


class ManagedNode(LifecycleNode):
    """Subclasses load in `load`, free in `unload`, and work only while `active`."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.active, self.autostart = False, True
        self.complaints = Complaints(self)
        self._spinner = Spinner(self)
        self._failure = ""
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_timer(1.0, self._publish_diagnostics, clock=STEADY)

    def load(self) -> None:
        raise NotImplementedError

    def unload(self) -> None:
        raise NotImplementedError

    def health(self) -> tuple[bytes, str, dict[str, Any]]:
        """The level, the summary and the values of an active node's diagnostics."""
        raise NotImplementedError

    def start(self) -> None:
        if self.autostart:
            if self.trigger_configure() != TransitionCallbackReturn.SUCCESS:
                raise AffordanceError(f"{self.get_name()} did not start: {self._failure}")
            self.trigger_activate()
        self._spinner.start()

    def stop(self) -> None:
        """For the end of the process."""
        self._spinner.stop()

    def on_configure(self, state: State) -> TransitionCallbackReturn:
        return self._attempt(self.load)

    def on_activate(self, state: State) -> TransitionCallbackReturn:
        self.active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: State) -> TransitionCallbackReturn:
        self.active = False
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: State) -> TransitionCallbackReturn:
        self.active = False
        return self._attempt(self.unload)

    on_shutdown = on_cleanup

    def _attempt(self, step: Callable[[], None]) -> TransitionCallbackReturn:
        try:
            step()
        except Exception as error:  # rclpy would swallow it without a word
            self._failure = self.complaints.report(error)
            return TransitionCallbackReturn.FAILURE
        self._failure = ""
        return TransitionCallbackReturn.SUCCESS

    def _publish_diagnostics(self) -> None:
        idle = DiagnosticStatus.ERROR if self._failure else DiagnosticStatus.WARN
        level, summary, values = (
            self.health() if self.active else (idle, self._failure or "not active", {})
        )
        status = DiagnosticStatus(
            level=level,
            name=f"{self.get_namespace().rstrip('/')}/{self.get_name()}",
            message=summary,
            hardware_id="none",
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)
