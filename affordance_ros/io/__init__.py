"""Frames in and results out, without ROS.

messages (topics or a bag) -> Door -> Capture -> View -> pipeline -> View.finish -> files, messages
"""
