"""Which regions are people or their arms, and what they touch."""

import numpy as np

from affordance_ros.geometry.boxes import box_gaps, box_iou, share_inside
from affordance_ros.geometry.jit import kernel
from affordance_ros.segment.cells import Cells
from affordance_ros.segment.limbs import (
    FOREARM_LENGTH_M,
    HAND_AREA_M2,
    LIMB_WIDTH_M,
    arches,
    could_be_hand,
    find_limbs,
    is_round,
)
from affordance_ros.segment.regions import Regions
from affordance_ros.segment.surfaces import MAX_OBJECT_M
from affordance_ros.types.basic import Array

SCRAP_AREA_M2 = 0.0005
PERSON_DEPTH_M = 0.4
TOUCH_VOXEL_M = 0.024
VOXELS = 128
"""Space wraps round after this many, which is 3 m."""
HIDDEN_HAND_M = 0.12
REACH_M = 0.9


def find_bodies(regions: Regions, people: Array, named: Array, has_support: bool) -> Array:
    """`people` are (n, 4) boxes; `named` marks the regions that the detector calls objects."""
    body = find_limbs(regions, has_support) & ~(named & ~regions.at_edge)
    body &= ~(named & regions.footed)
    skin = (regions.skin > 0.5) & ~named
    for box in people:
        body |= _person(regions, box, skin, named)
    if not body.any():
        return body

    # The way to a held object leads through clothes and then skin, and ends there.
    aloft = ~named & ~regions.footed
    outside = ~named & ((regions.support < 0) | regions.on_floor) & ~regions.beside(skin)
    body = regions.spread(body, outside | (aloft & regions.at_edge & ~regions.upright))
    body |= skin & _ahead(body, regions)[0] & (regions.hangs | could_be_hand(regions))
    body = regions.spread(body, skin & (aloft | could_be_hand(regions) | arches(regions)))
    if not (body & skin & (regions.area_m2 > HAND_AREA_M2)).any():  # Then the next may be a glove.
        level = ~regions.upright & ~named
        forearm = is_round(regions) & level & (regions.size_m[:, 0] > FOREARM_LENGTH_M)
        body |= regions.beside(body) & forearm & (aloft | regions.touch(body))
        body |= regions.beside(body) & arches(regions) & ~named
        body |= regions.touch(body) & aloft & level & (regions.airborne > 0.2)
    return body | (regions.touch(body) & (regions.area_m2 < SCRAP_AREA_M2) & ~named)


def _person(regions: Regions, box: Array, skin: Array, named: Array) -> Array:
    """The regions in a person's box that are not on the table, in a hand, or far behind."""
    inside = (share_inside(regions.box, box)[:, 0] > 0.6) & ~named
    on_table = (regions.support >= 0) & ~regions.on_floor & (regions.size_m[:, 0] < MAX_OBJECT_M)
    fills = (box_iou(regions.box, box)[:, 0] > 0.5) & (skin | regions.at_edge | ~regions.footed)
    leans = regions.at_edge & regions.curved & (regions.size_m[:, 1] > 0.08)
    hovers = (regions.airborne > 0.5) & (~regions.footed | arches(regions))
    candidates = inside & (~on_table | fills | leans | hovers)
    if not candidates.any():
        return candidates
    trunk = np.argmax(np.where(candidates, regions.count, 0))
    candidates &= regions.depth_m < regions.depth_m[trunk] + PERSON_DEPTH_M
    clothes = regions.spread(np.arange(len(skin)) == trunk, inside & ~skin & ~regions.footed)
    below_head = regions.box[:, 1] > box[1] + 0.1 * (box[3] - box[1])
    held = regions.touch(skin) & ~skin & ~clothes & below_head & ~regions.at_edge
    held &= (regions.size_m[:, 0] < 0.35) & (regions.depth_m < regions.depth_m[trunk] - 0.12)
    return (candidates | clothes) & ~held


def touched_by(body: Array, regions: Regions, cells: Cells) -> Array:
    """Which regions are within about 4 cm of a body, or overlap one closely in the image."""
    if not body.any():
        return body
    touched = _near_cells(cells.level, regions.of_cell, body) >= 3
    # An arm often hides its own fingers.
    touched |= regions.beside(body) | regions.border(body, HIDDEN_HAND_M)
    touched |= _ahead(body, regions)[1]
    # What dangles from a hand passes the touch on: it may be a finger, or a tool.
    dangling = touched & ~body & ~regions.blemish
    fingers = dangling & ((regions.airborne > 0.5) & ~regions.upright | regions.hangs)
    touched |= regions.beside(fingers) | regions.touch(dangling & ~regions.footed)
    # A hand laid across a knife cuts it in two.
    touched |= regions.across(touched & ~body) & regions.border(body)
    return touched & ~body


@kernel
def _near_cells(level: Array, of_cell: Array, body: Array) -> Array:
    """How many of each region's cells are in or beside a voxel that holds some of a body."""
    near, counts = np.zeros((VOXELS, VOXELS, VOXELS), np.uint8), np.zeros(len(body), np.int64)
    for asking in range(2):
        for cell, region in enumerate(of_cell):
            if region < 0 or body[region] == asking:
                continue
            x = int(np.floor(level[cell, 0] / TOUCH_VOXEL_M)) % VOXELS
            y = int(np.floor(level[cell, 1] / TOUCH_VOXEL_M)) % VOXELS
            z = int(np.floor(level[cell, 2] / TOUCH_VOXEL_M)) % VOXELS
            if asking:
                counts[region] += near[x, y, z] > 0
            elif near[x, y, z] < 2:
                for k in range(27):
                    a, b, c = x + k // 9 - 1, y + k // 3 % 3 - 1, z + k % 3 - 1
                    near[a % VOXELS, b % VOXELS, c % VOXELS] |= 1
                near[x, y, z] = 2
    return counts


def _ahead(body: Array, regions: Regions) -> tuple[Array, Array]:
    """The regions that a limb points at, and those of them that it also overlaps in the image:
    an arm that points away from the camera hides its own end."""
    limbs = np.flatnonzero(body & (regions.count > 300) & (regions.size_m[:, 1] < LIMB_WIDTH_M[1]))
    centres, half_m = regions.centre[limbs], regions.size_m[limbs, 0] / 2
    offsets = regions.centre[:, None] - centres
    along_m = np.abs(np.einsum("rlk,lk->rl", offsets, regions.axis[limbs]))
    aside_m = np.sqrt(np.maximum((offsets**2).sum(axis=2) - along_m**2, 0))
    aside_m -= regions.size_m[:, :1] / 2
    ahead = (along_m > half_m) & (along_m < REACH_M) & (aside_m < 0.03 + 0.25 * (along_m - half_m))
    behind = ahead & (regions.depth_m[:, None] > regions.depth_m[limbs] + half_m)
    # If its hand shows further on, that says where it ends.
    ends_unseen = ~behind[body & (regions.area_m2 > HAND_AREA_M2)].any(axis=0)
    hidden = behind & ends_unseen & (box_gaps(regions.box, regions.box[limbs]) == 0)
    return ahead.any(axis=1), hidden.any(axis=1)
