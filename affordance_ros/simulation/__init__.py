"""Generated scenes of known geometry, for the demo, tests, training and simulators."""
