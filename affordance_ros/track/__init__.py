"""All state over time: ids, steadied knowledge, and who is using what."""

from affordance_ros.track.boxes import CarriedBoxes
from affordance_ros.track.store import TrackStore
from affordance_ros.track.track import Track

__all__ = ["CarriedBoxes", "Track", "TrackStore"]
