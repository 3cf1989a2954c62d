# Object `first` must be moved before `second` can be taken.

uint32 first
string kind  # rests_on, lies_in or blocks
uint32 second
