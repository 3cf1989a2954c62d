# What the grasp stage is to plan for.

string hand
string task
geometry_msgs/Vector3[<=1] approach  # in the optical frame; empty for any direction
float64 approach_tolerance_rad
