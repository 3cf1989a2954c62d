# What lasts from earlier frames. The objects in view are in the ObjectAffordanceArray that has
# this header, and not here.

std_msgs/Header header  # the colour image's stamp; the target frame, or else the optical frame
bool valid              # false with no fresh frame: the empty lists then do not mean "nothing"
RememberedObject[] remembered
Surface[] surfaces

bool has_fixed_pose            # false without TF or poses.json
geometry_msgs/Pose fixed_pose  # of the header's frame, in the frame that stays still
