"""Making new views from the pictures: other skin, gloves and sleeves, and limbs pasted on scenes.

Photographs show whole people in the middle. A robot sees a hand at the border, over a table.
"""

from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from affordance_ros.simulation.skin import MONK_RGB, recolor
from affordance_ros.training.people.pictures import (
    BACKGROUND,
    CLOTHES,
    ROBOT,
    SKIN,
    THING,
    UNLABELLED,
    Picture,
)
from affordance_ros.types.basic import Array

SCENES = {
    "coco": 46,
    "egohands": 5,
    "grocery": 9,
    "empty": 16,
    "objects": 6,
    "arms": 14,
    "robots": 8,
}
LIMBS = {"coco": 35, "egohands": 10, "grocery": 17, "arms": 8, "robots": 30}
THINGS = {"coco": 35, "empty": 30, "arms": 20, "robots": 15}


class Views:
    def __init__(self, pictures: Sequence[Picture]) -> None:
        self._by_source = defaultdict(list)
        for picture in pictures:
            self._by_source[picture.source].append(picture)

    def draw(self, rng: Generator, size: tuple[int, int]) -> tuple[Array, Array]:
        """Colour and labels of this width and height."""
        scene = self._pick(rng, SCENES)
        color, labels = _scene_view(rng, self._worn(rng, _dressed(rng, scene)), size)
        if rng.random() < (0.25 if scene.source in ("empty", "objects") else 0.04):
            _paste_print(rng, color, labels, self._pick(rng, {"coco": 1}))
        if scene.source in ("empty", "grocery") and rng.random() < 0.2:
            _paste_glove(rng, color, labels, self._pick(rng, {"egohands": 1}))
        if rng.random() < (0.7 if scene.source in ("empty", "objects") else 0.2):
            limb = self._worn(rng, _dressed(rng, self._pick(rng, LIMBS)))
            own = np.isin(limb.labels, (CLOTHES, SKIN, ROBOT))
            at = _point_on(rng, limb.labels == SKIN) or _point_on(rng, own)
            where = rng.uniform(-0.05, 1.05, 2) * size
            # A hand whose arm is not labelled yet would be pasted without it, like a loose glove.
            if at and own.mean() < 0.7 and (limb.labels == UNLABELLED).mean() < 0.5:
                _paste(color, labels, limb, own, _warp(rng, at, where, rng.uniform(0.5, 2), 180))
        for _ in range(rng.choice(4, p=[0.45, 0.3, 0.15, 0.1])):
            self._paste_thing(rng, color, labels)
        return _with_camera_faults(rng, color), labels

    def _pick(self, rng: Generator, shares: dict[str, int]) -> Picture:
        names = [name for name in shares if name in self._by_source]
        weights = np.array([shares[name] for name in names])
        pictures = self._by_source[names[rng.choice(len(names), p=weights / weights.sum())]]
        return pictures[rng.integers(len(pictures))]

    def _worn(self, rng: Generator, picture: Picture) -> Picture:
        """Rendered robots are too clean. Real ones have labels, screws and cables."""
        robot, color = picture.labels == ROBOT, picture.color
        if not robot.any() or rng.random() < 0.2:
            return picture
        if rng.random() < 0.3:
            color = recolor(color, robot, _cloth(rng))
        photo = cv2.resize(self._pick(rng, {"empty": 1}).color, robot.shape[::-1]).astype(
            np.float32
        )
        detail = photo - cv2.blur(photo, (15, 15))
        worn = (color + rng.uniform(0, 0.7) * detail).clip(0, 255).astype(np.uint8)
        for _ in range(rng.integers(0, 7)):
            at, ink = np.array(_point_on(rng, robot) or (0, 0)), _cloth(rng).tolist()
            if rng.random() < 0.5:
                cable = at + rng.normal(0, 4, (12, 2)).cumsum(axis=0).cumsum(axis=0) / 2
                cv2.polylines(worn, [cable.astype(np.int32)], False, ink, int(rng.integers(1, 4)))
            else:
                cv2.rectangle(worn, at.tolist(), (at + rng.integers(2, 18, 2)).tolist(), ink, -1)
        return Picture(picture.source, np.where(robot[..., None], worn, color), picture.labels)

    def _paste_thing(self, rng: Generator, color: Array, labels: Array) -> None:
        """Mostly into a hand. This also stops the network from taking any seam for a limb."""
        source = self._pick(rng, THINGS)
        if (at := _point_on(rng, source.labels == THING)) is None:
            return
        parts = cv2.connectedComponents((source.labels == THING).view(np.uint8))[1]
        own = parts == parts[at[::-1]]
        side_px = np.sqrt(own.sum())
        if side_px < 16:
            return
        where = rng.uniform(0, labels.shape[::-1])
        if rng.random() < 0.65:
            where = _point_on(rng, np.isin(labels, (SKIN, ROBOT))) or where
        scale = min(10 * 10 ** rng.random() / side_px, 2.5)
        if rng.random() < 0.15:  # so that skin's colour is no evidence
            source = Picture("", recolor(source.color, own, _skin_tone(rng)), source.labels)
        _paste(color, labels, source, own, _warp(rng, at, where, scale, 180))


def _point_on(rng: Generator, mask: Array) -> tuple[int, int] | None:
    rows, columns = np.nonzero(mask[::3, ::3])
    if not len(rows):
        return None
    at = rng.integers(len(rows))
    return 3 * int(columns[at]), 3 * int(rows[at])


def _skin_tone(rng: Generator) -> Array:
    return np.multiply(MONK_RGB[rng.integers(10)], rng.uniform(0.94, 1.06, 3))


def _cloth(rng: Generator) -> Array:
    return rng.uniform(0, 255, 3) if rng.random() < 0.6 else np.full(3, rng.choice([15, 40, 235]))


def _dressed(rng: Generator, picture: Picture) -> Picture:
    """With another skin tone or in gloves, and perhaps with a sleeve over some of the skin."""
    skin, color = picture.labels == SKIN, picture.color
    if (at := _point_on(rng, skin)) is None:
        return picture
    if rng.random() < 0.55:
        color = recolor(color, skin, _skin_tone(rng) if rng.random() < 0.7 else _cloth(rng))
    if rng.random() < 0.2:
        (across, down), (rows, columns) = rng.normal(size=2), np.ogrid[: len(skin), : skin.shape[1]]
        color = recolor(
            color, skin & ((columns - at[0]) * across > (rows - at[1]) * down), _cloth(rng)
        )
    return Picture(picture.source, color, picture.labels)


def _warp(rng: Generator, at: Sequence[float], to: Array, scale: float, turn_deg: float) -> Array:
    """2x3: takes the point `at` to `to`, with a random turn, stretch and mirroring."""
    matrix = cv2.getRotationMatrix2D((0, 0), rng.uniform(-turn_deg, turn_deg), scale)
    matrix[:, 0] *= rng.choice([-1, 1]) * rng.uniform(0.88, 1.14)
    matrix[:, 2] = to - matrix[:, :2] @ at
    return matrix


def _scene_view(rng: Generator, picture: Picture, size: tuple[int, int]) -> tuple[Array, Array]:
    shape, zoom = np.array(picture.labels.shape[::-1]), rng.uniform(0.75, 1.3)
    at, to = shape * rng.uniform(0.4, 0.6, 2), np.divide(size, 2)
    if rng.random() < 0.4 and (limb := _point_on(rng, np.isin(picture.labels, (SKIN, ROBOT)))):
        at, to, zoom = limb, rng.uniform(0, size), rng.uniform(1, 2.8)
    turn_deg = 180 if rng.random() < 0.25 else 12
    matrix = _warp(rng, at, to, zoom * np.sqrt(np.prod(size) / shape.prod()), turn_deg)
    border = cv2.BORDER_REFLECT
    color = cv2.warpAffine(picture.color, matrix, size, None, cv2.INTER_LINEAR, border)
    return color, cv2.warpAffine(picture.labels, matrix, size, None, cv2.INTER_NEAREST, border)


def _paste(color: Array, labels: Array, source: Picture, own: Array, matrix: Array) -> None:
    size = labels.shape[::-1]
    weight = cv2.blur(cv2.warpAffine(own.astype(np.float32), matrix, size), (2, 2))
    moved = cv2.warpAffine(source.color, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    color[:] = cv2.blendLinear(moved, color, weight, 1 - weight)
    marks = cv2.warpAffine(np.where(own, source.labels, BACKGROUND), matrix, size, flags=0)
    np.copyto(labels, marks, where=weight > 0.5)
    labels[(weight > 0.5) & (marks == BACKGROUND)] = UNLABELLED


def _paste_glove(rng: Generator, color: Array, labels: Array, hands: Picture) -> None:
    """A glove with no arm in it, well inside the view, is a thing."""
    if (at := _point_on(rng, hands.labels == SKIN)) is None:
        return
    parts = cv2.connectedComponents((hands.labels == SKIN).view(np.uint8))[1]
    own = parts == parts[at[::-1]]
    glove = Picture("", recolor(hands.color, own, _cloth(rng)), np.full_like(hands.labels, THING))
    where = rng.uniform(0.3, 0.7, 2) * labels.shape[::-1]
    scale = min(rng.uniform(30, 75) / np.sqrt(own.sum()), 2.5)
    _paste(
        color,
        labels,
        glove,
        own,
        _warp(rng, np.argwhere(own).mean(axis=0)[::-1], where, scale, 180),
    )


def _paste_print(rng: Generator, color: Array, labels: Array, photo: Picture) -> None:
    """A picture of people, as on a package or a screen, is no person."""
    margins, paper = rng.integers(0, 70, 4).tolist(), _cloth(rng).tolist()
    framed = cv2.copyMakeBorder(photo.color, *margins, cv2.BORDER_CONSTANT, None, paper)
    sheet = Picture("", framed, np.full(framed.shape[:2], THING, np.uint8))
    where, centre = rng.uniform(0.2, 0.8, 2) * labels.shape[::-1], np.divide(framed.shape[1::-1], 2)
    matrix = _warp(rng, centre, where, rng.uniform(0.08, 0.3), rng.choice([15, 180]))
    _paste(color, labels, sheet, sheet.labels > 0, matrix)


def _with_camera_faults(rng: Generator, color: Array) -> Array:
    """Exposure, white balance, blur, motion and noise."""
    if rng.random() < 0.12:
        grey = cv2.cvtColor(cv2.cvtColor(color, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        color = cv2.addWeighted(color, (kept := rng.uniform(0, 0.6)), grey, 1 - kept, 0)
    gains = np.exp(rng.normal(0, rng.choice([0.04, 0.2]), 3) + rng.normal(-0.05, 0.25))
    curve = 255 * gains * np.linspace(0, 1, 256)[:, None, None] ** np.exp(rng.normal(0, 0.25))
    color = cv2.LUT(color, curve.clip(0, 255).astype(np.uint8))
    if rng.random() < 0.2:
        color = cv2.blur(color, rng.permutation([rng.integers(1, 3), rng.integers(2, 8)]).tolist())
    noise = rng.standard_normal(color.shape[:2], np.float32)[..., None] * rng.uniform(0, 6)
    return (color + noise).clip(0, 255).astype(np.uint8)
