# A pair as the interact stage gives it. Interaction describes the fields.

Box person_box
uint32[<=1] object_id  # a segment's index; empty if the object was not detected
float64 gibsonian
float64 telic
Orientation[<=1] relative
