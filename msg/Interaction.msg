# One scored pair of a person and an object.

Box person_box
uint32[<=1] object_id  # empty if the person handles something that was not detected
float64 gibsonian      # 0 to 1: merely held or moved
float64 telic          # 0 to 1: used for its purpose
