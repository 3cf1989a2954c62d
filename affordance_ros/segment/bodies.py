"""Which regions are people, or arms that reach in, and what they touch.

The detector is not needed. Nothing on a table floats, so whatever comes in from outside with bare
table beneath it is a limb. An arm lying on the table is told by its length, or by its hand.
"""

import numpy as np

from affordance_ros.geometry.boxes import box_iou, share_inside
from affordance_ros.segment import graph as g
from affordance_ros.segment.cells import FIRM, Cells
from affordance_ros.segment.regions import Regions
from affordance_ros.segment.surfaces import MAX_OBJECT_M
from affordance_ros.types.basic import Array

LIMB_WIDTH_M = (0.03, 0.16)
SLEEVE_LENGTH_M = 0.33
"""Nothing round that lies on a table is this long."""
FOREARM_LENGTH_M = 0.2
HAND_LENGTH_M = 0.12
HAND_AREA_M2 = 0.002
SCRAP_AREA_M2 = 0.0005
PERSON_DEPTH_M = 0.4
TOUCH_VOXEL_M = 0.024
HIDDEN_HAND_M = 0.12


def find_bodies(regions: Regions, people: Array, named: Array, has_support: bool) -> Array:
    """`people` are (n, 4) boxes; `named` marks the regions that the detector calls objects."""
    body = _limbs(regions, has_support) & ~(named & ~regions.at_edge)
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
    body = regions.spread(body, skin & (aloft | _could_be_hand(regions)))
    if not (body & skin & (regions.area_m2 > HAND_AREA_M2)).any():  # Then the next may be a glove.
        forearm = (
            _is_round(regions)
            & ~regions.upright
            & (regions.size_m[:, 0] > FOREARM_LENGTH_M)
            & ~named
        )
        body |= regions.beside(body) & forearm & (aloft | regions.touch(body))
        body |= regions.touch(body) & aloft & (regions.airborne > 0.2) & ~regions.upright
    return body | (regions.touch(body) & (regions.area_m2 < SCRAP_AREA_M2) & ~named)


def _is_round(regions: Regions) -> Array:
    _, width, thickness = regions.size_m.T
    slim = (LIMB_WIDTH_M[0] < width) & (width < LIMB_WIDTH_M[1])
    smooth = regions.curved | (regions.size_m[:, 0] > 5 * width)
    return smooth & slim & (thickness > 0.01) & (regions.graph.share(FIRM) > 0.7)


def _could_be_hand(regions: Regions) -> Array:
    """Longer and flatter than fruit, and not standing."""
    length, width, thickness = regions.size_m.T
    slender = (thickness < 0.33 * width) | (length > 1.7 * width)
    return _is_round(regions) & ~regions.upright & slender & (length > 0.06)


def _rises(regions: Regions) -> Array:
    """Whether its top is too high for it to be lying on the table."""
    extremes = regions.graph.extremes
    top_m = regions.lowest_m + extremes[:, g.TOP] + extremes[:, g.BOTTOM]
    return top_m > regions.size_m[:, 1] + 0.05


def _limbs(regions: Regions, has_support: bool) -> Array:
    length, width, thickness = regions.size_m.T
    skin = (regions.skin > 0.4) & (regions.area_m2 > HAND_AREA_M2)
    outside = (regions.support < 0) | (length > MAX_OBJECT_M)
    enters = regions.at_edge | outside | regions.touch(outside & (regions.area_m2 > 0.01))
    # A sleeve may hide its own cuff, so any border with one counts.
    aloft_at_edge = regions.at_edge & ~regions.footed & ~regions.blemish & ~regions.upright
    entering = regions.at_edge | regions.border(aloft_at_edge)
    over_table = (regions.support >= 0) & ~regions.on_floor
    rod = _is_round(regions) & (length > 1.7 * width)
    lying = rod & ~regions.upright

    bare_m2 = regions.airborne * regions.area_m2
    floats = over_table & ~regions.footed & (regions.airborne > 0.5) & (bare_m2 > HAND_AREA_M2)
    floats &= skin | (regions.area_m2 > 3 * HAND_AREA_M2)  # or a jug's handle would do
    leans_in = over_table & (length > MAX_OBJECT_M) & (bare_m2 > 0.006) & ~regions.hollow
    leans_in &= regions.at_edge | ~regions.footed
    # Seen from above, an arm hides the table under it, but is too thin to reach down to it.
    too_high = over_table & lying & (regions.lowest_m > width) & (length > HAND_LENGTH_M)
    too_high &= ~regions.touch(regions.footed) | (length > 0.22)
    hand = skin & _could_be_hand(regions)
    # An object cut by the border goes on down to its foot; an arm comes down from there.
    descends = _could_be_hand(regions) & over_table & (regions.descent_m > 0.03)
    descends &= ~regions.footed | rod
    bare_arm = skin & (length > HAND_LENGTH_M) & (lying | rod & ~regions.footed & (length > 0.25))
    sleeve = lying & (length > SLEEVE_LENGTH_M) & (over_table | (not has_support))
    cuffed = _is_round(regions) & ~regions.upright & regions.beside(hand & (length > HAND_LENGTH_M))
    reaches = regions.at_edge & (too_high | bare_arm | sleeve | cuffed | descends)
    forearm = lying & (length > FOREARM_LENGTH_M) & (regions.size_m[:, 1] < 0.11)
    reaches |= entering & over_table & (hand & ~regions.footed | forearm & _rises(regions))
    # Off the table there is much wood of skin's colour, so only a plain forearm counts.
    reaches &= over_table | (rod & (thickness > 0.02))
    limb = (
        reaches
        | (floats & (enters | skin & ~regions.upright & ~regions.touch(regions.footed)))
        | leans_in
    )
    return limb & ~regions.blemish


def _person(regions: Regions, box: Array, skin: Array, named: Array) -> Array:
    """The regions in a person's box that are not on the table, in a hand, or far behind."""
    inside = (share_inside(regions.box, box)[:, 0] > 0.6) & ~named
    on_table = (regions.support >= 0) & ~regions.on_floor & (regions.size_m[:, 0] < MAX_OBJECT_M)
    fills = (box_iou(regions.box, box)[:, 0] > 0.5) & (skin | regions.at_edge | ~regions.footed)
    candidates = inside & (~on_table | fills | (regions.airborne > 0.5))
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
    touched = np.zeros(len(body), bool)
    if not body.any():
        return touched
    steps = np.array([1 << 40, 1 << 20, 1])
    voxel = np.floor(cells.level / TOUCH_VOXEL_M).astype(np.int64) @ steps
    around = (np.indices((3, 3, 3)).reshape(3, -1).T - 1) @ steps
    near = np.unique(np.unique(voxel[np.append(body, False)[regions.of_cell]])[:, None] + around)
    close = near[np.searchsorted(near, voxel).clip(max=len(near) - 1)] == voxel
    touched |= np.bincount(regions.of_cell[close] + 1, minlength=len(body) + 1)[1:] >= 3

    # An arm often hides its own fingers.
    touched |= regions.beside(body) | regions.border(body, HIDDEN_HAND_M)
    # What dangles from a hand passes the touch on: it may be a finger, or a tool.
    dangling = touched & ~regions.footed & ~body & ~regions.blemish
    return (touched | regions.touch(dangling)) & ~body
