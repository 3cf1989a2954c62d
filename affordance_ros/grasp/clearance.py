"""Whether the hand at one pose clears the target, the support, the rest and people.

A pose is 4x3, in the level frame: the hand's x, y, z and origin in its rows. Points are
(3, n) float32, so that the loops over them take many at a time.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from affordance_ros.geometry.jit import inner, kernel, vectorised
from affordance_ros.geometry.voxels import FIRST_TICK, empty_voxels, voxel_at
from affordance_ros.grasp.hand import Hand, Suction
from affordance_ros.grasp.obstacles import Obstacles
from affordance_ros.grasp.reconstruct import Solid
from affordance_ros.grasp.view import Projection, View, clamp, project
from affordance_ros.types.basic import Array
from affordance_ros.types.world import Space, Voxels

FILTERS = ("support", "collision", "too_wide", "no_room", "near_person")
SUPPORT, COLLISION, TOO_WIDE, NO_ROOM, NEAR_PERSON = range(len(FILTERS))
CLEAR = -1
FINGER, PALM, PATH = range(3)

TIP_GAP_M = 0.002
PALM_GAP_M = 0.004
OBSTACLE_GAP_M = 0.003
EDGE_GAP_M = 0.002
"""An outline ends somewhere in its last pixel, which is about this wide."""
PERSON_GAP_M = 0.03
CUP_M = 0.02
SKIN_M = 0.012
"""So far behind the target's surface is taken to be inside it, and not in its shadow."""
STRAY_SAMPLES = 3
LIP_M = 0.006
"""This much of a suction cup is soft, and may touch what lies beside its place."""
MAX_RETREAT_M = 0.012
FINGER_GAPS_M = (0.016, 0.009, 0.004)
"""Between each open finger and the object; the widest that is clear is used."""
SUPPORT_NOISE_M = 0.007
ROUGH_SAMPLES = 250
NEARBY_M = 0.35
UM = 1_000_000
HIDDEN_M = 0.02
"""From this far behind a surface, earlier views tell more than the present one."""
NO_SPACE = Space(empty_voxels(1, 1), np.eye(4), FIRST_TICK)
f32 = np.float32


class HandShape(NamedTuple):
    """Halves of the hand's sizes along x and y, and its reach along z."""

    opening: float
    finger_x: float
    finger_thickness: float
    tip: float
    reach: float
    palm_x: float
    palm_y: float
    palm_length: float
    approach: float


class Surroundings(NamedTuple):
    """The obstacle map, and how the level frame and the target lie in it."""

    depth_m: Array
    owner: Array
    projection: Projection
    camera_height_m: float
    supported: bool
    label: int
    body_points: Array
    edge_points: Array
    """In the level frame, as are the body points. Those of the target are left out."""
    voxels: Voxels
    map_from_level: Array
    free_from_tick: int
    """What earlier views showed to be free."""


def surroundings(obstacles: Obstacles, view: View, solid: Solid) -> Surroundings:
    return surroundings_at(
        *(obstacles, view.level_from_camera, view.camera_height_m, view.supported, view.label),
        *(np.array(solid.centroid), NEARBY_M + float(solid.box_size_m[0]) / 2, view.space),
    )


def surroundings_at(
    obstacles: Obstacles,
    level_from_camera: Array,
    camera_height_m: float,
    supported: bool,
    label: int,
    center: Array,
    radius_m: float,
    space: Space | None = None,
) -> Surroundings:
    image, rotation = obstacles.image, level_from_camera.astype(f32)
    shift = np.array([[0], [0], [camera_height_m]], f32)
    edges = rotation @ obstacles.edge_points + shift
    x, y = edges[0] - f32(center[0]), edges[1] - f32(center[1])
    matters = (obstacles.edge_owners != label) & (x * x + y * y < radius_m**2)
    if supported:
        matters &= edges[2] > SUPPORT_NOISE_M
    camera_from_level = np.column_stack(
        [level_from_camera.T, -camera_height_m * level_from_camera[2]]
    )
    space = space or NO_SPACE
    map_from_level = space.map_from_camera[:3, :3] @ camera_from_level
    map_from_level[:, 3] += space.map_from_camera[:3, 3]
    return Surroundings(
        image.depth_m,
        image.labels,
        image.projection(camera_from_level),
        camera_height_m,
        supported,
        label,
        rotation @ obstacles.body_points + shift,
        edges.compress(matters, 1),
        space.voxels,
        map_from_level,
        int(space.free_from_tick),
    )


def shape_of(hand: Hand) -> HandShape:
    """A suction cup's tube is two fingers that stay closed, and end short of the surface."""
    if isinstance(hand, Suction):
        (_, (side_m, _, _)), (_, (x, y, z)) = hand.boxes(0.0)
        tube = side_m / 2, side_m / 2, -LIP_M, hand.reach_m
        return HandShape(0.0, *tube, x / 2, y / 2, z, hand.approach_m)
    finger, (x, y, z) = hand.finger, hand.palm.size_m
    half_opening = hand.max_opening_m / 2
    return HandShape(
        *(half_opening, finger.width_m / 2, finger.thickness_m, finger.tip_m, hand.reach_m),
        *(x / 2, max(y / 2, half_opening + finger.thickness_m), z, hand.approach_m),
    )


@lru_cache(maxsize=16)
def surface_samples(shape: HandShape, inset_m: float = 0.0) -> Array:
    """Rows of (x, y, z, part) on the closed hand and on what its palm sweeps on the way in."""

    def box(x: float, y: tuple[float, float], z: tuple[float, float], step: float) -> Array:
        spans = [(a, b, min(inset_m, (b - a) / 2)) for a, b in ((-x, x), y, z)]
        axes = [np.linspace(a + by, b - by, math.ceil((b - a) / step) + 1) for a, b, by in spans]
        grid = np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, 3)
        return grid[((grid == grid.min(0)) | (grid == grid.max(0))).any(1)]

    gap, back = OBSTACLE_GAP_M, -shape.reach - shape.palm_length
    across = (-shape.palm_y - gap, shape.palm_y + gap)
    finger = box(shape.finger_x, (1e-4, shape.finger_thickness), (-shape.reach, shape.tip), 0.008)
    parts = (
        (FINGER, np.concatenate([finger, finger * (1, -1, 1)])),
        (PALM, box(shape.palm_x + gap, across, (back, -shape.reach + gap), 0.014)),
        (PATH, box(shape.palm_x, across, (back - shape.approach, back), 0.024)),
    )
    rows = np.concatenate([np.insert(points, 3, part, axis=1) for part, points in parts])
    if not shape.opening:  # A cup's long tube may leave the image, as a palm may.
        rows[(rows[:, 3] == FINGER) & (rows[:, 2] < -CUP_M), 3] = PALM
    # In a scattered order, a collision shows within the first few samples.
    return rows[np.argsort(np.arange(len(rows)) * 0.618034 % 1)]


@inner
def _seen_free(around: Surroundings, x: float, y: float, z: float) -> bool:
    m = around.map_from_level
    tick = voxel_at(
        around.voxels,
        m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3],
        m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3],
        m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3],
    )
    return tick >= around.free_from_tick


@vectorised
def _on_hand(
    pose: Array, half_opening: float, samples: Array, n: int
) -> tuple[float, float, float]:
    a, b, c = samples[n, 0], samples[n, 1], samples[n, 2]
    b += math.copysign(half_opening if samples[n, 3] == FINGER else 0.0, b)
    return (
        pose[3, 0] + a * pose[0, 0] + b * pose[1, 0] + c * pose[2, 0],
        pose[3, 1] + a * pose[0, 1] + b * pose[1, 1] + c * pose[2, 1],
        pose[3, 2] + a * pose[0, 2] + b * pose[1, 2] + c * pose[2, 2],
    )


@vectorised
def blocked(
    pose: Array, half_opening: float, samples: Array, around: Surroundings, count: int, others: bool
) -> bool:
    """Whether the hand enters space not seen to be free. Fingers may be in the target's shadow.

    It takes the first `count` samples. With `others`, the whole hand ignores the target.
    """
    height, width = around.depth_m.shape
    for n in range(min(len(samples), count)):
        part, (x, y, z) = samples[n, 3], _on_hand(pose, half_opening, samples, n)
        v, u, depth_m = project(around.projection, x, y, z)
        if not (0 <= u < width and 0 <= v < height):
            if _seen_free(around, x, y, z):
                continue
            if part == FINGER:
                return True
            v, u = clamp(v, height), clamp(u, width)
        surface = around.depth_m[v, u]
        if surface > depth_m + OBSTACLE_GAP_M:
            continue
        if around.owner[v, u] == around.label and (others or part == FINGER):
            continue
        # The support's plane is more exact than its pixels, and has been tested already.
        rise = (z - around.camera_height_m) * surface / depth_m
        if around.supported and abs(rise + around.camera_height_m) < SUPPORT_NOISE_M:
            continue
        if not (depth_m > surface + HIDDEN_M and _seen_free(around, x, y, z)):
            return True
    return False


@vectorised
def to_hand(points: Array, pose: Array, n: int) -> tuple[Any, Any, Any]:
    x, y = points[0, n] - f32(pose[3, 0]), points[1, n] - f32(pose[3, 1])
    z = points[2, n] - f32(pose[3, 2])
    return (
        x * f32(pose[0, 0]) + y * f32(pose[0, 1]) + z * f32(pose[0, 2]),
        x * f32(pose[1, 0]) + y * f32(pose[1, 1]) + z * f32(pose[1, 2]),
        x * f32(pose[2, 0]) + y * f32(pose[2, 1]) + z * f32(pose[2, 2]),
    )


@vectorised
def _least(least_um: Any, value_m: Any, counts: Any) -> Any:
    """A step of a masked minimum, in whole micrometres: LLVM does not vectorise that of floats."""
    return min(least_um, np.int32((value_m if counts else f32(1)) * f32(UM)))


@inner
def move(pose: Array, row: int, distance: float) -> None:
    for axis in range(3):
        pose[3, axis] += distance * pose[row, axis]


@vectorised
def retreat_from_target(pose: Array, shell: Array, hand: HandShape) -> float:
    """How far back along the approach the palm must move to clear these points."""
    palm_x, palm_y = f32(hand.palm_x + PALM_GAP_M), f32(hand.palm_y + PALM_GAP_M)
    behind = np.int32(UM)
    for n in range(shell.shape[1]):
        x, y, z = to_hand(shell, pose, n)
        behind = _least(behind, z, (abs(x) < palm_x) & (abs(y) < palm_y))
    return max(PALM_GAP_M - hand.reach - behind / UM, 0.0)


@vectorised
def fit(pose: Array, width: float, shell: Array, hand: HandShape) -> tuple[int, float, float]:
    """Back the palm off the target and centre the fingers on what lies between them.

    Gives the verdict, the true width, and the widest gap that the target leaves each finger.
    """
    palm_y = f32(hand.palm_y + PALM_GAP_M)
    retreat = retreat_from_target(pose, shell, hand)
    if retreat > MAX_RETREAT_M:
        return NO_ROOM, 0.0, 0.0
    pad_x, tip = f32(hand.finger_x + 0.001), f32(hand.tip - retreat + 0.001)
    limit = f32(width / 2 + 0.009)
    # The least y and -y of what is gripped, and of what lies outside.
    low = high = before = after = nearest = np.int32(UM)
    for n in range(shell.shape[1]):
        x, y, z = to_hand(shell, pose, n)
        at_pads = (abs(x) < pad_x) & (abs(y) < palm_y) & (z <= tip)
        gripped = at_pads & (abs(y) <= limit)
        low, high = _least(low, y, gripped), _least(high, -y, gripped)
        before = _least(before, -y, at_pads & (y < -limit))
        after = _least(after, y, at_pads & (y > limit))
        nearest = _least(nearest, z, gripped)
    span = -(low + high) / UM
    gap = min(low + before, after + high) / UM - hand.finger_thickness - 0.001
    if nearest / UM > tip - 0.0015 or gap < FINGER_GAPS_M[-1]:
        return NO_ROOM, 0.0, 0.0
    if span > 2 * hand.opening - 0.001:
        return TOO_WIDE, 0.0, 0.0
    move(pose, 1, (low - high) / (2 * UM))
    move(pose, 2, -retreat)
    return CLEAR, max(span, 0.002), gap


@vectorised
def _within(pose: Array, half_opening: float, hand: HandShape, points: Array, gap: float) -> bool:
    """Whether a point is within `gap` of the hand on its way in, or between its fingers."""
    back, tip = f32(-hand.reach - hand.palm_length - hand.approach - gap), f32(hand.tip + gap)
    finger_x, finger_y = f32(hand.finger_x + gap), f32(half_opening + hand.finger_thickness + gap)
    palm_x, palm_y, palm_z = f32(hand.palm_x + gap), f32(hand.palm_y + gap), f32(gap - hand.reach)
    within = False
    for n in range(points.shape[1]):
        x, y, z = to_hand(points, pose, n)
        at_fingers = (abs(x) < finger_x) & (abs(y) < finger_y) & (z < tip)
        at_palm = (abs(x) < palm_x) & (abs(y) < palm_y) & (z < palm_z)
        within |= (z > back) & (at_fingers | at_palm)
    return within


@inner
def _retreat_from_support(pose: Array, half_opening: float, hand: HandShape) -> float:
    """How far back along the approach the hand must move to clear the support."""
    x, y, down = abs(pose[0, 2]), abs(pose[1, 2]), -pose[2, 2]
    finger = x * hand.finger_x + y * (half_opening + hand.finger_thickness) + down * hand.tip
    palm = x * hand.palm_x + y * hand.palm_y - down * hand.reach
    lacking = max(finger + TIP_GAP_M, palm + PALM_GAP_M) - pose[3, 2]
    return max(lacking, 0.0) / max(down, 1e-6)


@inner
def clear_support(pose: Array, half_opening: float, hand: HandShape) -> bool:
    """Back the hand off the support, if the fingertips then still reach the contacts."""
    retreat = _retreat_from_support(pose, half_opening, hand)
    move(pose, 2, -retreat)
    return retreat <= hand.tip + 2 * TIP_GAP_M


@inner
def clear_opening(
    pose: Array, width: float, room: float, hand: HandShape, samples: Array, around: Surroundings
) -> tuple[int, float]:
    """The verdict, and the widest opening with which the hand gets there."""
    if _within(pose, hand.opening, hand, around.body_points, PERSON_GAP_M):
        return NEAR_PERSON, 0.0
    for gap in FINGER_GAPS_M:
        half = min(width / 2 + min(gap, room), hand.opening)
        if around.supported and _retreat_from_support(pose, half, hand) > TIP_GAP_M / 2:
            continue
        if _within(pose, half, hand, around.edge_points, EDGE_GAP_M):
            continue
        if not blocked(pose, half, samples, around, len(samples), False):
            return CLEAR, 2 * half
    return COLLISION, 0.0


@inner
def _touches_target(pose: Array, half_opening: float, samples: Array, around: Surroundings) -> bool:
    """Whether a finger is at the target's surface. A small newcomer may be taken for part of it."""
    height, width = around.depth_m.shape
    touches = 0
    for n in range(len(samples)):
        if samples[n, 3] == FINGER:
            x, y, z = _on_hand(pose, half_opening, samples, n)
            v, u, depth_m = project(around.projection, x, y, z)
            at = clamp(v, height), clamp(u, width)
            own = around.owner[at] == around.label
            touches += own and 0 < depth_m - around.depth_m[at] < SKIN_M
    return touches > STRAY_SAMPLES


@kernel
def stay_clear(
    poses: Array,
    openings: Array,
    hand: HandShape,
    inside: Array,
    around: Surroundings,
    slack: float,
) -> Array:
    """As `clear_opening`, for a hand that is smaller by `slack` and has these samples."""
    clear = np.empty(len(poses), np.bool_)
    for n in range(len(poses)):
        pose, half = poses[n], openings[n] / 2
        clear[n] = not (
            _within(pose, hand.opening, hand, around.body_points, PERSON_GAP_M - slack)
            or _within(pose, half, hand, around.edge_points, EDGE_GAP_M - slack)
            or blocked(pose, half, inside, around, len(inside), False)
            or _touches_target(pose, half, inside, around)
        )
    return clear


@inner
def clear_cup(
    pose: Array, shell: Array, hand: HandShape, samples: Array, around: Surroundings
) -> int:
    """The verdict on a suction cup, which cannot back off."""
    if around.supported and _retreat_from_support(pose, 0.0, hand) > LIP_M:
        return SUPPORT
    if blocked(pose, 0.0, samples, around, len(samples), False):
        return COLLISION
    if _within(pose, 0.0, hand, around.edge_points, 0.0):
        return COLLISION
    if _within(pose, 0.0, hand, shell, -LIP_M / 2):
        return NO_ROOM
    return (
        NEAR_PERSON if _within(pose, 0.0, hand, around.body_points, PERSON_GAP_M + LIP_M) else CLEAR
    )
