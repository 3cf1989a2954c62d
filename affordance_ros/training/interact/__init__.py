"""Training AffordanceUPT's heads."""
