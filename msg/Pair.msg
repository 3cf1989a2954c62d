# A person and an object, by their places in Pairs.

uint32 person_index
uint32 object_index
float64[<=1] gap_m  # to the nearest part of the person; empty where depth does not tell
