"""Saying why no frames come out of the synchronizer."""

import math
from collections import Counter

from affordance_ros.camera.drivers import Topics, align_hint
from affordance_ros.camera.settings import InputConfig

MAX_SKEW_S = 2.0
NO_STAMPS = (
    "the images' stamps do not advance, so they cannot tell which depth goes with which colour"
)
STAMP_THEM = "have the publisher stamp each image with the time of its capture"


def why_nothing_pairs(
    settings: InputConfig,
    topics: Topics,
    ever: Counter[str],
    lately: Counter[str],
    gap_s: float,
    by_arrival: bool,
) -> str:
    """`lately` counts each stream's messages since the last pair; `gap_s` is the closest miss."""
    used = {"color": topics.color, "depth": topics.depth, "info": topics.info}
    counts = ", ".join(f"{ever[stream]} on {topic}" for stream, topic in used.items() if topic)
    cause = _cause(settings, topics, ever, lately, gap_s)
    if by_arrival and gap_s < math.inf:
        cause = f"{NO_STAMPS}, and they arrive {gap_s * 1000:.0f} ms apart; {STAMP_THEM}"
    return f"{cause} (messages: {counts})"


def _cause(
    settings: InputConfig, topics: Topics, ever: Counter[str], lately: Counter[str], gap_s: float
) -> str:
    if not ever["color"]:
        return "no colour image has come; start the camera, or set camera or color_topic"
    if topics.depth and not ever["depth"]:
        return (
            f"no depth has come; {align_hint(settings.camera)}, or set depth_topic "
            "(none for colour only)"
        )
    # A camera that stops can leave a message or two of one stream behind.
    silent = [stream for stream in ("color", "depth") if not lately[stream]]
    if ever["paired"] and max(lately["color"], lately["depth"]) < 3:
        return "the camera has stopped; check its driver, cable and network"
    if silent or gap_s == math.inf:
        return (
            f"{topics.color if 'color' in silent else topics.depth} has stopped; check the driver"
        )
    if gap_s > MAX_SKEW_S:
        return (
            f"colour and depth are stamped {gap_s:.3g} s apart, so by different clocks; "
            "give their publishers the same use_sim_time and time source"
        )
    return (
        f"colour and depth are stamped at least {gap_s * 1000:.0f} ms apart; synchronise them "
        f"in the driver (RealSense: enable_sync:=true) or raise pair_tolerance_s from "
        f"{settings.pair_tolerance_s:g}"
    )
