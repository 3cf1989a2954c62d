"""The paper's slices, and the poses at each grasp point with their scores."""

from dataclasses import dataclass

import numpy as np

from affordance_ros.grasp.contacts import Contacts
from affordance_ros.grasp.hand import Hand
from affordance_ros.grasp.reconstruct import Solid
from affordance_ros.types.basic import Array

CENTRAL = (1 / 3, 2 / 3)
DENSE_SHARE = 0.3
"""A slice is dense if it has this share of the fullest slice's grasp points."""
PITCHES_RAD = np.radians([0, 25, -25, 50, -50, 70, -70, 90, -90])
"""From straight down, about the closing axis."""
SIDE_PITCHES_RAD = np.radians([90, -90, 80, -80, 70, -70, 55, -55])
TOP_GRIP_M = 0.026
MAX_CONTACTS = 350
TALL_M = 0.12


@dataclass(frozen=True, eq=False)
class Candidates:
    """Poses, best first, in the level frame."""

    contacts: Contacts
    contact: Array
    """(n,) rows of `contacts`."""
    approach: Array
    score: Array

    def __getitem__(self, rows: Array) -> "Candidates":
        return Candidates(self.contacts, self.contact[rows], self.approach[rows], self.score[rows])


def _best_first(scores: Array) -> Array:
    """Rounded, so that ties do not hang on the last bit, and NumPy can sort by radix."""
    return np.argsort((scores * -10_000).astype(np.int16), kind="stable")


def _layers(solid: Solid, contacts: Contacts) -> Array:
    return ((contacts.position[:, 2] - solid.origin[2]) / solid.cell_m).astype(int)


def in_slices(solid: Solid, contacts: Contacts, slices: str) -> Array:
    if slices == "central":
        share = 1 - (solid.top_m - contacts.position[:, 2]) / solid.box_size_m[2]
        return (share >= CENTRAL[0]) & (share <= CENTRAL[1])
    if slices == "dense":
        layer = _layers(solid, contacts)
        density = np.bincount(layer, minlength=1)
        return density[layer] >= DENSE_SHARE * density.max()
    return np.ones(len(contacts), bool)


def around_contacts(
    solid: Solid, contacts: Contacts, hand: Hand, from_side: bool, wanted: Array | None
) -> Candidates:
    """Approaches from above and from both sides, and the one nearest to a `wanted` direction."""
    lever = solid.centroid - contacts.position
    cx, cy = contacts.closing[:, 0], contacts.closing[:, 1]
    # Weight beside the closing axis twists the object between the pads; weight along it pries.
    twist_m, pry_m = lever[:, 1] * cx - lever[:, 0] * cy, lever[:, 0] * cx + lever[:, 1] * cy
    balance = 1 / (1 + np.abs(twist_m) / 0.04 + np.abs(pry_m) / 0.12)
    # Across the view both sides of the object were seen; along it, the far one is a guess.
    room = np.clip(0.55 + (hand.max_opening_m - contacts.width_m) / 0.04, 0.4, 1)
    room *= 1 - 0.3 * cx**2 * np.clip(contacts.width_m / hand.max_opening_m - 0.4, 0, 0.5) / 0.5
    steady = contacts.quality * balance * room
    if solid.box_size_m[2] > TALL_M:  # A heavy bottle slips from a grip on its neck.
        area = solid.occupied.sum(0, dtype=np.uint16).sum(0)
        steady = steady * np.clip(2 * area[_layers(solid, contacts)] / area.max(), 0.5, 1)
    best = _best_first(steady)[:MAX_CONTACTS]
    contacts, steady, cx, cy = contacts[best], steady[best], cx[best, None], cy[best, None]

    pitch = np.tile(SIDE_PITCHES_RAD if from_side else PITCHES_RAD, (len(contacts), 1))
    if wanted is not None:
        nearest = np.arctan2(cy * wanted[0] - cx * wanted[1], -wanted[2])
        least = np.abs(pitch).min(1, keepdims=True)
        pitch = np.hstack([pitch, np.copysign(np.clip(np.abs(nearest), least, np.pi / 2), nearest)])
    level, down = np.sin(pitch), np.cos(pitch)
    approach = np.stack([cy * level, -cx * level, -down], 2)

    if from_side:
        ideal_m = solid.top_m - solid.box_size_m[2] / 2
        ease = 1 - 0.2 * down
    else:
        from_above_m = max(solid.centroid[2], solid.top_m - TOP_GRIP_M)
        ideal_m = solid.centroid[2] + (from_above_m - solid.centroid[2]) * down
        ease = 0.65 + 0.35 * down**2
    # The robot is most likely on the camera's side.
    ease = ease * (1 + 0.15 * (approach[..., 0] - np.abs(level)))
    height = 1 / (1 + ((contacts.position[:, 2:] - ideal_m) / 0.035) ** 2)
    score = (steady[:, None] * ease * height).ravel()
    order = _best_first(score)
    approach = approach.reshape(-1, 3).take(order, 0)
    return Candidates(contacts, order // pitch.shape[1], approach, score[order])


def along_wall(solid: Solid, contacts: Contacts, hand: Hand) -> Candidates:
    """Down the wall, as near to the central slices as the fingers reach."""
    cx, cy, cz = contacts.closing.T
    level = np.hypot(cx, cy)
    approach = np.stack([cx * cz / level, cy * cz / level, -level], 1)
    ideal_m = solid.top_m - min(solid.box_size_m[2] / 2, hand.reach_m - 0.005)
    height = 1 / (1 + ((contacts.position[:, 2] - ideal_m) / 0.03) ** 2)
    # At the left and right, neither finger is hidden behind the wall.
    in_sight = 1 - 0.1 * np.abs(cx)
    score = 0.8 * contacts.quality * height * in_sight
    order = _best_first(score)
    return Candidates(contacts, order, approach[order], score[order])


def clear_of_handle(candidates: Candidates, handle_center: Array, hand: Hand) -> Array:
    """Whether the fingers and the palm leave a person's hand room at a side handle."""
    contacts = candidates.contacts[candidates.contact]
    offset = handle_center - contacts.position
    finger = contacts.closing * contacts.width_m[:, None] / 2
    palm = -candidates.approach * hand.reach_m
    gaps_m = [np.linalg.norm(offset - place, axis=1) for place in (finger, -finger, palm)]
    return np.min(gaps_m, axis=0) > 0.045
