"""The ROS 2 nodes. `layout`, `settings` and `transport` can be imported without ROS."""
