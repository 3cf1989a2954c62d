# Whether somebody has one object.

uint32 id     # from 1, the same for as long as the publishing node tracks it
string label  # its name, such as "mug", or "unknown"
Box box
string state  # free, held, in_use or unknown. This is not a safety system
