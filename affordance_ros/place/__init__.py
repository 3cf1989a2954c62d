"""Where a thing can be put."""

from affordance_ros.place.placer import check_place, find_placements

__all__ = ["check_place", "find_placements"]
