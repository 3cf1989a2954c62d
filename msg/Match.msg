# An object that fits a request in words.

uint32 object_id
string label        # its name, such as "mug", or "unknown"
float64 score       # 0 to 1
bool in_view        # false if it is only remembered
string explanation  # why it fits, in words
