"""The model of a suction cup in the lift trials: when it seals, and when it is pulled off."""

import math

import numpy as np
import open3d as o3d

from affordance_ros.grasp import Suction
from affordance_ros.simulation.mesh import Mesh
from affordance_ros.types.basic import Array

STROKE_M = 0.008
"""The bellows find a surface this far before or beyond the grasp's origin."""
LIP_FRICTION = 0.8
LIP = np.exp(2j * np.pi * np.arange(24) / 24)


def lip_strain(mesh: Mesh, mesh_from_grasp: Array, hand: Suction) -> float:
    """Up to 1, all of the lip meets the mesh within its flex of a plane that it can tilt to."""
    lip = np.column_stack([LIP.real, LIP.imag]) * hand.cup.diameter_m / 2
    starts = np.insert(lip, 2, -3 * STROKE_M, axis=1) @ mesh_from_grasp[:3, :3].T
    rays = np.hstack(
        [starts + mesh_from_grasp[:3, 3], np.tile(mesh_from_grasp[:3, 2], (len(lip), 1))]
    )
    caster = o3d.t.geometry.RaycastingScene(nthreads=1)
    caster.add_triangles(mesh.vertices.astype(np.float32), mesh.triangles.astype(np.uint32))
    beyond_m = caster.cast_rays(rays.astype(np.float32), nthreads=1)["t_hit"].numpy() - 3 * STROKE_M
    if not np.isfinite(beyond_m).all():
        return math.inf
    terms = np.insert(lip, 2, 1, axis=1)
    plane = np.linalg.lstsq(terms, beyond_m, rcond=None)[0]
    return max(
        float(abs(plane[2]) / STROKE_M),
        math.atan(math.hypot(*plane[:2])) / max(hand.cup.tilt_rad, 1e-3),
        float(np.ptp(beyond_m - terms @ plane) / hand.cup.flex_m),
    )


def load_strain(force_n: Array, torque_nm: Array, hand: Suction) -> float:
    """Over 1, the cup peels or slides while it puts this load, in the grasp frame, on the object.

    The vacuum presses with the hand's `force_n`, and levers about the lip's edge.
    """
    radius_m = hand.cup.diameter_m / 2
    peeling_n = math.hypot(*torque_nm[:2]) / radius_m
    sliding_n = math.hypot(*force_n[:2], torque_nm[2] / radius_m) / LIP_FRICTION
    return float(max(peeling_n, sliding_n) - force_n[2]) / hand.force_n
