# A NumPy array in C order.

string dtype    # NumPy's code, byte order included, such as "<f4"
uint32[] shape
uint8[] data
