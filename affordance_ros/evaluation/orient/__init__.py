"""Measuring orientation and habitats."""
