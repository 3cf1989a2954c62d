# Output of the interact stage.

std_msgs/Header header
Interaction[] pairs  # here, object_id is a segment's index
string[] states      # one for each segment, judged from this frame alone
