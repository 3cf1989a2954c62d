# Output of the grasp stage.

std_msgs/Header header
Grasps[] items  # one for each target
