# A person or an object that takes part in pairs. An index is empty where there is none.

Box box
uint32[<=1] detection_index
uint32[<=1] segment_index
uint32[<=1] crop_index
