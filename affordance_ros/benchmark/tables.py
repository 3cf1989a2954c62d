"""Generated tables with any number of objects and reaching arms, and films of them."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.simulation import shapes
from affordance_ros.simulation.render import Rendering, look_at, render
from affordance_ros.simulation.scene import Body, Scene, builtin_scene, empty_table, pose, rest

MAX_OBJECTS = 54
SPACING_M = 0.135
VIEWS, FILM_FRAMES = 6, 20
STEP_M = 0.005
TRUE_AFFORDANCES = {
    "mug": "contain",
    "bowl": "contain",
    "bottle": "contain",
    "box": "contain",
    "knife": "hand_over",
    "apple": "eat",
}


def table_scene(count: int, arms: int = 0) -> Scene:
    """Objects are named KIND or KIND-NUMBER. Arms reach for the first of them."""
    if not 1 <= count <= MAX_OBJECTS:
        raise AffordanceError(f"--objects is {count}; use 1 to {MAX_OBJECTS}")
    if not 0 <= arms <= count:
        raise AffordanceError(f"--arms is {arms}; use 0 to {count}, one for each object")
    scene = builtin_scene()
    if count <= len(scene.objects):
        scene = replace(scene, objects=scene.objects[:count])
    else:
        kinds = np.resize(["mug", "apple", "bottle"], count)
        places = np.column_stack(np.divmod(np.arange(count), _columns(count)))
        places_m = (places - places.max(0) / 2) * SPACING_M
        scene = empty_table().add(
            *(rest(f"{kind}-{i}", scene[kind].mesh, places_m[i]) for i, kind in enumerate(kinds))
        )
    return replace(scene, furniture=(*scene.furniture, *map(_arm_at, scene.objects[:arms])))


def table_views(scene: Scene, width: int = 640, height: int = 480) -> list[Rendering]:
    """Noisy frames from a camera that moves sideways by 15 cm a second."""
    return [_view(scene, STEP_M * step, (width, height), step) for step in range(VIEWS)]


def table_film(count: int, moves: str, size: tuple[int, int]) -> Iterator[Rendering]:
    """Noisy frames at 30 Hz, in which the `camera` or an `arm` moves, or `nothing` does."""
    scene = table_scene(count, arms=int(moves == "arm"))
    for step in range(FILM_FRAMES):
        if moves == "arm":
            *others, arm = scene.furniture
            raised = pose((0, 0, 2 * STEP_M)) @ arm.world_from_object
            scene = replace(scene, furniture=(*others, replace(arm, world_from_object=raised)))
        yield _view(scene, STEP_M * step * (moves == "camera"), size, step)


def _view(scene: Scene, sideways_m: float, size: tuple[int, int], seed: int) -> Rendering:
    count = len(scene.objects)
    x, z = (0.56, 0.44) if count <= len(TRUE_AFFORDANCES) else (0.4, 0.16 * _columns(count))
    camera = look_at((x, sideways_m, z), width=size[0], height=size[1])
    return render(scene, camera, noise_seed=seed)


def _columns(count: int) -> int:
    return math.ceil(math.sqrt(1.5 * count))


def _arm_at(body: Body) -> Body:
    """From the nearer side of the table, with its fingers on the object's top."""
    x, y, _ = body.world_from_object[:3, 3]
    side = 1 if y > 0 else -1
    palm = (x - 0.02, y + side * 0.08, body.world_mesh.vertices[:, 2].max() + 0.02)
    return Body("arm", shapes.arm(0.2), pose(palm, yaw_deg=-90 * side))
