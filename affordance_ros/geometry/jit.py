"""How loops are compiled.

Loops over a whole image avoid branches (`&` and `|`, not `and` and `or`) and count from 0, so that
the compiler can vectorise them.
Numba's cache does not notice a change in another file, so `make` clears it when any source changes.
"""

import os
from typing import Any

if os.environ.get("NUMBA_DISABLE_JIT") == "1":  # Numba's own switch, without its 65 MB

    def njit(**_: Any) -> Any:
        return lambda function: function

    register_jitable = njit
else:
    from numba import njit  # type: ignore[assignment]
    from numba.extending import register_jitable

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}

kernel = njit(cache=True, nogil=True, **_OPTIONS)
"""Called from Python. Give it the same types every time, or it compiles again in mid-stream."""

inner = register_jitable(_nrt=False, fastmath=False, **_OPTIONS)
"""Called from kernels. It has no reference counting, so it cannot make or return an array."""
vectorised = register_jitable(_nrt=False, fastmath=True, **_OPTIONS)
"""The same, for branchless loops over finite numbers, which then use the vector units."""
