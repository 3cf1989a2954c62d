# A label and how likely it is.

string label   # "unknown" when the evidence is too weak
float64 score  # 0 to 1
