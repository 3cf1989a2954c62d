# The iCub's right hand in a tripod grip: the thumb against the index and middle fingers.
# The opening and the ellipsoid are those of IIT's own grasp planners.
# Lengths are metres in the grasp frame: origin between the contacts, +z approach, y closing.
version: 1
name: icub
max_opening_m: 0.075
force_n: 10
approach_m: 0.1
semi_axes_m: [0.06, 0.03, 0.03]
finger: {width_m: 0.03, thickness_m: 0.014, length_m: 0.058, tip_m: 0.008}
palm: {size_m: [0.06, 0.11, 0.025]}
# The palm frame has x along the fingers and z out of the palm.
link: {name: r_hand_dh_frame, xyz_m: [0, 0, -0.05], rpy_rad: [0, 0, 1.5707963]}
# The postures and the force are estimates; check them on your robot.
joints:
  r_hand_thumb_0_joint: {open: 1.4, closed: 1.4}
  r_hand_thumb_1_joint: {open: 0.35, closed: 0.7}
  r_hand_thumb_2_joint: {open: 0.35, closed: 0.7}
  r_hand_thumb_3_joint: {open: 0.35, closed: 0.7}
  r_hand_index_1_joint: {open: 0.35, closed: 0.8}
  r_hand_index_2_joint: {open: 0.35, closed: 0.8}
  r_hand_index_3_joint: {open: 0.35, closed: 0.8}
  r_hand_middle_1_joint: {open: 0.35, closed: 0.8}
  r_hand_middle_2_joint: {open: 0.35, closed: 0.8}
  r_hand_middle_3_joint: {open: 0.35, closed: 0.8}
