# One way to take an object, as poses of the hand's link. Go to pre_grasp, straight to pose, close,
# and then straight to lift and retreat.

geometry_msgs/Pose pre_grasp
geometry_msgs/Pose pose
geometry_msgs/Pose lift
geometry_msgs/Pose retreat  # the same as lift, unless something is overhead
Motion motion
Load load                   # what the hand holds once it has closed
