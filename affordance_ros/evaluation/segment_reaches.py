"""Does depth alone notice a hand on an object? Simulated arms, bare, sleeved and gloved."""

from collections.abc import Iterable

import numpy as np
from scipy.spatial import KDTree

from affordance_ros.config import Config
from affordance_ros.segment import Segmenter
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import join, plain, tube
from affordance_ros.simulation.render import Rendering, look_at, render
from affordance_ros.simulation.scene import Body, builtin_scene, pose
from affordance_ros.types.basic import Array
from affordance_ros.types.scene import Segmentation


def reach_views(seed: int) -> tuple[Rendering, Rendering]:
    """Three objects without and with an arm, label 4, that touches the first."""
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
    before, after = (
        render(shown, camera, noise_seed=seed)
        for shown in (scene, scene.add(Body("arm", mesh, matrix)))
    )
    return before, after


def _dense(body: Body) -> Array:
    """Points all over a mesh, since a box has vertices at its corners only."""
    mesh = body.world_mesh
    count = 1 + 6000 // len(mesh.triangles)
    weights = np.random.default_rng(0).dirichlet((1, 1, 1), count)
    return (weights @ mesh.vertices[mesh.triangles]).reshape(-1, 3)


def _free_share(found: Segmentation, part: Array) -> float:
    """How much of a true mask lies in segments that could be offered."""
    assert found.labels is not None
    free = np.array([False, *(not item.touched_by_body for item in found.segments)])
    return float(free[found.labels[part]].sum() / max(part.sum(), 1))


def reach_trials(segmenter: Segmenter, seeds: Iterable[int]) -> dict[str, int]:
    counts = {
        "show a body with no arm there": 0,
        "leave the touched object unflagged": 0,
        "leave part of the arm as an unflagged object": 0,
    }
    for seed in seeds:
        before, after = reach_views(seed)
        alone, found = (segmenter(view.frame, (), Config()) for view in (before, after))
        faults = (
            alone.bodies is not None,
            _free_share(found, after.labels == 1) > 0.2,
            _free_share(found, after.labels == 4) > 0.05,
        )
        for name, fault in zip(counts, faults, strict=True):
            counts[name] += fault
    return counts
