"""Measuring AffordanceUPT."""
