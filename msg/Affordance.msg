# What an object is for.

string label        # eat, contain, hand_over, brush, squeeze, clean, wear, a taught one, or unknown
float64 score       # 0 to 1
bool active         # whether the object's pose allows this use now; a fallen cup's does not
string explanation  # why, in words
Scored[] scores     # every affordance's probability, best first
