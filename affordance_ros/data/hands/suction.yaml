# A bellows cup on a straight tube. It is no maker's part: copy this file and give your own sizes.
# Lengths are metres in the grasp frame: origin at the middle of the cup's lip, +z approach.
version: 1
name: suction
# The rated load, straight down. It is taken to be half of what pulls the cup off.
payload_kg: 1.0
approach_m: 0.1
# The lip follows a surface that is flex_m out of flat, and tilts by tilt_rad to meet it.
cup: {diameter_m: 0.02, flex_m: 0.003, tilt_rad: 0.35}
# The tube runs from the lip to the body, which takes in the ejector and the tool's flange.
tube: {diameter_m: 0.02, length_m: 0.15}
body: {size_m: [0.065, 0.065, 0.06]}
link: {name: tool0, xyz_m: [0, 0, -0.21], rpy_rad: [0, 0, 0]}
