# Output of the segment stage. An empty [<=1] field is absent.

std_msgs/Header header
Segment[] segments
Tensor[<=1] labels             # (height, width) uint16: the segment's index plus one, 0 for none
Tensor[<=1] bodies             # (height, width) bool: people, and arms that reach in
geometry_msgs/Vector3[<=1] up  # against gravity
string note                    # why depth gave no objects, if it could not be used
