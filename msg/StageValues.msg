# Values that pass to or from a stage in another process. Each stage uses a few of them.

Config config
Tensor[<=1] color
Frame[<=1] frame
Detections[<=1] detections
Detection[] detected
Segmentation[<=1] segmentation
Pairs[<=1] pairs
Box[] object_boxes
Box[] pair_boxes
bool with_scene
Embeddings[<=1] embeddings
string[] labels
float64[] lengths_m
Attributes[] attributes
Tensor[<=1] room
Identity[] identities
Orientation[] orientations
Interactions[<=1] interactions
GraspTarget[] targets
GraspRequest[<=1] request
Grasps[] grasps
