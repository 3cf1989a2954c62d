"""Does depth alone notice a hand on an object? Simulated arms, bare, sleeved and gloved."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from affordance_ros.config import Config
from affordance_ros.geometry.rigid import transform_points
from affordance_ros.segment import Segmenter
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import join, lathe, plain, rounded, tube
from affordance_ros.simulation.render import Camera, look_at, render
from affordance_ros.simulation.scene import Body, Scene, builtin_scene, pose
from affordance_ros.types.basic import Array
from affordance_ros.types.scene import Segmentation

CLEAR_M = 0.1
FAULTS = (
    "leave the touched object unflagged",
    "leave part of the arm as an unflagged object",
    f"flag or lose an object that is {100 * CLEAR_M:.0f} cm or more from the arm",
    "show a body with the arm taken away",
)


def reach_scene(seed: int, across: bool = False) -> tuple[Scene, Body, Camera]:
    """Three objects, and an arm that touches the first. It comes from beside or behind the camera,
    or else from a trunk `across` the table."""
    rng = np.random.default_rng(seed)
    names = rng.choice([body.name for body in builtin_scene().objects], 3, replace=False)
    scene = builtin_scene().only(*names)
    target = scene.objects[0].world_mesh.vertices
    skin = np.multiply(shapes.SKIN, rng.uniform(0.35, 1.1))
    parts = [
        shapes.arm(rng.uniform(0.1, 0.6), skin if rng.random() < 0.8 else rng.uniform(0, 255, 3))
    ]
    if rng.random() < 0.5:
        ends = [(-0.7, 0, 0), (-rng.uniform(0.07, 0.25), 0, 0)]
        parts.append(tube(ends, 0.051, plain(rng.uniform(0, 255, 3))))
    mesh, pitch = join(parts), np.radians(rng.uniform(5, 50))
    dip = np.eye(4)
    dip[::2, ::2] = [[np.cos(pitch), np.sin(pitch)], [-np.sin(pitch), np.cos(pitch)]]
    aim = [*target[:, :2].mean(axis=0), max(0.7 * target[:, 2].max(), 0.04)]
    heading = rng.choice([-90, 90, 180], p=[0.4, 0.4, 0.2]) + rng.uniform(-30, 30)
    if across:
        heading = rng.uniform(-45, 45)
    matrix = pose(aim, heading) @ dip @ pose(tilt_deg=rng.uniform(-90, 90))
    # Move the hand in until it meets the object.
    tree, hand = KDTree(_dense(scene.objects[0])), parts[0].moved(matrix).vertices[::3]
    for back_m in np.arange(0.25, 0, -0.005):
        if tree.query(hand - back_m * matrix[:3, 0], distance_upper_bound=0.01)[0].min() < 0.01:
            break
    matrix[:3, 3] -= back_m * matrix[:3, 0]
    elevation = np.radians(rng.uniform(25, 85))
    eye = rng.uniform(0.6, 1.0) * np.array([np.cos(elevation), 0, np.sin(elevation)])
    camera = look_at(eye, (0, 0.4 * aim[1], 0.05), 320, 240)
    if not across:
        return scene, Body("arm", mesh, matrix), camera
    x, y, z = transform_points(matrix, np.array([-0.6, 0, 0]))
    outline = rounded([(0, -0.74), (0.17, -0.74), (0.17, z), (0.1, z + 0.15), (0, z + 0.15)])
    trunk = lathe(outline, plain(rng.uniform(0, 255, 3))).moved(pose((min(x - 0.1, -0.57), y, 0)))
    room = tuple(body for body in scene.furniture if body.name != "wall")
    person = Body("person", join([mesh.moved(matrix), trunk]), pose())
    return replace(scene, furniture=room), person, camera


def _dense(body: Body) -> Array:
    """Points all over a mesh, since a box has vertices at its corners only."""
    mesh = body.world_mesh
    count = 1 + 6000 // len(mesh.triangles)
    weights = np.random.default_rng(0).dirichlet((1, 1, 1), count)
    return (weights @ mesh.vertices[mesh.triangles]).reshape(-1, 3)


def _offered(found: Segmentation, part: Array) -> float:
    """How much of a true mask lies in segments that could be offered."""
    assert found.labels is not None
    free = np.array([False, *(not item.touched_by_body for item in found.segments)])
    return float(free[found.labels[part]].sum() / max(part.sum(), 1))


def _withheld(found: Segmentation, part: Array) -> float:
    """How much of a true mask lies in flagged segments or in a body."""
    assert found.labels is not None
    if found.bodies is None:
        return 0.0
    flagged = np.array([False, *(item.touched_by_body for item in found.segments)])
    return float((flagged[found.labels[part]] | found.bodies[part]).sum() / max(part.sum(), 1))


def reach_faults(segmenter: Segmenter, seed: int, across: bool) -> tuple[bool, bool, bool, bool]:
    """Which of the FAULTS one scene shows."""
    scene, arm, camera = reach_scene(seed, across)
    before, after = (render(shown, camera, noise_seed=seed) for shown in (scene, scene.add(arm)))
    alone, found = (segmenter(view.frame, (), Config()) for view in (before, after))
    near_arm = KDTree(_dense(arm)[::5])
    wronged = any(
        _withheld(found, after.labels == label) > 0.5
        and near_arm.query(_dense(body)[::20])[0].min() >= CLEAR_M
        for label, body in enumerate(scene.objects, 1)
    )
    return (
        _offered(found, after.labels == 1) > 0.2,
        _offered(found, after.labels == 4) > 0.05,
        wronged,
        alone.bodies is not None,
    )
