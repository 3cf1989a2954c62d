# The iCub's right hand in a tripod grip: the thumb against the index and middle fingers.
# Sizes, link and postures are fitted to iCubGazeboV2_5_visuomanip in robotology/icub-models.
# The ellipsoid is that of IIT's own grasp planners, and the force is an estimate.
# Lengths are metres in the grasp frame: origin between the contacts, +z approach, y closing.
version: 1
name: icub
# About the widest at which the pads still face each other, and the limit of IIT's planners.
max_opening_m: 0.075
force_n: 10
approach_m: 0.1
semi_axes_m: [0.06, 0.03, 0.03]
# The thumb is at -y. A finger's box takes in the index and middle fingers together.
finger: {width_m: 0.036, thickness_m: 0.014, length_m: 0.049, tip_m: 0.009}
# The box takes in the folded ring and little fingers.
palm: {size_m: [0.08, 0.11, 0.075]}
# The palm frame has x along the straight fingers and z out of the palm.
link: {name: r_hand_dh_frame, xyz_m: [-0.0062, 0.0029, -0.0672], rpy_rad: [-0.16, -0.657, 1.726]}
# Joints that share a motor have one value: each digit's last two, and all of ring and little.
joints:
  r_hand_thumb_0_joint: {open: 1.41, closed: 1.11}
  r_hand_thumb_1_joint: {open: 0.13, closed: 0.75}
  r_hand_thumb_2_joint: {open: 0.15, closed: 0}
  r_hand_thumb_3_joint: {open: 0.15, closed: 0}
  r_hand_index_0_joint: {open: 0, closed: 0}
  r_hand_index_1_joint: {open: 0.41, closed: 1.18}
  r_hand_index_2_joint: {open: 0.19, closed: 0}
  r_hand_index_3_joint: {open: 0.19, closed: 0}
  r_hand_middle_1_joint: {open: 0.45, closed: 1.18}
  r_hand_middle_2_joint: {open: 0.17, closed: 0}
  r_hand_middle_3_joint: {open: 0.17, closed: 0}
  r_hand_ring_1_joint: {open: 1.4, closed: 1.4}
  r_hand_ring_2_joint: {open: 1.4, closed: 1.4}
  r_hand_ring_3_joint: {open: 1.4, closed: 1.4}
  r_hand_little_1_joint: {open: 1.4, closed: 1.4}
  r_hand_little_2_joint: {open: 1.4, closed: 1.4}
  r_hand_little_3_joint: {open: 1.4, closed: 1.4}
