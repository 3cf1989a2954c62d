# A box in space. With a zero size there is none.

string frame_id             # empty for the reply's frame
geometry_msgs/Pose pose     # of its centre
geometry_msgs/Vector3 size  # metres, full extents
