# The joined result for one camera frame. It is published even when nothing is in view.

std_msgs/Header header  # the colour image's stamp; the target frame, or else the optical frame
ObjectAffordance[] objects
Interaction[] interactions
Scored room
float64 processing_ms  # from decoded images to this result
float64 age_ms         # from the image to this message; 0 in an offline run
string note            # why depth could not be used, if so
