"""How a stage describes its network to the runtime."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from affordance_ros.types.basic import Array

if TYPE_CHECKING:
    from torch import nn

HEADS = Path(__file__).parents[1] / "data" / "heads"

Network: TypeAlias = Callable[..., tuple[Array, ...]]
"""Takes NumPy arrays and returns float32 ones."""


@dataclass(frozen=True, eq=False)
class NetworkSpec:
    name: str
    source: str
    """Identifies the weights and the forward code. A new value converts the network again."""
    build: "Callable[[], nn.Module]"
    """Makes the fp32 module, whose forward returns a tuple. Not called on a warm CPU start."""
    example: tuple[Array, ...]
    dynamic_axes: tuple[tuple[int, ...], ...] = ()
    """For each input, the axes whose size may differ from the example's."""
    exact: bool = False
    """Always fp32 and never recorded as a CUDA graph. Suits small heads."""
    int8_ranges: Path | None = None
    """Measured input ranges of the layers that may run in int8 (see int8.py)."""
    fused: bool = True
    """Whether OpenVINO may generate fused kernels. In bf16, those for short attention are wrong."""
