"""Whether an object's pose allows its use."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from affordance_ros.knowledge.uses import shipped_uses
from affordance_ros.knowledge.vocabulary import Habitat
from affordance_ros.types.basic import UNKNOWN, Vector
from affordance_ros.types.pose import Orientation
from affordance_ros.types.semantics import POSSIBLE_TRAIT, Affordance, Identity, Use

POSTURES = ("upright", "fallen", "upside_down")
SURE_POSE = 0.5

Purpose = TypeVar("Purpose", Affordance, Use)


class Habitats:
    def __init__(self, by_affordance: Mapping[str, Habitat]) -> None:
        """These habitats are added to those of the shipped uses."""
        self._habitats = {**shipped_uses().habitats, **by_affordance}

    def __call__(
        self, identity: Identity, orientation: Orientation, up: Vector | None
    ) -> Affordance:
        """The identity's affordance and uses, with `active` set and the reason added."""

        def judged(purpose: Purpose) -> Purpose:
            habitat = self._habitats.get(purpose.label)
            if not habitat or (habitat.trait and identity.trait(habitat.trait) < POSSIBLE_TRAIT):
                return replace(purpose, active=purpose.label != UNKNOWN)
            active, why = _judge(habitat, orientation, up)
            return replace(purpose, active=active, explanation=f"{purpose.explanation}; {why}")

        uses = tuple(judged(use) for use in identity.affordance.uses)
        return replace(judged(identity.affordance), uses=uses)


def tilt_deg(object_up: Vector, up: Vector | None) -> float:
    """Without `up`, the least tilt for a camera that looks between level and straight down."""
    if up is None:
        _, y, z = object_up
        cosine = math.hypot(y, z) if y < 0 and z < 0 else max(-y, -z)
    else:
        cosine = sum(a * b for a, b in zip(object_up, up, strict=True))
    return math.degrees(math.acos(min(max(cosine, -1), 1)))


def posture(tilt: float) -> str:
    return "upright" if tilt <= 45 else "fallen" if tilt <= 135 else "upside_down"


def _judge(habitat: Habitat, orientation: Orientation, up: Vector | None) -> tuple[bool, str]:
    if orientation.up is None or orientation.confidence < SURE_POSE:
        return False, f"not active: {habitat.needs}, and its pose is uncertain"
    tilt = tilt_deg(orientation.up, up)
    proviso = " if the camera is the right way up" if up is None else ""
    if tilt <= habitat.max_tilt_deg:
        return True, f"active: {posture(tilt).replace('_', ' ')}{proviso}"
    found = {"upright": "tilted", "fallen": "on its side", "upside_down": "upside down"}
    return False, f"not active: {habitat.needs}, but it is {found[posture(tilt)]}{proviso}"
