# A table, a shelf's board or a bin's floor, as far as it has been seen.

uint32 id                      # from 1; surfaces are counted apart from objects
geometry_msgs/Vector3 normal   # unit vector, upwards
geometry_msgs/Point[] outline  # corners of a convex polygon in its plane, anticlockwise from above
