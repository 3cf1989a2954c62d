"""Frozen values that pass between stages.

Lengths are metres in the camera's optical frame (x right, y down, z forward) and boxes are pixels
of the input image, unless a name says otherwise.
"""
