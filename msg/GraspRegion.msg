# Where a hand should go.

geometry_msgs/Pose pose          # origin midway between the contacts; approach +z, closing along y
float64 width                    # metres between the contacts
float64 opening                  # metres to open the hand on the way in; clearance holds for this
float64 score                    # 0 to 1; it ranks grasps and is not a probability
geometry_msgs/Vector3 semi_axes  # metres: the region's ellipsoid, in the frame of `pose`
string rule                      # the knowledge base's rule that chose it
bool wall_grasp                  # one finger goes inside a container that is too wide to span
