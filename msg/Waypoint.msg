# The arm's joints at one point of a Motion.

float64[] positions  # radians or metres, in the order of joint_names
