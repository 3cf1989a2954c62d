# The detector's classes that are not things to pick up. Every other class, bar `person`, is one.
version: 1
not_objects: [
  bed, bench, chair, couch, dining table, microwave, oven, refrigerator, sink, toilet, tv,
  airplane, bicycle, boat, bus, car, motorcycle, train, truck,
  fire hydrant, parking meter, stop sign, traffic light,
  bear, bird, cat, cow, dog, elephant, giraffe, horse, sheep, zebra,
]
