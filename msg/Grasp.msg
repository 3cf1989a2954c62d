# A grasp in the optical frame, as the grasp stage gives it. GraspRegion describes the fields.

geometry_msgs/Vector3 position
geometry_msgs/Quaternion orientation_xyzw
float64 width_m
float64 score
geometry_msgs/Vector3 semi_axes_m
string rule
bool wall_grasp
float64 opening_m
