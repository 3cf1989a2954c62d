# An object that is hidden or out of view, as it was last seen. It has no state and no grasp.

uint32 id                     # the one that it had in view, and has again when it is next seen
string label                  # its name, such as "mug", or "unknown"
float64 label_score           # 0 to 1
float64 age                   # seconds since it was last seen
geometry_msgs/Point position  # its centre, in metres in the frame of the enclosing header

# The box round it: x along its longer level side, z up.
geometry_msgs/Pose bounds_pose
geometry_msgs/Vector3 bounds_size

Affordance affordance
Use[] uses
