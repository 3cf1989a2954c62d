# How many grasp candidates one filter removed.

string name
uint32 count
