"""Training the network that finds handles, working ends and openings."""
