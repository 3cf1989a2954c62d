"""The default hand, by forward kinematics of iCubGazeboV2_5_visuomanip (robotology/icub-models)."""

from functools import reduce

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from affordance_ros.grasp import load_hand

# Origins as (xyz, rpy) in the link r_hand. Every joint turns about its own z.
PALM_FRAME = (-0.05765, -0.00556, 0.01369), (-1.5708, -0.2618, 3.1416)
ROOTS = {
    "thumb": ((-0.03185, -0.00406, 0.0192), (0.0881, -1.324, 2.9758)),
    "index": ((-0.05256, 0.00514, 0.03947), (1.4816, -2.8085, 0.0066)),
    "middle": ((-0.05754, 0.00604, 0.02378), (1.5708, -2.8798, 0)),
}
KNUCKLES = {
    "thumb": ((0.0211, 0.0049, 0), (-1.5708, 0, 0)),
    "index": ((0.0148, 0.00175, 0), (1.5708, 0, 0)),
    "middle": ((0.0153, 0.0022, 0), (1.5708, 0, 0)),
}
PHALANGES_M = {
    "thumb": (0.026, 0.022, 0.0168),
    "index": (0.0259, 0.022, 0.0168),
    "middle": (0.0258, 0.024, 0.0168),
}
TIP_RADIUS_M = 0.0065


def origin(xyz, rpy=(0, 0, 0)):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_euler("xyz", rpy).as_matrix(), xyz
    return pose


def tip_in_grasp_frame(hand, digit, posture):
    bones = [origin((length_m, 0, 0)) for length_m in PHALANGES_M[digit]]
    chain = [hand.grasp_from_link, np.linalg.inv(origin(*PALM_FRAME)), origin(*ROOTS[digit])]
    for joint, bone in enumerate([origin(*KNUCKLES[digit]), *bones]):
        chain += [origin((0, 0, 0), (0, 0, posture.get(f"r_hand_{digit}_{joint}_joint", 0))), bone]
    return reduce(np.matmul, chain)[:3, 3]


@pytest.mark.parametrize("share", [0, 0.25, 0.5, 0.75, 1])
def test_the_pads_close_on_the_origin_along_y(share):
    hand = load_hand("icub")
    opening_m = share * hand.max_opening_m
    thumb, index, middle = (tip_in_grasp_frame(hand, d, hand.posture(opening_m)) for d in ROOTS)
    apart_m = opening_m / 2 + TIP_RADIUS_M
    assert hand.link.name == "r_hand_dh_frame"
    assert thumb == pytest.approx([0, -apart_m, 0], abs=0.003)
    assert (index + middle) / 2 == pytest.approx([0, apart_m, 0], abs=0.003)
    assert index[1:] == pytest.approx(middle[1:], abs=0.002)
    assert abs(index[0] - middle[0]) + 2 * TIP_RADIUS_M < hand.finger.width_m


@pytest.mark.parametrize("opening_m", [0, 1])
def test_the_postures_are_within_the_joints_limits_and_couplings(opening_m):
    posture = load_hand("icub").posture(opening_m)
    assert all(0 <= angle <= np.pi / 2 for angle in posture.values())
    for digit in ROOTS:
        assert posture[f"r_hand_{digit}_2_joint"] == posture[f"r_hand_{digit}_3_joint"]
    assert len({v for joint, v in posture.items() if "ring" in joint or "little" in joint}) == 1
