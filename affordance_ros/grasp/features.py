"""What the scorer is told of an object, a hand and a pose. Lengths are in decimetres or less."""

import math

import numpy as np

from affordance_ros.geometry.jit import inner, kernel, vectorised
from affordance_ros.grasp import suction
from affordance_ros.grasp.candidates import APPROACH, SITE
from affordance_ros.grasp.clearance import HandShape, Surroundings, to_hand
from affordance_ros.grasp.contacts import QUALITY, WIDTH
from affordance_ros.grasp.hand import GRAVITY_M_S2, Gripper, Hand, Suction
from affordance_ros.grasp.reconstruct import Solid
from affordance_ros.grasp.view import DepthMap, View, clamp, project
from affordance_ros.types.basic import Array

VERSION = "1"
"""Change it with any feature. Weights that were trained on other features are refused."""
DENSITY_KG_M3 = 600
"""Only a scale: training varies the true density widely."""
POSE_FEATURES = 17
BINS = 5
PAD_FEATURES = 4 * BINS
FIT_FEATURES = POSE_FEATURES + PAD_FEATURES + 6
RECESS_M = 0.016
PAD_EDGES_M = (0.0, 0.005, 0.011, 0.021)
"""Between the bands of a pad, from its tip. The first band lies beyond the tip."""
COVERING_M = 0.003
SEEN_M = 0.008


def weight_n(solid: Solid) -> float:
    volume_m3 = np.count_nonzero(solid.occupied) * solid.cell_m**3
    return DENSITY_KG_M3 * GRAVITY_M_S2 * volume_m3 * (1 if solid.rim is None else 0.3)


def of_object(view: View, solid: Solid, hand: Hand, covered: Array, *flags: bool) -> Array:
    """The same for all of its poses. `covered` is that of `covering`."""
    lowest_m = float(view.points[:, 2].min()) * view.supported
    fingers = (hand.finger.width_m, hand.finger.tip_m) if isinstance(hand, Gripper) else (0, 0)
    logs = np.log([weight_n(solid), hand.force_n, solid.cell_m, *solid.box_size_m])
    lengths = 10 * np.array([min(lowest_m, 0.06), *fingers])
    return np.array([*logs, *lengths, *covered, solid.rim is not None, *flags], np.float32)


def covering(view: View) -> Array:
    """The shares of the object's outline at which something lies over it, or level with it."""
    up = view.level_from_camera[2].copy()
    return np.array(_covering(view.points, view.projection, view.image, view.label, up))


@kernel
def _covering(
    points: Array, projection: tuple[float, ...], image: DepthMap, label: int, up: Array
) -> tuple[float, float]:
    depth_m, labels, (fx, fy, cx, cy) = image
    edges = over = beside = 0
    for n in range(0, len(points), len(points) // 400 + 1):
        v, u, z = project(projection, points[n, 0], points[n, 1], points[n, 2])
        step = int(0.008 * fx / z) + 1
        own = z * (up[0] * (u - cx) / fx + up[1] * (v - cy) / fy + up[2])
        for dv, du in ((0, step), (0, -step), (step, 0), (-step, 0)):
            row, column = clamp(v + dv, labels.shape[0]), clamp(u + du, labels.shape[1])
            other = depth_m[row, column]
            if labels[row, column] == label or not other > 0:
                continue
            rise = other * (up[0] * (column - cx) / fx + up[1] * (row - cy) / fy + up[2]) - own
            is_thing = labels[row, column] > 0
            edges += 1
            over += is_thing and rise > COVERING_M and other < z
            beside += is_thing and abs(other - z) < 0.015
    return over / (edges + 1), beside / (edges + 1)


def places(view: View, solid: Solid) -> Array:
    """The centre of mass, the camera, and a point on the top, in the rows."""
    return np.array([solid.centroid, (0, 0, view.camera_height_m), (0, 0, solid.top_m)])


@inner
def place(pose: Array, found: Array, n: int) -> None:
    """Fill a pose from a row of candidates."""
    for axis in range(3):
        pose[1, axis], pose[2, axis] = found[n, 3 + axis], found[n, 8 + axis]
        pose[3, axis] = found[n, axis]
    for axis in range(3):
        after, last = (axis + 1) % 3, (axis + 2) % 3
        pose[0, axis] = pose[1, after] * pose[2, last] - pose[1, last] * pose[2, after]


@vectorised
def _seen_from(pose: Array, where: Array, row: int) -> tuple[float, float, float]:
    x, y, z = where[row, 0] - pose[3, 0], where[row, 1] - pose[3, 1], where[row, 2] - pose[3, 2]
    return (
        x * pose[0, 0] + y * pose[0, 1] + z * pose[0, 2],
        x * pose[1, 0] + y * pose[1, 1] + z * pose[1, 2],
        x * pose[2, 0] + y * pose[2, 1] + z * pose[2, 2],
    )


@vectorised
def describe_pose(
    out: Array, n: int, pose: Array, width: float, quality: float, where: Array, hand: HandShape
) -> tuple[float, float]:
    """The hand is symmetric, so x is mirrored to face the centre of mass and y the camera.

    Gives the two signs.
    """
    (mx, my, mz), (vx, vy, vz) = _seen_from(pose, where, 0), _seen_from(pose, where, 1)
    sx, sy = math.copysign(1.0, mx), math.copysign(1.0, vy)
    ux, uy, uz = pose[0, 2], pose[1, 2], pose[2, 2]
    near = 1 / math.sqrt(vx * vx + vy * vy + vz * vz)
    out[n, 0], out[n, 1], out[n, 2] = 10 * width, 10 * min(2 * hand.opening - width, 0.03), quality
    out[n, 3], out[n, 4], out[n, 5] = sx * ux, sy * uy, uz
    out[n, 6], out[n, 7], out[n, 8] = 10 * sx * mx, 10 * sy * my, 10 * mz
    # Weight beside the closing axis twists the object between the pads; weight along it pries.
    out[n, 9] = math.sqrt(10 * abs(mz * ux - mx * uz))
    out[n, 10] = math.sqrt(10 * abs(my * uz - mz * uy) + 10 * abs(mx * uy - my * ux))
    out[n, 11], out[n, 12] = 10 * min(where[2, 2] - pose[3, 2], 0.12), 10 * min(pose[3, 2], 0.04)
    out[n, 13], out[n, 14], out[n, 15] = sx * vx * near, sy * vy * near, vz * near
    out[n, 16] = abs(uy)
    return sx, sy


@kernel
def of_candidates(found: Array, where: Array, hand: HandShape) -> Array:
    out, pose = np.empty((len(found), POSE_FEATURES), np.float32), np.empty((4, 3))
    for n in range(len(found)):
        place(pose, found, n)
        describe_pose(out, n, pose, found[n, WIDTH], found[n, QUALITY], where, hand)
    return out


@vectorised
def describe_pads(
    out: Array,
    n: int,
    pose: Array,
    width: float,
    sx: float,
    sy: float,
    shell: Array,
    hand: HandShape,
) -> None:
    """How far the surface falls away from each closed pad, in bands along and across it."""
    for column in range(POSE_FEATURES, POSE_FEATURES + PAD_FEATURES):
        out[n, column] = 1.0
    band_m = hand.finger_x * 2 / 3
    limit_x, limit_y = np.float32(band_m * BINS / 2 - 1e-5), np.float32(width / 2 + 0.004)
    limit_z = np.float32(hand.tip + 0.008)
    for point in range(shell.shape[1]):
        x, y, z = to_hand(shell, pose, point)
        if not ((abs(x) < limit_x) & (abs(y) < limit_y) & (z < limit_z)):
            continue
        back = hand.tip - z
        along = int(back > PAD_EDGES_M[0]) + int(back > PAD_EDGES_M[1])
        along += int(back > PAD_EDGES_M[2]) + int(back > PAD_EDGES_M[3])
        across = int(sx * x / band_m + BINS / 2)
        for side in range(2):
            recess = (width / 2 + (2 * side - 1) * sy * y) / RECESS_M
            first = POSE_FEATURES + 2 * BINS * side
            if 0 < across < BINS - 1:
                out[n, first + along] = min(out[n, first + along], recess)
            if along:
                out[n, first + BINS + across] = min(out[n, first + BINS + across], recess)


@inner
def hidden_by(pose: Array, offset: float, around: Surroundings) -> float:
    """From 0 to 1: how far a contact lies behind what the camera saw. Below 0, in front of it."""
    x, y = pose[3, 0] + offset * pose[1, 0], pose[3, 1] + offset * pose[1, 1]
    v, u, z = project(around.projection, x, y, pose[3, 2] + offset * pose[1, 2])
    surface = around.depth_m[clamp(v, around.depth_m.shape[0]), clamp(u, around.depth_m.shape[1])]
    return min(max((z - surface) / (4 * SEEN_M), -0.3), 1.0)


def of_cups(found: Array, sites: Array, view: View, solid: Solid, hand: Suction) -> Array:
    own, approach, cup = sites[found[:, SITE].astype(int)], found[:, APPROACH], hand.cup
    normal, radius_m = own[:, suction.NORMAL], cup.diameter_m / 2
    tilt_rad = np.arccos((-approach * normal).sum(1).clip(-1, 1))
    offset, ray = solid.centroid - own[:, :3], own[:, :3] - (0, 0, view.camera_height_m)
    lever = np.hypot(offset[:, 0], offset[:, 1]) / radius_m
    columns = (
        *(own[:, suction.UNEVEN : suction.SURROUND] / cup.flex_m).T.clip(-2, 2),
        *(own[:, suction.SURROUND], own[:, suction.RANGE], tilt_rad / (cup.tilt_rad + 0.01)),
        *(normal[:, 2], approach[:, 2], (ray * normal).sum(1) / np.linalg.norm(ray, axis=1)),
        *(np.log1p(lever), np.log(weight_n(solid) / hand.force_n * (1 + lever))),
        *(np.arcsinh(offset[:, 2] / radius_m), 10 * (solid.top_m - own[:, 2]).clip(0, 0.1)),
        np.full(len(own), math.log(radius_m)),
    )
    return np.array(columns, np.float32).T
