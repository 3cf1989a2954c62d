"""Training the orientation heads."""
