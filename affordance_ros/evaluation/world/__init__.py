"""What lasts between frames: grasps that hold still, ids, shapes and memory."""
