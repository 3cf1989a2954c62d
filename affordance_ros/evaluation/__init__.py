"""Measuring accuracy. A running pipeline imports none of this."""
