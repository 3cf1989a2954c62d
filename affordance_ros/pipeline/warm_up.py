"""A made-up frame that makes the stages compile and allocate before the first real one."""

import numpy as np

from affordance_ros.types.frame import Frame, Intrinsics

CAMERA = Intrinsics(640, 480, 525.0, 525.0, 319.5, 239.5)


def warm_up_frame() -> Frame:
    """A red block on a grey table, seen from above at a slant."""
    rows = np.arange(CAMERA.height, dtype=np.float32)[:, None].repeat(CAMERA.width, 1)
    depth_m = 0.7 / (1 + 0.6 * (rows - CAMERA.cy) / CAMERA.fy)
    color = np.full((CAMERA.height, CAMERA.width, 3), 160, np.uint8)
    block = np.s_[200:280, 300:340]
    depth_m[block] *= 0.95
    color[block] = (200, 40, 40)
    return Frame(color, depth_m, CAMERA)
