# An object's own axes in the optical frame. One that it lacks is empty.

geometry_msgs/Vector3[<=1] up
geometry_msgs/Vector3[<=1] front
geometry_msgs/Quaternion[<=1] orientation_xyzw  # x front, z up
float64 confidence                              # 0 to 1
string depth_posture                            # upright, fallen, upside_down or unknown
