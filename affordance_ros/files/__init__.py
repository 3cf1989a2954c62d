"""Folders, bags, results and overlays, without ROS."""
