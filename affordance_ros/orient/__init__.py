"""Which way objects point, and whether that allows their use."""

from affordance_ros.orient.fusion import check_against_depth
from affordance_ros.orient.habitats import Habitats
from affordance_ros.orient.orienter import Orienter
from affordance_ros.orient.person_frame import relate_to_people

__all__ = ["Habitats", "Orienter", "check_against_depth", "relate_to_people"]
