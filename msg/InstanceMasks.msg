# Objects from a segmenter of your own, with their names. Without names, publish the image alone.

std_msgs/Header header   # the stamp of the colour image that was segmented
sensor_msgs/Image image  # mono8, mono16 or 32SC1: one value for each object, 0 for none
uint32[] values          # the values that have a name
string[] names           # one for each of `values`, such as "mug"
