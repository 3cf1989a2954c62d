# Joint solutions along straight lines of the hand, at most 2.5 cm apart. Empty without a URDF.

string[] joint_names
Waypoint[] approach  # from the pose before to the goal, which is the last
Waypoint[] retreat   # from the goal, which is the first, to the pose after
