"""Training the body mask."""
