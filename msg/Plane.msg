# A supporting surface: normal . p + offset_m is the height of p above it.

geometry_msgs/Vector3 normal
float64 offset_m
