# One way to put an object down, as poses of the hand's link. Go to pre_place, straight to above and
# pose, open, and straight to retreat.

geometry_msgs/Pose pre_place
geometry_msgs/Pose above     # the same as pre_place, unless something is overhead
geometry_msgs/Pose pose
geometry_msgs/Pose retreat
Motion motion
geometry_msgs/Pose box_pose  # of the load's box, once it is put down
float64 score                # 0 to 1; it ranks placements and is not a probability
