"""All state over time: ids, steadied knowledge, and who is using what."""

from affordance_ros.world.boxes import CarriedBoxes
from affordance_ros.world.track import Track
from affordance_ros.world.world import World

__all__ = ["CarriedBoxes", "Track", "World"]
