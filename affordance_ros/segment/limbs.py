"""Which regions are arms and hands, by their shape and place alone.

Nothing on a table floats, so whatever comes in from outside with air beneath it is a limb. An arm
lying on the table is told by its length, or by its hand.
"""

from affordance_ros.segment import graph as g
from affordance_ros.segment.cells import FIRM
from affordance_ros.segment.regions import Regions
from affordance_ros.segment.surfaces import MAX_OBJECT_M
from affordance_ros.types.basic import Array

LIMB_WIDTH_M = (0.03, 0.16)
SLEEVE_LENGTH_M = 0.33
"""Nothing round that lies on a table is this long."""
FOREARM_LENGTH_M = 0.2
HAND_LENGTH_M = 0.12
FIST_LENGTH_M = 0.09
HAND_AREA_M2 = 0.002
BY_THE_LENS_M = 0.3


def find_limbs(regions: Regions, has_support: bool) -> Array:
    over_table = (regions.support >= 0) & ~regions.on_floor
    skin = (regions.skin > 0.4) & (regions.area_m2 > HAND_AREA_M2)
    # A sleeve may hide its own cuff, so any border with one counts.
    sleeve = regions.at_edge & ~regions.footed & ~regions.blemish
    entering = regions.at_edge | regions.border(sleeve & (regions.hangs | ~regions.upright))
    limb = over_table & _is_in_the_air(regions, entering, skin)
    limb |= _is_shaped_as_limb(regions, entering, skin, over_table, has_support)
    if has_support:  # Too little shows of an arm that passes the camera to tell its shape.
        near = (regions.depth_m < BY_THE_LENS_M) & (regions.lowest_m > 0.2)
        limb |= regions.at_edge & near & (regions.count > 300)
    return limb & ~regions.blemish


def is_round(regions: Regions) -> Array:
    """As thick as a limb, and with no corners."""
    length, width, thickness = regions.size_m.T
    slim = (LIMB_WIDTH_M[0] < width) & (width < LIMB_WIDTH_M[1])
    bent_arm = (regions.skin > 0.8) & (length > 3.5 * width) & (thickness > 0.02)
    smooth = regions.curved | (length > 5 * width) | bent_arm
    return smooth & slim & (thickness > 0.01) & (regions.graph.share(FIRM) > 0.7)


def could_be_hand(regions: Regions) -> Array:
    """Longer and flatter than fruit, and not standing."""
    length, width, thickness = regions.size_m.T
    slender = (thickness < 0.33 * width) | (length > 1.7 * width)
    return is_round(regions) & ~regions.upright & slender & (length > 0.06)


def arches(regions: Regions) -> Array:
    """Mostly over bare table, though its fingertips may be down. So is an apple, but shorter."""
    return (regions.airborne > 0.5) & ~regions.upright & (regions.size_m[:, 0] > FIST_LENGTH_M)


def _is_in_the_air(regions: Regions, entering: Array, skin: Array) -> Array:
    length, area_m2, footed = regions.size_m[:, 0], regions.area_m2, regions.footed
    bare_m2 = regions.airborne * area_m2
    outside = (regions.support < 0) | (length > MAX_OBJECT_M)
    enters = regions.at_edge | outside | regions.touch(outside & (area_m2 > 0.01))
    floats = ~footed & (regions.airborne > 0.5) & (bare_m2 > HAND_AREA_M2)
    floats &= skin | (area_m2 > 3 * HAND_AREA_M2)  # or a jug's handle would do
    alone = skin & ~regions.upright & (~regions.touch(footed) | (length > SLEEVE_LENGTH_M))
    leans_in = (length > MAX_OBJECT_M) & (bare_m2 > 0.006) & ~regions.hollow
    leans_in &= regions.at_edge | ~footed
    # What a hand holds hangs too, so beyond the border only skin counts.
    hangs = regions.hangs & (regions.count > 40) & (regions.at_edge | skin)
    lands = arches(regions) & (bare_m2 > HAND_AREA_M2) & (skin | (regions.descent_m > 0.025))
    floats |= hangs & (regions.skin > 0.8) & could_be_hand(regions) & (length > HAND_LENGTH_M)
    return (floats & (enters | alone)) | leans_in | (entering & (hangs | lands))


def _is_shaped_as_limb(
    regions: Regions, entering: Array, skin: Array, over_table: Array, has_support: bool
) -> Array:
    length, width, thickness = regions.size_m.T
    aloft, level = ~regions.footed, ~regions.upright
    rounded, handlike = is_round(regions), could_be_hand(regions)
    rod, hand = rounded & (length > 1.7 * width), skin & handlike
    lying = rod & level
    # Seen from above, an arm hides the table under it, but is too thin to reach down to it.
    too_high = over_table & lying & (regions.lowest_m > width) & (length > HAND_LENGTH_M)
    too_high &= ~regions.touch(regions.footed) | (length > 0.22)
    # An object cut by the border goes on down to its foot; an arm comes down from there.
    descends = handlike & over_table & (regions.descent_m > 0.03)
    descends &= aloft | skin | (rod & (regions.descent_m > 0.06) & (regions.area_m2 > 0.004))
    bare_arm = skin & (length > HAND_LENGTH_M) & (lying | rod & aloft & (length > 0.25))
    sleeve = lying & (length > SLEEVE_LENGTH_M) & (over_table | (not has_support))
    cuffed = rounded & level & regions.beside(hand & (length > HAND_LENGTH_M))
    fingers = (regions.skin > 0.8) & (regions.area_m2 > HAND_AREA_M2 / 2) & aloft & over_table
    fingers &= (width < 0.12) & (regions.curved | (level & (regions.descent_m > 0.03)))
    reaches = regions.at_edge & (too_high | bare_arm | sleeve | cuffed | descends | fingers)
    # Its top is too high for it to be lying on the table.
    height_m = regions.graph.extremes[:, g.TOP] + regions.graph.extremes[:, g.BOTTOM]
    forearm = lying & (length > FOREARM_LENGTH_M) & (width < 0.11)
    forearm &= regions.lowest_m + height_m > width + 0.05
    reaches |= entering & over_table & (hand & aloft | forearm)
    # Off the table there is much wood of skin's colour, so only a plain forearm counts.
    return reaches & (over_table | (rod & (thickness > 0.02)))
