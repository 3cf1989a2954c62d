# Output of the encode stage.

std_msgs/Header header
Tensor objects       # (objects, 768) unit vectors
Tensor object_grids  # (objects, rows, columns, 768) patch tokens
Tensor pairs         # (pair crops, 768) unit vectors
Tensor[<=1] scene    # (768,); empty when the room is not due for another look
