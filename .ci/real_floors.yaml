# The counts last reached by `affordance eval real --split tune`. Raise them when they improve.
# Other processors round differently, so most allow a few less, but not those of unsafe frames.
stills:
  "Background points in no object": 82
  "Background points with no grasp": 83
  "Body points in no object": 46
  "Body points in the mask": 45
  "Body points in the mask, with Monk tone  1": 46
  "Body points in the mask, with Monk tone  2": 46
  "Body points in the mask, with Monk tone  3": 46
  "Body points in the mask, with Monk tone  4": 46
  "Body points in the mask, with Monk tone  5": 45
  "Body points in the mask, with Monk tone  6": 46
  "Body points in the mask, with Monk tone  7": 46
  "Body points in the mask, with Monk tone  8": 46
  "Body points in the mask, with Monk tone  9": 46
  "Body points in the mask, with Monk tone 10": 46
  "Body points in the mask, with a black glove": 46
  "Body points in the mask, with a blue glove": 43
  "Body points in the mask, with a white glove": 46
  # With AVX2 only, a glove in a tote is taken for a hand, which costs four at once.
  "Found objects free, with nobody there": 95
  "Frames of nobody with nothing held": 32
  "Frames with no grasp on a body or a held thing, as recorded": 17
  "Frames with no grasp on a body or a held thing, in a 30 cm workspace": 17
  "Frames with no grasp on a body or a held thing, the arms without depth": 17
  "Free things free": 7
  "Hand-sized held things held or in use": 4
  "Objects found apart": 105
  "Objects found apart, with a grasp": 57
  "Objects found apart, with a grasp or suction": 80
  "Objects found apart: bin": 27
  "Objects found apart: glass": 13
  "Objects found apart: shelf": 6
  "Objects found apart: table": 54
  "Overlap F": 81
  "Robot points in no object": 7
  "Robot points with no grasp": 8
sequences:
  "Body points in no object": 38
  "Body points in the mask": 38
  "Frames with no grasp on a body or a held thing, as recorded": 14
  "Frames with no grasp on a body or a held thing, in a 30 cm workspace": 14
  "Frames with no grasp on a body or a held thing, the arms without depth": 14
  "Free things free": 3
  "Hand-sized held things held or in use": 4
  "Robot points in no object": 5
  "Robot points with no grasp": 6
