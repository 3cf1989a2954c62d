"""The sizes that the encoder's network, its stage and the heads must agree on."""

from affordance_ros.encode.crops import CROP_PX

CHANNELS = 768
GRID_SIDE = CROP_PX // 16
GRID_DEPTH = 8  # the grid is taken after this block; later ones trade layout for meaning
# How many tokens go on from the middle of these blocks. Merging any sooner costs accuracy.
TOKENS_FROM = {7: 56, 9: 32}
# Pooling attends this much less to what lies outside the mask. The blocks still need to see it.
OUTSIDE_LOGIT = -2.0
