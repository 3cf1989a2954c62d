# Franka Hand. Sizes are from franka_description, and names those of an FR3 in franka_ros2.
# Lengths are metres in the grasp frame: origin between the contacts, +z approach, y closing.
version: 1
name: franka
max_opening_m: 0.08
force_n: 70
approach_m: 0.1
semi_axes_m: [0.04, 0.04, 0.023]
finger: {width_m: 0.02, thickness_m: 0.014, length_m: 0.046, tip_m: 0.009}
palm: {size_m: [0.063, 0.204, 0.092]}
link: {name: fr3_hand, xyz_m: [0, 0, -0.1034], rpy_rad: [0, 0, 0]}
joints:
  fr3_finger_joint1: {open: 0.04, closed: 0}
  fr3_finger_joint2: {open: 0.04, closed: 0}
