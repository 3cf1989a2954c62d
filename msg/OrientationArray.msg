# Output of the orient stage.

std_msgs/Header header
Orientation[] items  # one for each segment
