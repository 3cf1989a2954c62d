"""Geometry shared by the stages: the pinhole model and planes."""
