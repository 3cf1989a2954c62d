"""From a driver's messages to a `Frame`, without ROS. Sensor quirks end here.

messages (topics or a bag) -> Synchronizer -> Capture -> View -> pipeline -> View.finish
"""
