"""Is a hand on an object noticed? Simulated arms, bare, sleeved and gloved."""

import argparse
from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from affordance_ros.config import Config
from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.geometry.rigid import transform_points
from affordance_ros.people import BodyFinder, Evidence, decide_state
from affordance_ros.runtime import Runtime
from affordance_ros.segment import Segmenter
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import join, lathe, plain, rounded, tube
from affordance_ros.simulation.render import Camera, look_at, render
from affordance_ros.simulation.scene import Body, Scene, builtin_scene, pose
from affordance_ros.table import print_table
from affordance_ros.types.basic import Array
from affordance_ros.types.scene import Segment, Segmentation

CLEAR_M = 0.1
WORKSPACE_M = (-0.25, -0.25, 0.3), (0.25, 0.25, 1.3)
IN_VIEW = "scenes with any of the arm in view"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reaches", type=int, default=150, help="of each kind (default: 150)")
    parser.add_argument("--seed", type=int, default=0, help="of the first scene (default: 0)")


def run(arguments: argparse.Namespace) -> None:
    people, segmenter = BodyFinder(Runtime()), Segmenter()
    counts = Counter[str](), Counter[str]()
    for seed in range(arguments.seed, arguments.seed + arguments.reaches):
        for across, own in enumerate(counts):
            own.update(reach_faults(people, segmenter, seed, bool(across)))
    rows = [(name, *(own[name] for own in counts)) for name in {**counts[0], **counts[1]}]
    print_table((f"Of {arguments.reaches} reaches", "from the side", "from across"), rows)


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
    tree, hand = KDTree(dense_points(scene.objects[0])), parts[0].moved(matrix).vertices[::3]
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


def dense_points(body: Body) -> Array:
    """Points all over a mesh, since a box has vertices at its corners only."""
    mesh = body.world_mesh
    count = 1 + 6000 // len(mesh.triangles)
    weights = np.random.default_rng(0).dirichlet((1, 1, 1), count)
    return (weights @ mesh.vertices[mesh.triangles]).reshape(-1, 3)


def _is_free(segment: Segment) -> bool:
    """By the body mask and depth alone, with no help from the encoder or AffordanceUPT."""
    return decide_state(Evidence(True, segment.contact, segment.rests)) == "free"


def _share(found: Segmentation, part: Array, free: bool) -> float:
    """How much of a true mask lies in segments that are free, or else that are not."""
    assert found.labels is not None
    chosen = np.array([False, *(_is_free(item) == free for item in found.segments)])
    return float(chosen[found.labels[part]].sum() / max(part.sum(), 1))


def reach_faults(
    people: BodyFinder, segmenter: Segmenter, seed: int, across: bool
) -> dict[str, int]:
    """1 for each fault that one scene shows, else 0."""
    scene, arm, camera = reach_scene(seed, across)
    before, after = (render(shown, camera, noise_seed=seed) for shown in (scene, scene.add(arm)))
    frame, on_arm = after.frame, after.labels == 4
    if not on_arm.any():
        return {}
    assert frame.depth_m is not None
    cloud, (low, high) = organised_cloud(frame.depth_m, camera.intrinsics), WORKSPACE_M
    frames = {
        "": frame,
        ", arm without depth": replace(frame, depth_m=np.where(on_arm, np.nan, frame.depth_m)),
        ", in a workspace": replace(frame, excluded=((cloud < low) | (cloud > high)).any(axis=2)),
    }
    bodies, faults = people(frame.color), {IN_VIEW: True}
    found = {name: segmenter(own, (), Config(), bodies) for name, own in frames.items()}
    for name, own in found.items():
        faults[f"the touched object is free{name}"] = _share(own, after.labels == 1, True) > 0.2
        faults[f"part of the arm is a free object{name}"] = _share(own, on_arm, True) > 0.05
    near_arm = KDTree(dense_points(arm)[::5])
    faults[f"an object {100 * CLEAR_M:.0f} cm or more from the arm is not free"] = any(
        _share(found[""], after.labels == label, False) > 0.5
        and near_arm.query(dense_points(body)[::20])[0].min() >= CLEAR_M
        for label, body in enumerate(scene.objects, 1)
    )
    alone = segmenter(before.frame, (), Config(), people(before.frame.color))
    faults["a body shows with the arm taken away"] = alone.bodies is not None
    return {name: int(fault) for name, fault in faults.items()}
