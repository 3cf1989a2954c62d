# Robotiq 2F-85. Sizes and names are from ros2_robotiq_gripper.
# Lengths are metres in the grasp frame: origin between the contacts, +z approach, y closing.
version: 1
name: robotiq_2f85
max_opening_m: 0.085
force_n: 100
approach_m: 0.1
semi_axes_m: [0.0425, 0.0425, 0.03]
# The fingertips are 149 mm from the base when open and swing out to 162 mm as they close.
# The origin, at 145 mm, is on the pads throughout, and tip_m allows for the swing.
finger: {width_m: 0.027, thickness_m: 0.02, length_m: 0.069, tip_m: 0.017}
# Along y the box takes in the open knuckles, which are wider than the 85 mm body.
palm: {size_m: [0.075, 0.127, 0.093]}
# The base link closes along its own x.
link: {name: robotiq_85_base_link, xyz_m: [0, 0, -0.145], rpy_rad: [0, 0, 1.5707963]}
joints:
  robotiq_85_left_knuckle_joint: {open: 0, closed: 0.7929}
