"""A made-up frame that makes the stages compile and allocate before the first real one."""

from dataclasses import replace
from functools import cache

import numpy as np

from affordance_ros.config import Config
from affordance_ros.detect import Detector
from affordance_ros.encode import Encoder
from affordance_ros.grasp import GraspPlanner
from affordance_ros.people import BodyFinder
from affordance_ros.pipeline.joining import id_mask
from affordance_ros.segment import Segmenter
from affordance_ros.segment.grid import make_grid
from affordance_ros.segment.outlines import measure_looks
from affordance_ros.types.detection import Detection
from affordance_ros.types.frame import Frame, Intrinsics
from affordance_ros.types.grasp import GraspRequest, GraspTarget
from affordance_ros.types.people import Bodies
from affordance_ros.types.pose import Orientation
from affordance_ros.types.scene import Outlines
from affordance_ros.types.semantics import Identity
from affordance_ros.world.warm_up import rehearse

CAMERA = Intrinsics(640, 480, 525.0, 525.0, 319.5, 239.5)
# Some loops run only for a body or a box, and would otherwise compile when the first hand appears.
BOXES = (Detection("cup", 1.0, (400, 200, 510, 300)),)


def warm_up_network(stage: object) -> None:
    frame = _blocks_on_a_table()
    if isinstance(stage, BodyFinder | Detector):
        stage(frame.color)
    elif isinstance(stage, Encoder):
        stage(frame.color, ())


def warm_up(stage: object, config: Config) -> None:
    """Load the compiled loops of a stage."""
    frame = _blocks_on_a_table()
    if isinstance(stage, Segmenter):
        hand = np.zeros((48, 64), np.float32)
        hand[20:28, 30:34] = 1
        found = stage(frame, BOXES, config, Bodies(hand, 0 * hand))
        rehearse(frame, found)
        id_mask((), found)
        labels, yes = np.zeros((240, 320), np.uint16), np.ones(1, bool)
        labels[100:140, 150:170] = 1
        looks = measure_looks(labels, 1, make_grid(frame, config.max_range_m))
        stage(frame, (), config, None, Outlines(labels, yes, yes, looks))
    elif isinstance(stage, GraspPlanner):
        segmentation = Segmenter()(frame, (), config)
        indices = range(len(segmentation.segments))
        targets = tuple(GraspTarget(i, Identity(), Orientation(), "free") for i in indices)
        first, space = (
            stage(frame, segmentation, targets, GraspRequest()),
            rehearse(frame, segmentation),
        )
        stage(frame, segmentation, targets, GraspRequest("suction"))
        # Nothing comes from below, so every search is tried.
        stage(frame, segmentation, targets, GraspRequest(approach=segmentation.up))
        for standing in (first[0], None):
            later = replace(targets[0], shape=np.ones((1, 3)), standing=standing, space=space)
            stage(frame, segmentation, (later,), GraspRequest())


@cache
def _blocks_on_a_table() -> Frame:
    """A solid one and a hollow one, seen from above at a slant."""
    rows = np.arange(CAMERA.height, dtype=np.float32)[:, None].repeat(CAMERA.width, 1)
    depth_m = 0.7 / (1 + 0.6 * (rows - CAMERA.cy) / CAMERA.fy)
    color = np.full((CAMERA.height, CAMERA.width, 3), 160, np.uint8)
    raised = np.zeros(depth_m.shape, bool)
    raised[200:280, 300:340] = raised[200:300, 400:510] = True
    raised[212:288, 412:498] = False
    depth_m[raised] *= 0.94
    color[raised] = (200, 40, 40)
    return Frame(color, depth_m, CAMERA)
