"""Object masks from colour, where depth cannot tell."""

from affordance_ros.outline.outliner import Outliner

__all__ = ["Outliner"]
