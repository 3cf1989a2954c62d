"""Which room the camera is in."""

from affordance_ros.room.head import RoomHead, name_room

__all__ = ["RoomHead", "name_room"]
