"""The grasp scorer, from physics trials on generated shapes."""
