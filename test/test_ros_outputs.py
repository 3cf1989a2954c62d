"""What the nodes draw, from a result of known geometry."""

from dataclasses import replace

import numpy as np
import pytest
import ros_rig as rig

# isort: split
from camera_messages import mug, result_with
from geometry_msgs.msg import PoseArray
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from affordance_ros.camera.view import View
from affordance_ros.grasp import load_hand
from affordance_ros.ros import outputs
from affordance_ros.ros.answer import Answer
from affordance_ros.ros.markers import markers_message
from affordance_ros.types.frame import Frame, Intrinsics
from affordance_ros.types.people import Interaction
from affordance_ros.types.scene import Segmentation

CAMERA = Intrinsics(160, 120, 100, 100, 79.5, 59.5)


def drinking():
    """A person 1.5 m away, left of the axis, with a mug. The results' frame is 1 m behind."""
    bodies = np.zeros((120, 160), bool)
    bodies[20:100, 20:40] = True
    depth_m = np.where(bodies, np.float32(1.5), np.float32(3))
    target_from_camera = np.eye(4)
    target_from_camera[2, 3] = 1
    frame = Frame(np.zeros((120, 160, 3), np.uint8), depth_m, CAMERA)
    view = View(frame, frame_id="behind", target_from_camera=target_from_camera)
    result = replace(
        result_with(mug(state="in_use")),
        interactions=(
            Interaction((0, 0, 80, 120), 1, 0.1, 0.8),
            Interaction((0, 0, 80, 120), 1, 0.1, 0.1),
        ),
        segmentation=Segmentation((), None, bodies, None),
    )
    return Answer(view, result, view.finish(result), load_hand("franka"), 0.0)


def test_a_pair_joins_the_person_to_the_object():
    markers = markers_message(PoseArray(header=Header(frame_id="behind")), drinking()).markers
    (line,) = (marker for marker in markers if marker.ns == "pairs")
    assert rig.xyz(line.points[0]) == pytest.approx((-0.75, 0, 2.5))
    assert rig.xyz(line.points[1]) == pytest.approx((0.01, 0.02, 1.6))
    texts = {marker.ns: marker.text for marker in markers}
    assert "telic" in texts["pair_labels"] and "in_use" in texts["labels"]


def test_nothing_is_drawn_without_a_subscriber(monkeypatch):
    drawn = []
    monkeypatch.setattr(outputs, "markers_message", lambda *_: drawn.append(1) or MarkerArray())
    with rig.Watcher("unseen") as observer:
        topics = outputs.Outputs(observer.node)
        topics.publish(drinking(), 0.0)
        assert not drawn
        with observer.hearing(MarkerArray, "markers"):
            rig.until(lambda: topics.publish(drinking(), 0.0) or drawn)
