# What an object's pose must be for an affordance to be active. One with no habitat always is.
version: 1
habitats:
  - affordances: [contain, eat]
    trait: open          # applies to objects that probably have this trait of objects.yaml
    max_tilt_deg: 45     # between the object's up and straight up
    needs: its opening must face up
