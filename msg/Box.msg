# A rectangle in pixels of the camera's colour image.

float64 x1  # left
float64 y1  # top
float64 x2  # right
float64 y2  # bottom
