# An object in the robot's own hand. Take it from the PickOption that was carried out.

uint32 object_id             # 0 for an empty hand
geometry_msgs/Pose box_pose  # in the grasp frame; its z was up when the object was taken
geometry_msgs/Vector3 box_size
float64 opening              # metres that the hand opens to let go
bool spills                  # it may be an open container: keep the box's z up while carrying it
