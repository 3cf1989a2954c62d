# One thing that an object is good for.

string label        # such as "cut" or "pour"; "contain" is only for what is open
float64 score       # 0 to 1, whatever the object's pose
bool active         # whether its pose allows this use now
string part         # what does the work: body, handle, working_end or opening
string explanation  # why, in words
