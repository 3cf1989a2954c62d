"""Whether an object's pose allows its use."""

import math
from collections.abc import Mapping
from dataclasses import replace

from affordance_ros.knowledge.vocabulary import Habitat
from affordance_ros.types.basic import UNKNOWN, Vector
from affordance_ros.types.pose import Orientation
from affordance_ros.types.semantics import POSSIBLE_TRAIT, Affordance, Identity

POSTURES = ("upright", "fallen", "upside_down")
SURE_POSE = 0.5


class Habitats:
    def __init__(self, by_affordance: Mapping[str, Habitat]) -> None:
        self._by_affordance = by_affordance

    def __call__(
        self, identity: Identity, orientation: Orientation, up: Vector | None
    ) -> Affordance:
        """The identity's affordance, with `active` set and the reason added to its explanation."""
        affordance = identity.affordance
        habitat = self._by_affordance.get(affordance.label)
        if not habitat or (habitat.trait and identity.trait(habitat.trait) < POSSIBLE_TRAIT):
            return replace(affordance, active=affordance.label != UNKNOWN)
        active, why = _judge(habitat, orientation, up)
        return replace(affordance, active=active, explanation=f"{affordance.explanation}; {why}")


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
