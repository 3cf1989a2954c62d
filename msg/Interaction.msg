# One scored pair of a person and an object.

Box person_box
uint32 object_id   # 0 if the person handles something that was not detected
float64 gibsonian  # 0 to 1: merely held or moved
float64 telic      # 0 to 1: used for its purpose

# The object's axes in the person's frame (x ahead, y left, z up). Zero where unknown.
geometry_msgs/Vector3 relative_up
geometry_msgs/Vector3 relative_front
float64 relative_confidence  # 0 to 1
