"""All that lasts between frames: objects, their shapes and grasps, surfaces and free space."""

from affordance_ros.world.track import Track
from affordance_ros.world.world import World

__all__ = ["Track", "World"]
