"""Measuring object masks, and whether arms are noticed."""
