"""Turning a held object so that its handle points at the person who is to take it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from affordance_ros.geometry.rigid import matrix_from_xyzw, xyzw_from_matrix
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.grasp import Grasp

MIN_LEVER_M = 0.02
"""A handle or a person nearer than this to the vertical through the grasp gives no direction."""
HAND_M = 0.1


def presented(
    grasps: Sequence[Grasp], handle_center: Array | None, up: Array, receiver: Vector
) -> tuple[Grasp, ...]:
    """The grasps with `presented_xyzw`, those first that need little turning and leave room.

    All is in one frame. The turn is about `up`, so nothing spills. An object with no handle, or
    with one beneath the hand, is turned so that the hand is behind it.
    """

    def level(vector: Array) -> Array | None:
        flat = vector - (vector @ up) * up
        length_m = float(np.linalg.norm(flat))
        return flat / length_m if length_m > MIN_LEVER_M else None

    def turned(grasp: Grasp) -> Grasp:
        rotation, position = matrix_from_xyzw(grasp.orientation_xyzw), np.array(grasp.position)
        offered = None if handle_center is None else level(handle_center - position)
        offered = level(HAND_M * rotation[:, 2]) if offered is None else offered
        wanted = level(receiver - position)
        if offered is None or wanted is None:
            return replace(grasp, presented_xyzw=grasp.orientation_xyzw)
        angle_rad = np.arctan2(np.cross(offered, wanted) @ up, offered @ wanted)
        turn = Rotation.from_rotvec(angle_rad * up).as_matrix()
        # A hand that comes from the handle's side would be between the object and the person.
        room = 1 + 0.8 * min(rotation[:, 2] @ offered, 0)
        score = float(grasp.score * room * (0.85 + 0.15 * np.cos(angle_rad)))
        return replace(grasp, score=score, presented_xyzw=xyzw_from_matrix(turn @ rotation))

    return tuple(sorted(map(turned, grasps), key=lambda grasp: -grasp.score))
