"""What the scorer is told of an object, a hand and a pose. Lengths are in decimetres or less."""

import math
from typing import NamedTuple

import numpy as np

from affordance_ros.geometry.jit import inner, kernel, vectorised
from affordance_ros.grasp.candidates import Candidates
from affordance_ros.grasp.hand import GRAVITY_M_S2, Gripper, Hand, Suction
from affordance_ros.grasp.hand_model import HandShape
from affordance_ros.grasp.poses import ACROSS, APPROACH, CLOSING, ORIGIN, to_hand
from affordance_ros.grasp.reconstruct import Solid
from affordance_ros.grasp.suction import Sites
from affordance_ros.grasp.surroundings import Surroundings
from affordance_ros.grasp.view import DepthMap, View, clamp, project
from affordance_ros.types.basic import Array, Vector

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


class Landmarks(NamedTuple):
    """In the level frame."""

    center_of_mass: Vector
    camera: Vector
    top_m: float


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


@inner
def _put(out: Array, first: int, values: tuple[float, ...]) -> None:
    for n in range(len(values)):
        out[first + n] = values[n]


@vectorised
def _seen_from(pose: Array, point: Vector) -> Vector:
    x, y, z = point[0] - pose[ORIGIN, 0], point[1] - pose[ORIGIN, 1], point[2] - pose[ORIGIN, 2]
    return (
        x * pose[ACROSS, 0] + y * pose[ACROSS, 1] + z * pose[ACROSS, 2],
        x * pose[CLOSING, 0] + y * pose[CLOSING, 1] + z * pose[CLOSING, 2],
        x * pose[APPROACH, 0] + y * pose[APPROACH, 1] + z * pose[APPROACH, 2],
    )


@vectorised
def describe_pose(
    out: Array, pose: Array, width: float, quality: float, where: Landmarks, hand: HandShape
) -> tuple[float, float]:
    """Fill the start of a row. The hand is symmetric, so x is mirrored to face the centre of mass
    and y to face the camera. Gives those two signs."""
    (mx, my, mz), (vx, vy, vz) = (
        _seen_from(pose, where.center_of_mass),
        _seen_from(pose, where.camera),
    )
    sx, sy = math.copysign(1.0, mx), math.copysign(1.0, vy)
    ux, uy, uz, height_m = pose[ACROSS, 2], pose[CLOSING, 2], pose[APPROACH, 2], pose[ORIGIN, 2]
    near = 1 / math.sqrt(vx * vx + vy * vy + vz * vz)
    grip = 10 * width, 10 * min(2 * hand.opening - width, 0.03), quality
    up, mass = (sx * ux, sy * uy, uz), (10 * sx * mx, 10 * sy * my, 10 * mz)
    # Weight beside the closing axis twists the object between the pads; weight along it pries.
    twist = math.sqrt(10 * abs(mz * ux - mx * uz))
    pry = math.sqrt(10 * abs(my * uz - mz * uy) + 10 * abs(mx * uy - my * ux))
    heights = 10 * min(where.top_m - height_m, 0.12), 10 * min(height_m, 0.04)
    camera = sx * vx * near, sy * vy * near, vz * near
    _put(out, 0, (*grip, *up, *mass, twist, pry, *heights, *camera, abs(uy)))
    return sx, sy


@kernel
def of_candidates(found: Candidates, where: Landmarks, hand: HandShape) -> Array:
    out = np.empty((len(found.poses), POSE_FEATURES), np.float32)
    for n in range(len(out)):
        describe_pose(out[n], found.poses[n], found.width_m[n], found.quality[n], where, hand)
    return out


@vectorised
def describe_pads(
    out: Array,
    pose: Array,
    width: float,
    sx: float,
    sy: float,
    shell: Array,
    hand: HandShape,
) -> None:
    """How far the surface falls away from each closed pad, in bands along and across it."""
    for column in range(POSE_FEATURES, POSE_FEATURES + PAD_FEATURES):
        out[column] = 1.0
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
                out[first + along] = min(out[first + along], recess)
            if along:
                out[first + BINS + across] = min(out[first + BINS + across], recess)


@inner
def describe_fit(
    out: Array,
    pose: Array,
    tried: Array,
    widths: Vector,
    sy: float,
    cramped: bool,
    around: Surroundings,
) -> None:
    """Fill the end of a row. The fit took the pose from the one `tried`. The `widths` are the
    expected one, the fitted one and the opening."""
    expected, width, opening = widths
    backed = 0.0
    for axis in range(3):
        backed += (tried[ORIGIN, axis] - pose[ORIGIN, axis]) * pose[APPROACH, axis]
    fit = 30 * (opening - width), 100 * backed, min(max(100 * (width - expected), -1.0), 2.0)
    hidden = _hidden(pose, sy * width / 2, around), _hidden(pose, -sy * width / 2, around)
    _put(out, POSE_FEATURES + PAD_FEATURES, (*fit, *hidden, 1.0 * cramped))


@inner
def _hidden(pose: Array, offset: float, around: Surroundings) -> float:
    """From 0 to 1: how far a contact lies behind what the camera saw. Below 0, in front of it."""
    x, y = pose[ORIGIN, 0] + offset * pose[CLOSING, 0], pose[ORIGIN, 1] + offset * pose[CLOSING, 1]
    v, u, z = project(around.projection, x, y, pose[ORIGIN, 2] + offset * pose[CLOSING, 2])
    surface = around.depth_m[clamp(v, around.depth_m.shape[0]), clamp(u, around.depth_m.shape[1])]
    return min(max((z - surface) / (4 * SEEN_M), -0.3), 1.0)


def of_cups(approach: Array, sites: Sites, view: View, solid: Solid, hand: Suction) -> Array:
    """A row for each approach to a site."""
    cup, normal, radius_m = hand.cup, sites.normal, hand.cup.diameter_m / 2
    tilt_rad = np.arccos((-approach * normal).sum(1).clip(-1, 1))
    offset, ray = solid.centroid - sites.position, sites.position - (0, 0, view.camera_height_m)
    lever = np.hypot(offset[:, 0], offset[:, 1]) / radius_m
    columns = (
        *np.divide([sites.uneven_m, sites.saddle_m, sites.dome_m], cup.flex_m).clip(-2, 2),
        *(sites.surround, sites.range_m, tilt_rad / (cup.tilt_rad + 0.01)),
        *(normal[:, 2], approach[:, 2], (ray * normal).sum(1) / np.linalg.norm(ray, axis=1)),
        *(np.log1p(lever), np.log(weight_n(solid) / hand.force_n * (1 + lever))),
        *(
            np.arcsinh(offset[:, 2] / radius_m),
            10 * (solid.top_m - sites.position[:, 2]).clip(0, 0.1),
        ),
        np.full(len(normal), math.log(radius_m)),
    )
    return np.array(columns, np.float32).T
