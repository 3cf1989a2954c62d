# The counts last reached by `affordance eval real --split tune`. Raise them when they improve.
# Other processors round the networks differently, so all but those of unsafe frames allow one less.
stills:
  "Background points in no object": 74
  "Background points with no grasp": 84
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
  "Found objects free, with nobody there": 70
  "Frames of nobody with nothing held": 32
  "Frames with no grasp on a body or a held thing, as recorded": 17
  "Frames with no grasp on a body or a held thing, in a 30 cm workspace": 17
  "Frames with no grasp on a body or a held thing, the arms without depth": 17
  "Free things free": 7
  "Hand-sized held things held or in use": 4
  "Objects found apart": 63
  "Objects found apart, with a grasp": 43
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
