"""Training the name, attribute and room heads, and the reasoner."""
