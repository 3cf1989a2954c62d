# Output of the detect stage.

std_msgs/Header header
Detection[] items     # best first
Tensor tokens         # (items, 256) decoder outputs
Tensor scene_feature  # (2048,) mean of the backbone's last map
