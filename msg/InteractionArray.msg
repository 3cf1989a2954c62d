# The people in one camera frame, and what each of them handles.

std_msgs/Header header      # the colour image's stamp and the optical frame
bool valid                  # false with no fresh frame: the empty lists then do not mean "nobody"
string note                 # why it is not valid, or why depth could not be used
Box[] people
Interaction[] interactions  # every scored pair; object_id is one of `objects`
ObjectState[] objects
