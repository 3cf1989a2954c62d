# Person-object pairs worth scoring.

Box[] crop_boxes  # the image regions that are encoded for them
Party[] people
Party[] objects
Pair[] items
