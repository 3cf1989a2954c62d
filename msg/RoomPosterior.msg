# Output of the room stage.

std_msgs/Header header
Tensor items  # probabilities, in the order of the knowledge base's rooms
