"""Training the networks that say where to look with SAM, and which of its masks are objects."""
