"""Training the networks that merge patches into objects."""
