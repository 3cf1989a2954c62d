"""Geometry shared by the stages: the pinhole model, rigid motions, planes, boxes and voxels."""
