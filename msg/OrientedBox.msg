# The box round an object's reconstruction: x along its longer level side, z up.

geometry_msgs/Vector3 center
geometry_msgs/Quaternion orientation_xyzw
geometry_msgs/Vector3 size_m
