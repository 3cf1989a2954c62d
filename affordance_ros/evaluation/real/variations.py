"""Harder copies of a frame, made from its labelled points."""

from dataclasses import replace

import cv2
import numpy as np

from affordance_ros.evaluation.real.sets import Shot
from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame

WORKSPACE_M = 0.3
LIMB_M = 0.22
SAME_SKIN_LAB = (55, 9, 11)


def cloud_of(frame: Frame) -> Array:
    assert frame.depth_m is not None and frame.intrinsics is not None
    return organised_cloud(frame.depth_m, frame.intrinsics)


def skin_of(shot: Shot) -> Array:
    """What is joined to a point on a hand or forearm, near it, and of its colour. No network
    has a say, so that recolouring it gives away no outline that one has drawn."""
    lab = cv2.cvtColor(cv2.blur(shot.frame.color, (5, 5)), cv2.COLOR_RGB2Lab).astype(int)
    skin, cloud = np.zeros(lab.shape[:2], bool), cloud_of(shot.frame)
    for point in shot.points.get("body", ()):
        alike = (np.abs(lab - lab[point.row, point.column]) < SAME_SKIN_LAB).all(axis=2)
        alike &= ~(np.linalg.norm(cloud - cloud[point.row, point.column], axis=2) > LIMB_M)
        parts = cv2.connectedComponents(alike.view(np.uint8))[1]
        skin |= parts == parts[point.row, point.column]
    return cv2.morphologyEx(skin.view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5))).view(bool)


def without_depth_on(frame: Frame, mask: Array) -> Frame:
    return replace(frame, depth_m=np.where(mask, np.float32("nan"), frame.depth_m))


def in_workspace(frame: Frame, reference: Shot) -> Frame:
    """A cube round the held thing of a labelled frame, or else round its hand."""
    point = [*reference.points["held"], *reference.points["body"]][0]
    offsets_m = cloud_of(frame) - cloud_of(reference.frame)[point.row, point.column]
    return replace(frame, excluded=(np.abs(offsets_m) > WORKSPACE_M / 2).any(axis=2))
