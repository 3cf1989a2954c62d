"""Real hands and scenes, scored by labelled points."""
