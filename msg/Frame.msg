# A decoded, rectified and registered camera frame. An empty [<=1] field is absent.

Tensor color                   # (height, width, 3) uint8, RGB
Tensor[<=1] depth_m            # (height, width) float32, NaN where missing
Intrinsics[<=1] intrinsics
int64 stamp_ns
geometry_msgs/Vector3[<=1] up  # against gravity, in the optical frame
Tensor[<=1] fixed_from_camera  # 4x4 pose of the camera in a frame that does not move
Tensor[<=1] excluded           # (height, width) bool: the robot, and all outside the workspace
