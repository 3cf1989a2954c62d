# One box from the detector.

string label   # the detector's class name
float64 score  # 0 to 1
Box box
