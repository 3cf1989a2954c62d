"""Running each of the world's compiled loops once, so that none loads in mid-stream."""

from dataclasses import replace
from itertools import count

import numpy as np

from affordance_ros.types.detection import NO_DETECTIONS
from affordance_ros.types.frame import Frame
from affordance_ros.types.key_frame import Findings, Sighting
from affordance_ros.types.people import Bodies
from affordance_ros.types.scene import Segmentation
from affordance_ros.types.world import Space
from affordance_ros.world.change import only_camera_moved
from affordance_ros.world.reproject import reproject
from affordance_ros.world.small_frame import shrink
from affordance_ros.world.world import World


def rehearse(frame: Frame, found: Segmentation) -> Space | None:
    world, nobody = World(count(1)), Bodies(*np.zeros((2, 1, 1), np.float32))
    for stamp_ns in range(2):
        frame = replace(frame, stamp_ns=stamp_ns)
        world.locate(frame, shrink(frame))
        world.update(frame, found, lambda index: found.segments[index].points.astype(float))
        findings = Findings(Sighting(nobody, NO_DETECTIONS, ()), {}, {}, (), None, {})
        world.learn(world.ask(frame, found, None), findings)
    image = shrink(frame)
    assert image and frame.depth_m is not None
    only_camera_moved(image, image, np.eye(4), 1.0, image.depth_m > 0)
    reproject(found, frame.depth_m, frame, np.eye(4))
    return world.space()
