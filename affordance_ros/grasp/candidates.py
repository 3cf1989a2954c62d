"""The paper's slices, and the poses that are tried at each grasp point."""

import math
from typing import NamedTuple

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.geometry.vectors import unit
from affordance_ros.grasp.contacts import Contacts
from affordance_ros.grasp.hand import Hand, Suction
from affordance_ros.grasp.poses import ACROSS, APPROACH, CLOSING, ORIGIN
from affordance_ros.grasp.reconstruct import Solid
from affordance_ros.grasp.suction import Sites
from affordance_ros.types.basic import Array

CENTRAL = (1 / 3, 2 / 3)
DENSE_SHARE = 0.3
"""A slice is dense if it has this share of the fullest slice's grasp points."""
LEAN_SHARE = 0.6
"""Of what a cup can tilt. The rest is left for the error in the measured normal."""
HANDLE_ROOM_M = 0.045


class Candidates(NamedTuple):
    """A table of poses to try."""

    poses: Array
    """(n, 4, 3) in the level frame."""
    width_m: Array
    quality: Array
    """Of its contacts."""
    weight: Array
    """Up to 1: how much the task wants this place."""


def _turns(pitches_deg: tuple[int, ...], rolls_deg: tuple[int, ...]) -> Array:
    """Rows of a pitch from straight down, about the closing axis, and a roll that tilts that."""
    pitches, rolls = ({*own, *(-angle for angle in own)} for own in (pitches_deg, rolls_deg))
    return np.radians([(pitch, roll) for pitch in sorted(pitches) for roll in sorted(rolls)])


# Each has the turns that are tried first, and those for an object that they serve badly.
ANY_SIDE = _turns((0, 25, 50, 70, 90), (0,)), _turns((0, 12, 37, 60, 80), (0, 15, 30, 45))
FROM_SIDE = _turns((55, 70, 80, 90), (0,)), _turns((55, 62, 75, 85), (0,))
DOWN_WALL = _turns((0,), (0,)), _turns((0, 15, 30, 45), (0,))


def in_slices(solid: Solid, contacts: Contacts, slices: str) -> Array:
    heights_m = contacts.position[:, 2]
    if slices == "central":
        share = 1 - (solid.top_m - heights_m) / solid.box_size_m[2]
        return (share >= CENTRAL[0]) & (share <= CENTRAL[1])
    if slices == "dense":
        layer = ((heights_m - solid.origin[2]) / solid.cell_m).astype(int)
        density = np.bincount(layer, minlength=1)
        return density[layer] >= DENSE_SHARE * density.max()
    return np.ones(len(heights_m), bool)


def around_contacts(
    contacts: Contacts, weights: Array, turns: Array, most: int, wanted: Array | None
) -> Candidates:
    """An even sample of each contact with each turn, and the pitch nearest a `wanted` approach."""
    total = len(weights) * len(turns)
    step = math.ceil(total / most)
    while math.gcd(step, len(turns)) > 1:  # Or some turns would never come up.
        step += 1
    rows, turn = np.divmod(np.arange(0, total, step), len(turns))
    trig = np.hstack([np.cos(turns), np.sin(turns)])
    if wanted is not None:
        cx, cy, _ = contacts.closing.T
        pitch, allowed = np.arctan2(cy * wanted[0] - cx * wanted[1], -wanted[2]), abs(turns[:, 0])
        pitch = np.copysign(np.abs(pitch).clip(allowed.min(), allowed.max()), pitch)
        own = np.column_stack([np.cos(pitch), 1 + 0 * pitch, np.sin(pitch), 0 * pitch])
        each = np.arange(len(weights))
        rows, turn, trig = np.r_[rows, each], np.r_[turn, len(turns) + each], np.r_[trig, own]
    poses = _posed(contacts, rows, turn, np.ascontiguousarray(trig))
    return Candidates(poses, contacts.width_m[rows], contacts.quality[rows], weights[rows])


@kernel
def _posed(contacts: Contacts, rows: Array, turn: Array, trig: Array) -> Array:
    """A row of `trig` has the cosines of a pitch and a roll, and then their sines."""
    poses = np.empty((len(rows), 4, 3))
    for n in range(len(rows)):
        pose, closing, at = poses[n], contacts.closing[rows[n]], turn[n]
        cos_pitch, cos_roll, sin_pitch, sin_roll = (
            trig[at, 0],
            trig[at, 1],
            trig[at, 2],
            trig[at, 3],
        )
        cx, cy, cz = closing[0], closing[1], closing[2]
        level = math.sqrt(cx * cx + cy * cy)
        down, aside = cos_pitch * cz / level, sin_pitch / level
        approach = cx * down + cy * aside, cy * down - cx * aside, -cos_pitch * level
        for axis in range(3):
            pose[CLOSING, axis] = cos_roll * closing[axis] + sin_roll * approach[axis]
            pose[APPROACH, axis] = cos_roll * approach[axis] - sin_roll * closing[axis]
            pose[ORIGIN, axis] = contacts.position[rows[n], axis]
        for axis in range(3):
            a, b = (axis + 1) % 3, (axis + 2) % 3
            pose[ACROSS, axis] = (
                pose[CLOSING, a] * pose[APPROACH, b] - pose[CLOSING, b] * pose[APPROACH, a]
            )
    return poses


def onto_sites(
    sites: Sites, weights: Array, hand: Suction, camera_height_m: float, wanted: Array | None
) -> tuple[Candidates, Array]:
    """Square to the surface, and leaning as far as the cup allows towards straight down, the
    camera's ray and a `wanted` approach. Also the row of each one's site."""
    inward = -sites.normal[:, None]
    aims = np.repeat(inward, 3 if wanted is None else 4, 1)
    aims[:, 1], aims[:, 2] = (0, 0, -1), unit(sites.position - (0, 0, camera_height_m))
    if wanted is not None:
        aims[:, 3] = wanted
    cosine = (aims * inward).sum(2, keepdims=True)
    lean_rad = np.arccos(cosine.clip(math.cos(LEAN_SHARE * hand.cup.tilt_rad), 1))
    approach = inward * np.cos(lean_rad) + unit(aims - cosine * inward) * np.sin(lean_rad)
    approach[..., 2] = approach[..., 2].clip(max=-1e-6)  # Nothing comes from below.
    approach = unit(approach)
    site, aim = np.nonzero((approach * inward).sum(2) > math.cos(hand.cup.tilt_rad) - 1e-6)
    x, y, z = approach[site, aim].T
    poses = np.empty((len(site), 4, 3))
    poses[:, APPROACH], poses[:, ORIGIN] = approach[site, aim], sites.position[site]
    # The cup is round, so its y is put level, or to the left where it points down.
    poses[:, CLOSING] = unit(np.where(z < -0.7, (0 * z, -z, y), (y, -x, 0 * z)).T)
    poses[:, ACROSS] = np.cross(poses[:, CLOSING], poses[:, APPROACH])
    ones = np.ones(len(site))
    return Candidates(poses, hand.cup.diameter_m * ones, ones, weights[site]), site


def clear_of_handle(found: Candidates, handle_center: Array, hand: Hand) -> Array:
    """Whether the fingers and the palm leave a person's hand room at a side handle."""
    offset = handle_center - found.poses[:, ORIGIN]
    finger = found.poses[:, CLOSING] * found.width_m[:, None] / 2
    palm = -found.poses[:, APPROACH] * hand.reach_m
    gaps_m = [np.linalg.norm(offset - place, axis=1) for place in (finger, -finger, palm)]
    return np.min(gaps_m, axis=0) > HANDLE_ROOM_M


def preference(approach: Array) -> Array:
    """Among grasps that hold equally well, an arm prefers those from above and from its own side,
    which is most likely the camera's."""
    x, _, z = approach.T
    return 0.96 + 0.03 * np.minimum(x, 0) + 0.01 * x - 0.04 * z * (1 - 0.25 * np.abs(x))
