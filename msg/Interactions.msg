# Output of the interact stage.

std_msgs/Header header
PairScore[] pairs
string[] states  # one for each segment, judged from this frame alone
