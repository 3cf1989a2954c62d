"""Frames in and results out, without ROS.

messages (topics or a bag) -> Door -> Capture -> View -> pipeline -> View.finish -> files, messages

Recorded input   inputs, source; folder, pictures; bag, bag_reader, salvage, discovery
The door         settings, cameras; door, pairing, transforms, diagnosis
Decoding         capture, headers, images, rvl, depth, lens, exclusion
Results          view, reframe; output, jsonl, messages, bag_writer; overlay, labels
"""
