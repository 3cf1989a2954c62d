# Output of the reason stage.

std_msgs/Header header
Identity[] items  # one for each encoded object
