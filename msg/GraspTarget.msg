# A segment and what is known of it.

uint32 segment_index
Identity identity
Orientation orientation
string state
