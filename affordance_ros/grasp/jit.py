"""How the planner's loops are compiled.

An object has a few thousand points, so a chain of NumPy calls costs more than its arithmetic.
"""

from numba import njit
from numba.extending import register_jitable

kernel = njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
"""Called from Python. Give it the same types every time, or it compiles again in mid-stream."""

_INNER = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
inner = register_jitable(**_INNER, fastmath=False)
"""Called from kernels. It counts no references, and so cannot make or return an array."""
vectorised = register_jitable(**_INNER, fastmath=True)
"""The same, for branchless loops over finite numbers, which then use the vector units."""
