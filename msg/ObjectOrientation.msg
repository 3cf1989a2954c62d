# Which way one object points. Lengths are metres in the frame of the enclosing header.

uint32 id                     # from 1, the same for as long as the publishing node tracks it
string label                  # its name, such as "mug", or "unknown"
Box box
bool has_position             # false without usable depth
geometry_msgs/Point position

bool has_up  # false for a ball
geometry_msgs/Vector3 up
bool has_front  # false for a can
geometry_msgs/Vector3 front
bool has_orientation
geometry_msgs/Quaternion orientation  # of the object's frame: x front, z up
float64 orientation_confidence        # 0 to 1
string posture                        # by depth alone: upright, fallen, upside_down or unknown
