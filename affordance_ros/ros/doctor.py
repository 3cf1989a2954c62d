"""Listening to the camera as the nodes would, for `affordance doctor`."""

import time

import numpy as np
from rclpy.utilities import get_rmw_implementation_identifier

from affordance_ros.camera.settings import InputConfig
from affordance_ros.errors import AffordanceError
from affordance_ros.msg import ObjectAffordanceArray
from affordance_ros.ros import parameters
from affordance_ros.ros.camera import Camera
from affordance_ros.ros.freshness import Freshness
from affordance_ros.ros.layout import NAME
from affordance_ros.ros.observer import Observer
from affordance_ros.ros.settings import NodeConfig
from affordance_ros.ros.subscriptions import IMAGES
from affordance_ros.types.basic import SECOND_NS

DISCOVERY_S = 7.0
"""Fast DDS announces a process every 3 s, and may miss that once. This is not listening time."""


def examine_middleware() -> str:
    ObjectAffordanceArray.__import_type_support__()
    return get_rmw_implementation_identifier()


def examine_camera(ros_arguments: list[str], seconds: float) -> str:
    """What arrives; or an error that says why nothing usable does."""
    with Observer(f"{NAME}_doctor", ros_arguments) as observer:
        node = observer.node
        own = parameters.declare(node, NodeConfig())
        freshness = Freshness(node.get_clock(), own.max_age_s, own.replay)
        camera = Camera(node, parameters.declare(node, InputConfig()), own.reliability)
        observer.callback(camera.close)
        taken, arrivals_s, deadline = None, [], time.monotonic() + DISCOVERY_S + seconds
        while time.monotonic() < deadline:
            if newest := camera.newest(0.1):
                if taken is None:
                    deadline = time.monotonic() + seconds
                taken, now_ns = newest[0], node.get_clock().now().nanoseconds
                arrivals_s.append(newest[1])
                freshness.check(taken.stamp_ns, newest[1])
        if taken is None:
            topics = node.get_topic_names_and_types()
            images = ", ".join(name for name, kinds in topics if kinds[0] in IMAGES)
            raise AffordanceError(f"{camera.diagnose()}; image topics: {images or 'none'}")
    view = taken.decode()
    if view.warnings:
        raise AffordanceError("; ".join(view.warnings))
    frame, rate_hz = view.frame, (len(arrivals_s) - 1) / (np.ptp(arrivals_s) or 1)
    valid = 0 if frame.depth_m is None else np.isfinite(frame.depth_m).mean()
    return (
        f"{frame.color.shape[1]}x{frame.color.shape[0]} at {rate_hz:.0f} Hz on "
        f"{camera.topics.color}, stamped {(now_ns - taken.stamp_ns) / SECOND_NS:.2f} s before "
        f"this node's time, {valid:.0%} valid depth, results in {view.frame_id}, up from "
        f"{taken.fixed_frame or 'the supporting surface'}"
    )
