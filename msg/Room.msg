# The kind of room that the camera is in.

std_msgs/Header header  # the colour image's
string label            # such as "kitchen"; "unknown" on weak evidence, or with no fresh frame
float64 score           # 0 to 1
Scored[] scores         # every room's probability, best first; empty with no fresh frame
