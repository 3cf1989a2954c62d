"""Training the shipped heads. A running pipeline imports none of this."""
