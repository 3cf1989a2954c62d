# Which way each object in one camera frame points.

std_msgs/Header header  # the colour image's stamp; the target frame, or else the optical frame
bool valid              # false with no fresh frame
string note             # why it is not valid, or why depth could not be used
ObjectOrientation[] objects
