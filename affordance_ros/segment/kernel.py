"""How this folder's loops are compiled.

Loops over the whole grid use `&` and `|` and index rows from 0, which lets them compile to vector
instructions. There is no fastmath, so sums keep their order. Numba's cache does not notice a
change in another file: delete this folder's __pycache__ after changing a constant or a field.
"""

from numba import njit

kernel = njit(cache=True, nogil=True, error_model="numpy")
