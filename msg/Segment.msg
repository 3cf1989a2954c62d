# One object in one frame, in the optical frame. An empty [<=1] field is absent.

Box box
Tensor points                        # (n, 3) float32 samples of the visible surface
geometry_msgs/Vector3[<=1] position  # its centre, hidden side allowed for
Plane[<=1] support
float64 valid_depth_share            # 0 to 1
Detection[<=1] detection
uint32[] touching                    # indices of the segments that it is in contact with
bool touched_by_body                 # in contact with a person or an arm
