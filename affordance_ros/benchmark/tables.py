"""Generated tables with any number of objects."""

import math
from dataclasses import replace

from affordance_ros.errors import AffordanceError
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import builtin_scene, empty_table, rest
from affordance_ros.types.frame import Frame

MAX_OBJECTS = 54
SPACING_M = 0.135
VIEWS = 6


def table_frames(count: int, width: int, height: int) -> list[Frame]:
    """Noisy frames from a camera that moves sideways by 15 cm a second."""
    if not 1 <= count <= MAX_OBJECTS:
        raise AffordanceError(f"--objects is {count}; use 1 to {MAX_OBJECTS}")
    scene, (x, z) = builtin_scene(), (0.56, 0.44)
    if count <= len(scene.objects):
        scene = replace(scene, objects=scene.objects[:count])
    else:
        meshes = [scene[name].mesh for name in ("mug", "apple", "bottle")]
        columns = math.ceil(math.sqrt(1.5 * count))
        rows = math.ceil(count / columns)
        places = [
            (
                (i // columns - (rows - 1) / 2) * SPACING_M,
                (i % columns - (columns - 1) / 2) * SPACING_M,
            )
            for i in range(count)
        ]
        scene = empty_table().add(*(rest(str(i), meshes[i % 3], xy) for i, xy in enumerate(places)))
        x, z = 0.4, 0.16 * columns
    cameras = [look_at((x, 0.005 * view, z), width=width, height=height) for view in range(VIEWS)]
    return [render(scene, camera, noise_seed=seed).frame for seed, camera in enumerate(cameras)]
