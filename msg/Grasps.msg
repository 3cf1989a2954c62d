# One object's grasps, or why it has none.

Grasp[] items       # best first
string[<=1] reason  # a code such as "too_wide"; empty when there are grasps
FilterCount[] removed
OrientedBox[<=1] bounds
