"""The pipeline node's status on /diagnostics."""

import math
import time
from collections import Counter, deque
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus

from affordance_ros.ros.camera import Camera

SILENCE_S = 3.0
"""Without a frame or a result for this long, something is wrong."""


class Health:
    """The worker thread reports to this, and the node's own thread reads it."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._counts = Counter(results=0, rejected=0)
        self._before: Counter[str] = Counter()
        self._ages_s: deque[float] = deque(maxlen=100)
        self._warning = self._error = self._withdrawal = ""
        self._read_s = self._frame_s = self._result_s = self._error_s = time.monotonic()
        self._began_s = math.inf
        """When work on the present frame began."""

    def began(self) -> None:
        self._began_s = time.monotonic()

    def published(self, age_s: float, warning: str) -> None:
        self._counts["results"] += 1
        self._ages_s.append(age_s)
        self._withdrawal = ""
        self._warning, self._result_s, self._began_s = warning, time.monotonic(), math.inf

    def withdrawn(self, reason: str) -> None:
        self._withdrawal = reason

    def rejected(self, reason: str) -> None:
        self._counts["rejected"] += 1
        self._error, self._error_s, self._began_s = reason, time.monotonic(), math.inf

    def read(self) -> tuple[bytes, str, dict[str, Any]]:
        now = time.monotonic()
        counts = Counter({**self._camera.synchronizer.counts(), **self._counts})
        values: dict[str, Any] = {
            f"{name}_hz": round(max(counts[name] - self._before[name], 0) / (now - self._read_s), 1)
            for name in ("color", "depth", "results")
        }
        values |= {name: counts[name] for name in ("results", "dropped", "unpaired", "rejected")}
        values["time_jumps"] = counts["jumps"]
        if ages_s := list(self._ages_s.copy()):
            values["age_ms"] = round(1000 * ages_s[-1])
            values["age_p95_ms"] = round(1000 * np.percentile(ages_s, 95))
        if counts["paired"] != self._before["paired"]:
            self._frame_s = now
        self._before, self._read_s = counts, now
        return (*self._summary(now), values)

    def why(self) -> str:
        """What keeps a result from coming."""
        level, summary = self._summary(time.monotonic())
        return "waiting for the next frame" if level == DiagnosticStatus.OK else summary

    def _summary(self, now: float) -> tuple[bytes, str]:
        if now - self._frame_s > SILENCE_S:
            return DiagnosticStatus.ERROR, self._camera.diagnose()
        if now - self._began_s > SILENCE_S:
            return DiagnosticStatus.ERROR, "frames arrive, and a stage is still at work"
        recent_error = self._error if now - self._error_s < SILENCE_S else ""
        if recent_error and now - self._result_s > SILENCE_S:
            return DiagnosticStatus.ERROR, recent_error
        if not self._counts["results"]:
            return DiagnosticStatus.WARN, recent_error or "waiting for the first frame"
        warning = recent_error or self._withdrawal or self._warning
        return (DiagnosticStatus.WARN, warning) if warning else (DiagnosticStatus.OK, "running")
