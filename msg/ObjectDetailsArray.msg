# One entry for each object of the ObjectAffordanceArray that has this header, in the same order.

std_msgs/Header header
ObjectDetails[] objects
