"""The paper's slices, and the poses at each grasp point with their scores."""

from dataclasses import dataclass

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.geometry.vectors import unit
from affordance_ros.grasp import suction
from affordance_ros.grasp.contacts import CLOSING, HEIGHT, POSITION, QUALITY, WIDTH
from affordance_ros.grasp.hand import Gripper, Hand, Suction
from affordance_ros.grasp.reconstruct import Solid
from affordance_ros.grasp.view import View
from affordance_ros.types.basic import Array, Vector

CENTRAL = (1 / 3, 2 / 3)
DENSE_SHARE = 0.3
"""A slice is dense if it has this share of the fullest slice's grasp points."""
PITCHES_RAD = np.radians([0, 25, -25, 50, -50, 70, -70, 90, -90])
"""From straight down, about the closing axis."""
SIDE_PITCHES_RAD = np.radians([90, -90, 80, -80, 70, -70, 55, -55])
TOP_GRIP_M = 0.026
MAX_CONTACTS = 350
TALL_M = 0.12
LEAN_SHARE = 0.6
"""Of what a cup can tilt. The rest is left for the error in the measured normal."""


@dataclass(frozen=True, eq=False)
class Candidates:
    """Poses in the level frame."""

    contacts: Array
    contact: Array
    """(n,) rows of `contacts`."""
    approach: Array
    score: Array

    def __getitem__(self, rows: Array) -> "Candidates":
        return Candidates(self.contacts, self.contact[rows], self.approach[rows], self.score[rows])


def best_first(scores: Array) -> Array:
    """Rounded, so that ties do not hang on the last bit, and NumPy can sort by radix."""
    return np.argsort((scores * -10_000).astype(np.int16), kind="stable")


def _layers(solid: Solid, contacts: Array) -> Array:
    return ((contacts[:, HEIGHT] - solid.origin[2]) / solid.cell_m).astype(int)


def in_slices(solid: Solid, contacts: Array, slices: str) -> Array:
    if slices == "central":
        share = 1 - (solid.top_m - contacts[:, HEIGHT]) / solid.box_size_m[2]
        return (share >= CENTRAL[0]) & (share <= CENTRAL[1])
    if slices == "dense":
        layer = _layers(solid, contacts)
        density = np.bincount(layer, minlength=1)
        return density[layer] >= DENSE_SHARE * density.max()
    return np.ones(len(contacts), bool)


def around_contacts(
    solid: Solid, contacts: Array, hand: Gripper, from_side: bool, wanted: Array | None
) -> Candidates:
    """Approaches from above and from both sides, and the one nearest to a `wanted` direction."""
    steady = _steadiness(contacts, solid.centroid, hand.max_opening_m)
    if solid.box_size_m[2] > TALL_M:  # A heavy bottle slips from a grip on its neck.
        area = solid.occupied.sum(0, dtype=np.uint16).sum(0)
        steady *= (2 * area / area.max()).clip(0.5, 1)[_layers(solid, contacts)]
    best = best_first(steady)[:MAX_CONTACTS]
    contacts = contacts.take(best, 0)
    pitch = (SIDE_PITCHES_RAD if from_side else PITCHES_RAD)[None]
    if wanted is not None:
        cx, cy, _ = contacts[:, CLOSING].T
        nearest = np.arctan2(cy * wanted[0] - cx * wanted[1], -wanted[2])
        nearest = np.copysign(np.abs(nearest).clip(np.abs(pitch).min(), np.pi / 2), nearest)
        pitch = np.column_stack([pitch.repeat(len(contacts), 0), nearest])
    level, down = np.sin(pitch), np.cos(pitch)
    if from_side:
        ideal_m = np.full(pitch.shape, solid.top_m - solid.box_size_m[2] / 2)
        ease = 1 - 0.2 * down
    else:
        ideal_m = solid.centroid[2] + max(solid.top_m - TOP_GRIP_M - solid.centroid[2], 0) * down
        ease = 0.65 + 0.35 * down**2
    return Candidates(contacts, *_poses(contacts, steady[best], level, down, ideal_m, ease))


@kernel
def _steadiness(contacts: Array, centroid: Vector, max_opening_m: float) -> Array:
    steady = np.empty(len(contacts))
    for n in range(len(contacts)):
        x, y = centroid[0] - contacts[n, 0], centroid[1] - contacts[n, 1]
        cx, cy, width_m = contacts[n, 3], contacts[n, 4], contacts[n, WIDTH]
        # Weight beside the closing axis twists the object between the pads; weight along it pries.
        balance = 1 / (1 + abs(y * cx - x * cy) / 0.04 + abs(x * cx + y * cy) / 0.12)
        room = min(max(0.55 + (max_opening_m - width_m) / 0.04, 0.4), 1.0)
        # Across the view both sides of the object were seen; along it, the far one is a guess.
        room *= 1 - 0.6 * cx * cx * min(max(width_m / max_opening_m - 0.4, 0.0), 0.5)
        steady[n] = contacts[n, QUALITY] * balance * room
    return steady


@kernel
def _poses(
    contacts: Array, steady: Array, level: Array, down: Array, ideal_m: Array, ease: Array
) -> tuple[Array, Array, Array]:
    """The last four have a column for each pitch, and a row for each contact or one for all."""
    rows, pitches = level.shape
    size = len(contacts) * pitches
    contact, approach, score = np.empty(size, np.int64), np.empty((size, 3)), np.empty(size)
    for n in range(len(contacts)):
        for pitch in range(pitches):
            at, pose = (min(n, rows - 1), pitch), n * pitches + pitch
            x, y = contacts[n, 4] * level[at], -contacts[n, 3] * level[at]
            contact[pose] = n
            approach[pose, 0], approach[pose, 1], approach[pose, 2] = x, y, -down[at]
            miss = (contacts[n, HEIGHT] - ideal_m[at]) / 0.035
            # The robot is most likely on the camera's side.
            reach = 1 + 0.15 * (x - abs(level[at]))
            score[pose] = steady[n] * ease[at] * reach / (1 + miss * miss)
    return contact, approach, score


def along_wall(solid: Solid, contacts: Array, hand: Gripper) -> Candidates:
    """Down the wall, as near to the central slices as the fingers reach."""
    cx, cy, cz = contacts[:, CLOSING].T
    level = np.hypot(cx, cy)
    approach = np.stack([cx * cz / level, cy * cz / level, -level], 1)
    ideal_m = solid.top_m - min(solid.box_size_m[2] / 2, hand.reach_m - 0.005)
    height = 1 / (1 + ((contacts[:, HEIGHT] - ideal_m) / 0.03) ** 2)
    # At the left and right, neither finger is hidden behind the wall.
    in_sight = 1 - 0.1 * np.abs(cx)
    score = 0.8 * contacts[:, QUALITY] * height * in_sight
    return Candidates(contacts, np.arange(len(contacts)), approach, score)


def clear_of_handle(candidates: Candidates, handle_center: Array, hand: Hand) -> Array:
    """Whether the fingers and the palm leave a person's hand room at a side handle."""
    contacts = candidates.contacts[candidates.contact]
    offset = handle_center - contacts[:, POSITION]
    finger = contacts[:, CLOSING] * contacts[:, WIDTH, None] / 2
    palm = -candidates.approach * hand.reach_m
    gaps_m = [np.linalg.norm(offset - place, axis=1) for place in (finger, -finger, palm)]
    return np.min(gaps_m, axis=0) > 0.045


def onto_sites(
    view: View, solid: Solid, sites: Array, hand: Suction, wanted: Array | None
) -> Candidates:
    """Square to the surface, and leaning towards straight down, the camera's ray and a `wanted`
    direction, as far as the cup allows."""
    inward = -sites[:, suction.NORMAL]
    ray = unit(sites[:, POSITION] - (0, 0, view.camera_height_m))
    aims = [inward, (0, 0, -1), ray] + ([] if wanted is None else [wanted])
    aim = np.stack([np.broadcast_to(own, inward.shape) for own in aims], 1)
    aside = aim - (aim * inward[:, None]).sum(2, keepdims=True) * inward[:, None]
    sine = np.linalg.norm(aside, axis=2, keepdims=True) + 1e-9
    approach = inward[:, None] + aside / sine * np.tan(
        np.arcsin(sine.clip(0, 1)).clip(0, LEAN_SHARE * hand.cup.tilt_rad)
    )
    approach = approach.reshape(-1, 3)
    approach[:, 2] = approach[:, 2].clip(max=-1e-6)  # Nothing comes from below.
    approach, sites = unit(approach), sites.repeat(len(aims), 0)
    tilt_rad = np.arccos((-approach * sites[:, suction.NORMAL]).sum(1).clip(-1, 1))
    arm_m = np.hypot(*(sites[:, :2] - solid.centroid[:2]).T)
    score = (0.5 + 0.5 * sites[:, suction.SURROUND]) / (1 + (arm_m / 0.04) ** 2)
    score *= (1 - 0.3 * tilt_rad) / (1 + (sites[:, suction.UNEVEN] / (2 * hand.cup.flex_m)) ** 2)
    score *= 0.7 - 0.3 * approach[:, 2]
    across = unit(np.cross(approach, np.where(approach[:, 2:] < -0.7, (1, 0, 0), (0, 0, 1))))
    contacts = np.column_stack(
        [sites[:, POSITION], across, np.full(len(sites), hand.cup.diameter_m), score]
    )
    return Candidates(contacts, np.arange(len(sites)), approach, score)[
        np.flatnonzero(tilt_rad <= hand.cup.tilt_rad + 1e-3)
    ]
