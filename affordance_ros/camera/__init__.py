"""From a driver's messages to a `Frame`, without ROS. Sensor quirks end here.

messages (topics or a bag) -> Synchronizer -> Capture -> View -> pipeline -> View.finish

The Synchronizer pairs colour with depth, calibration and TF. A Capture is one such set, still
encoded. Decoding it gives a View, which holds the Frame.
"""
