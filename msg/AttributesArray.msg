# Output of the attributes stage.

std_msgs/Header header
Attributes[] items  # one for each encoded object
