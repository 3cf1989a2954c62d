# All that is known of one object. Lengths are metres in the frame of the enclosing header.

string STATE_FREE=free
string STATE_HELD=held
string STATE_IN_USE=in_use
string STATE_UNKNOWN=unknown

uint32 id                     # from 1, the same for as long as the object is tracked
string label                  # its name, such as "mug", or "unknown"
float64 label_score           # 0 to 1
Box box
bool has_position             # false without usable depth
geometry_msgs/Point position  # its centre, hidden side allowed for
float64 valid_depth_share     # 0 to 1: how much of it the depth camera sees

# The box round its reconstruction: x along its longer level side, z up. Zero size if it has none.
geometry_msgs/Pose bounds_pose
geometry_msgs/Vector3 bounds_size

Affordance affordance
Scored shape
Scored texture
Scored category
float64 knowledge_age  # seconds since the networks last saw it; -1 if they have not yet

string state            # one of the STATE_ constants. This is not a safety system
float64 seconds_in_use  # accumulated

bool has_up  # false for a ball
geometry_msgs/Vector3 up
bool has_front  # false for a can
geometry_msgs/Vector3 front
bool has_orientation
geometry_msgs/Quaternion orientation  # of the object's frame: x front, z up
float64 orientation_confidence        # 0 to 1

GraspRegion[] grasps    # best first
string no_grasp_reason  # a code such as "too_wide"; empty when there are grasps
FilterCount[] removed   # how many candidates each filter removed
