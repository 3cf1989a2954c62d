# The detector's classes that are not things to pick up. Every other class, bar `person`, is one.
version: 1
ignored: [
  bed, bench, chair, couch, microwave, oven, refrigerator, toilet, tv, dining table, sink,
  airplane, bicycle, boat, bus, car, motorcycle, train, truck,
  fire hydrant, parking meter, stop sign, traffic light,
  skateboard, skis, snowboard, surfboard,
  bear, bird, cat, cow, dog, elephant, giraffe, horse, sheep, zebra,
]
