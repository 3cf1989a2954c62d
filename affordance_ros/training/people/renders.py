"""Rendered heaps of objects with a person's arm or a robot's at them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import files
from pathlib import Path

import numpy as np
import yourdfpy
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from affordance_ros.simulation import shapes, textures
from affordance_ros.simulation.mesh import Mesh, cuboid, join, plain, tube
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import Body, Scene, empty_table, pose, rest
from affordance_ros.simulation.skin import MONK_RGB
from affordance_ros.training.people.pictures import CLOTHES, ROBOT, SKIN, THING, Picture
from affordance_ros.training.segment.scenes import random_color, random_heap
from affordance_ros.types.basic import Array

# Models of the package example-robot-data, and the link that comes nearest to the objects.
ROBOTS = {
    "panda.urdf": "panda_hand",
    "ur5_robot.urdf": "wrist_3_link",
    "ur3_robot.urdf": "wrist_3_link",
    "kinova.urdf": "j2s6s200_link_6",
    "xarm7.urdf": "link7",
    "z1.urdf": "link06",
    "so101.urdf": "gripper_link",
    "tiago.urdf": "arm_7_link",
    "baxter.urdf": "left_wrist",
    "pr2.urdf": "r_gripper_palm_link",
}
HEAPS, SCATTERS = 1100, 600
GREYS = (235, 235, 235), (180, 182, 186), (110, 112, 116), (35, 35, 38), (22, 22, 24)


def render_pictures(
    scans: Sequence[Mesh], seeds: range = range(HEAPS + SCATTERS)
) -> Iterator[Picture]:
    """Heaps, half of them with a robot, and then scattered things, often cut by the border."""
    robots = [(_load_robot(name), link) for name, link in ROBOTS.items()]
    for seed in seeds:
        rng = np.random.default_rng([seed, 1])
        things = random_heap(rng, scans, False) if seed < HEAPS else _scattered(rng, scans)
        target = things[rng.integers(len(things))].world_mesh.vertices
        aim = np.array([*target[:, :2].mean(axis=0), max(target[:, 2].max(), 0.04)])
        if seed % 2 and seed < HEAPS:
            source, parts = "robots", _robot(rng, *robots[seed // 2 % len(robots)], aim)
        else:
            source, parts = (
                "arms",
                _arm(rng, aim) if rng.random() < (0.85 if seed < HEAPS else 0.5) else [],
            )
        room = empty_table().furniture
        if rng.random() < 0.7:
            cloth = plain(random_color(rng)) if rng.random() < 0.7 else textures.wood()
            room = (Body("table", cuboid((3, 3, 0.02), [cloth]), pose((0, 0, -0.02))),)
        elevation = np.radians(rng.uniform(15, 88))
        eye = aim + rng.uniform(0.35, 1.2) * np.array([np.cos(elevation), 0, np.sin(elevation)])
        centre = aim + rng.normal(0, 0.1 if seed < HEAPS else 0.17, 3) * (1, 1, 0.3)
        camera = look_at(eye, centre, 352, 264, rng.uniform(48, 75), rng.normal(0, 5))
        bodies = (*things, *(Body("limb", mesh, pose()) for mesh, _ in parts))
        view = render(Scene(bodies, room), camera, light=(*rng.normal(0.2, 0.6, 2), 1))
        labels = np.array([0, *[THING] * len(things), *(label for _, label in parts)], np.uint8)
        if (view.labels > len(things)).mean() < 0.55:  # else the camera is inside the limb
            yield Picture(source, view.frame.color, labels[view.labels])


def _scattered(rng: Generator, scans: Sequence[Mesh]) -> list[Body]:
    """A knife or a tool that lies alone looks more like a limb than one in a heap does."""
    made = (
        shapes.knife(),
        shapes.knife(),
        shapes.mug(),
        shapes.bowl(),
        shapes.bottle(),
        shapes.box(),
    )
    things = []
    for place in rng.permutation(9)[: rng.integers(2, 7)]:
        kinds = made if rng.random() < 0.45 else scans
        mesh = kinds[rng.integers(len(kinds))]
        texture = np.ascontiguousarray(mesh.texture[..., rng.permutation(3)])
        mesh = replace(mesh, vertices=mesh.vertices * rng.uniform(0.8, 1.25, 3), texture=texture)
        xy = 0.2 * (np.array(divmod(place, 3)) - 1)
        things.append(rest("thing", mesh, xy, rng.uniform(0, 360), rng.choice([0, 0, 0, 90])))
    return things


def _coming_down(rng: Generator, aim: Array, steepest_deg: float) -> Array:
    """A pose just short of `aim`, whose x points at it."""
    angles = rng.uniform((-120, 0, 0), (120, steepest_deg, 360))
    matrix = pose(aim)
    matrix[:3, :3] = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()
    matrix[:3, 3] -= matrix[:3, 0] * rng.uniform(0.02, 0.14)
    return matrix


def _arm(rng: Generator, aim: Array) -> list[tuple[Mesh, int]]:
    tone = MONK_RGB[rng.integers(10)] if rng.random() < 0.5 else shapes.SKIN
    parts = [(shapes.arm(rng.uniform(0, 0.9), np.multiply(tone, rng.uniform(0.6, 1))), SKIN)]
    if rng.random() < 0.6:
        ends = [(-0.8, 0, 0), (-rng.uniform(0.05, 0.3), 0, 0)]
        parts.append((tube(ends, rng.uniform(0.046, 0.06), plain(random_color(rng))), CLOTHES))
    matrix = _coming_down(rng, aim, 60)
    return [(mesh.moved(matrix), label) for mesh, label in parts]


def _load_robot(name: str) -> yourdfpy.URDF:
    path = Path(str(next(f for f in files("example-robot-data") or () if f.name == name).locate()))
    share = str(next(folder for folder in path.parents if folder.name == "share"))
    return yourdfpy.URDF.load(
        path, filename_handler=lambda fname: fname.replace("package:/", share)
    )


def _robot(rng: Generator, robot: yourdfpy.URDF, link: str, aim: Array) -> list[tuple[Mesh, int]]:
    """The links near its wrist, in a random posture and livery, often with a made-up gripper."""
    limits = [joint.limit for joint in robot.actuated_joints]
    robot.update_cfg([rng.uniform(at.lower or -0.01, at.upper or 0.01) * 0.6 for at in limits])
    links = robot.scene.dump()
    wrist = robot.get_transform(link)[:3, 3]
    links = [mesh for mesh in links if np.linalg.norm(mesh.bounds.mean(axis=0) - wrist) < 0.7]
    near = [mesh.bounds.mean(axis=0) - wrist for mesh in links]
    behind = np.average(near, axis=0, weights=np.exp(-np.linalg.norm(near, axis=1) / 0.2))
    level = pose()
    level[:3, :3] = Rotation.align_vectors([(-1, 0, 0)], [behind])[0].as_matrix()
    level[:3, 3] = (-0.1, 0, 0) - level[:3, :3] @ wrist
    main = GREYS[rng.integers(3)] if rng.random() < 0.7 else random_color(rng)
    livery = [main, main, main, GREYS[rng.integers(5)], GREYS[3], random_color(rng)]
    parts = []
    for mesh in links:
        corners = np.asarray(mesh.triangles).reshape(-1, 3)
        normals = np.repeat(mesh.face_normals, 3, axis=0)
        triangles, uv = np.arange(len(corners)).reshape(-1, 3), np.full((len(corners), 2), 0.5)
        paint = plain(livery[rng.integers(len(livery))])
        parts.append(Mesh(corners, triangles, normals, uv, paint).moved(level))
    if rng.random() < 0.6:
        parts.append(_gripper(rng))
    whole = replace(join(parts), gloss=rng.uniform(0.1, 0.9))
    return [(whole.moved(_coming_down(rng, np.add(aim, (0, 0, rng.uniform(0, 0.1))), 90)), ROBOT)]


def _gripper(rng: Generator) -> Mesh:
    """A flange, a palm and two jointed fingers, pointing along +x."""
    u, metal = rng.uniform, plain(GREYS[rng.integers(3)])
    paint = plain(GREYS[rng.integers(2, 5)] if u() < 0.8 else random_color(rng))
    parts = [tube([(-0.11, 0, 0), (-0.05, 0, 0)], u(0.03, 0.045), paint if u() < 0.6 else metal)]
    parts.append(cuboid((0.05, u(0.07, 0.13), 0.045), [paint]).moved(pose((-0.04, 0, -0.022))))
    length, thick, wide, splay = u(0.04, 0.07), u(0.008, 0.018), u(0.016, 0.035), u(0, 55)
    for side in (-1, 1):
        joint = np.array([-0.025, side * 0.025, -wide / 2])
        for yaw_deg in (side * splay, 0):
            along = pose(yaw_deg=yaw_deg)[:3, 0] * length
            bar = cuboid((length, thick, wide), [paint if u() < 0.8 else metal])
            parts.append(bar.moved(pose(joint + along / 2, yaw_deg)))
            parts.append(tube(joint + np.outer((-0.002, wide + 0.002), (0, 0, 1)), 0.004, metal))
            joint = joint + along
    return join(parts)
