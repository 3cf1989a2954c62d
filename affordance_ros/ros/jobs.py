"""What sets the nodes apart: which stages each does without, and what it needs of the camera."""

import os
from dataclasses import replace
from typing import Any

from affordance_ros.camera.settings import AUTO, OFF, InputConfig
from affordance_ros.pipeline.idle import IDLE
from affordance_ros.ros.layout import JOBS, PARTS

UNNEEDED_STAGES = {
    "room": ("people", "detect", "segment", "orient", "interact", "parts", "grasp"),
    "interactions": ("parts", "grasp"),
    "orientation": ("interact", "parts", "grasp"),
}
REPORTED_STAGES = ("room", "interact", "orient")
"""What the joining node leaves to the others when they have processes of their own."""
PART_PERIOD_S = 0.2
"""Key frames come no faster, so a node without grasps would learn little from more frames."""
PART_NICENESS = 3
"""On a shared host, the joining node needs a processor for every frame, and the others do not."""
SEPARATE_THREADS = max(1, (os.cpu_count() or 1) // len(JOBS))
"""Threads for each network of a separate node. More would only spin on busy cores."""


def idle_stages(job: str, separate: bool) -> dict[str, Any]:
    names = UNNEEDED_STAGES[job] if job in PARTS else REPORTED_STAGES if separate else ()
    return {name: IDLE[name] for name in names}


def input_settings(job: str, settings: InputConfig) -> InputConfig:
    """The room needs colour alone, whatever else the other nodes were told to use."""
    if job != "room":
        return settings
    unused: dict[str, Any] = dict.fromkeys(
        ("target_frame", "workspace", "workspace_frame", "self_filter", "mask_topic"), ""
    )
    fixed_frame = OFF if settings.fixed_frame == OFF else AUTO
    return replace(settings, depth_topic=OFF, fixed_frame=fixed_frame, **unused)
