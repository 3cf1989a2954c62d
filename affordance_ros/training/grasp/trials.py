"""Generated scenes, seen with their true masks, in which the planner's poses are tried."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.geometry.planes import as_vector
from affordance_ros.geometry.rigid import invert, transform_points
from affordance_ros.grasp import Hand, Suction, load_hand
from affordance_ros.grasp.chooser import search_for
from affordance_ros.grasp.obstacles import map_obstacles
from affordance_ros.grasp.part_map import PartMap
from affordance_ros.grasp.reconstruct import Prior, reconstruct
from affordance_ros.grasp.rules import load_rules
from affordance_ros.grasp.scorer import Scorer
from affordance_ros.grasp.search import Clear
from affordance_ros.grasp.surroundings import surroundings
from affordance_ros.grasp.view import depth_map, view_of
from affordance_ros.simulation.physics import OUT_OF_SHELF, STRAIGHT_UP, Outcome, Tabletop
from affordance_ros.simulation.render import Camera, render_depth
from affordance_ros.simulation.scene import Scene, empty_table
from affordance_ros.simulation.storage import poured
from affordance_ros.simulation.tabletops import random_camera, scatter, shelved
from affordance_ros.simulation.textures import grain
from affordance_ros.training.grasp.shapes import random_shape
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame, Intrinsics
from affordance_ros.types.grasp import GraspRequest
from affordance_ros.types.scene import Plane, Segment, Segmentation

GRIPPERS = ("franka", "franka", "franka", "robotiq_2f85", "icub")
FRICTIONS = (0.45, 1.0)
MASS_FACTORS = (0.15, 2.0)
"""From a box of cereal to a full can. Depth cannot tell them apart."""
POSE_ERROR_M = 0.001
TIDY_TILT_DEG = 20
TIDY_PUSH_M = 0.012
PER_OBJECT = 5
CAMERA = Intrinsics(480, 360, 470.0, 470.0, 239.5, 179.5)


@dataclass(frozen=True, eq=False)
class Trial:
    suction: bool
    promise: Array
    own: Array
    """Both end with the features that all of the object's poses share."""
    lifted: bool
    tidy: float
    """From 0 to 1."""


def trials_in_scene(seed: int, scorer: Scorer) -> Iterator[Trial]:
    """For each object: the pose that the scorer likes best, and others at random."""
    rng = np.random.default_rng(seed)
    kind = ("table", "heap", "table", "heap", "table", "shelf", "table")[seed % 7]
    shapes = {
        f"shape{n}_": random_shape(rng) for n in range({"table": 5, "heap": 7, "shelf": 3}[kind])
    }
    meshes, parts = (
        {name: getattr(own, key) for name, own in shapes.items()} for key in ("mesh", "parts")
    )
    if kind == "heap":
        scene, elevation_deg = poured(meshes, rng, (0.26, 0.33, rng.uniform(0.05, 0.12))), (55, 89)
    elif kind == "shelf" and (inside := shelved(meshes, rng)):
        scene, elevation_deg = inside, (8, 28)
    else:
        scene, elevation_deg = empty_table().add(*scatter(meshes, 0.27, rng)), (25, 89)
    way_out = OUT_OF_SHELF if elevation_deg[1] < 30 else STRAIGHT_UP
    gripper = load_hand(str(rng.choice(GRIPPERS)))
    scene = Tabletop(scene, gripper, parts).scene
    fingers = Tabletop(scene, gripper, parts)
    camera = replace(random_camera(rng, elevation_deg), intrinsics=CAMERA)
    frame, segmentation = seen_truly(fingers.scene, camera, rng, rng.random() < 0.4)
    tables = (
        [fingers, Tabletop(fingers.scene, _random_cup(rng), parts, False)]
        if seed % 2
        else [fingers]
    )
    for index, body in enumerate(fingers.scene.objects):
        material = rng.uniform(*FRICTIONS), np.exp(rng.uniform(*np.log(MASS_FACTORS)))
        is_open = shapes[body.name].open and body.world_from_object[2, 2] > 0.7
        for table in tables:
            table.hurry()
            table.set_material(body.name, *material)
            is_cup = isinstance(table.hand, Suction)
            found = _poses(frame, segmentation, index, is_open, table.hand, scorer)
            order = rng.permutation(len(found)).tolist()
            best = max(order, key=lambda n: found[n][1].scores[found[n][2]], default=0)
            for n in sorted(order, key=lambda n: n != best)[: PER_OBJECT - 2 * is_cup]:
                camera_from_grasp, clear, row = found[n]
                pose = camera.world_from_camera @ camera_from_grasp
                pose[:3, 3] += rng.normal(0, POSE_ERROR_M, 3)
                outcome = table.lift(body.name, pose, clear.opening_m[row], way_out)
                promise, own = (
                    np.r_[told[row], clear.shared[row]] for told in (clear.promise, clear.own)
                )
                yield Trial(is_cup, promise, own, outcome.lifted, _tidiness(outcome))


def _tidiness(outcome: Outcome) -> float:
    """Most grasps of a light thing hold in simulation. Those that barely do fail on a robot."""
    steady = np.exp(-outcome.tilt_deg / TIDY_TILT_DEG - outcome.pushed_m / TIDY_PUSH_M)
    gentle = (1 - 0.6 * outcome.disturbed) * (1 - 0.7 * outcome.bumped)
    return float(steady * gentle * max(1 - outcome.strain, 0))


def seen_truly(
    scene: Scene, camera: Camera, rng: Generator, smeared: bool
) -> tuple[Frame, Segmentation]:
    """Noisy depth with the true masks. `smeared` adds a stereo camera's blur and waves."""
    depth_m, labels = render_depth(scene, camera, rng)
    if smeared:
        valid, sigma = (depth_m > 0).astype(np.float32), rng.uniform(0.7, 2)
        disparity = cv2.GaussianBlur(np.nan_to_num(1 / depth_m), (0, 0), sigma)
        smooth_m = cv2.GaussianBlur(valid, (0, 0), sigma) / disparity.clip(1e-3)
        waves = rng.uniform(0, 0.003) * depth_m**2 * grain(rng, depth_m.shape, 12)
        depth_m = (smooth_m + waves).astype(np.float32)
    frame = Frame(np.zeros((*labels.shape, 3), np.uint8), depth_m, camera.intrinsics)
    cloud, segments = organised_cloud(depth_m, camera.intrinsics), []
    up = as_vector(camera.world_from_camera[2])
    table = Plane(up, float(camera.world_from_camera[2, 3] + rng.normal(0, POSE_ERROR_M)))
    for label, body in enumerate(scene.objects, 1):
        # Noise moves edges, so the true mask takes in some pixels of what lies behind.
        rows, columns = np.nonzero(labels == label)
        inside = transform_points(
            invert(body.world_from_object) @ camera.world_from_camera, cloud[rows, columns]
        )
        low, high = body.mesh.vertices.min(0) - 0.004, body.mesh.vertices.max(0) + 0.004
        stray = ((inside < low) | (inside > high)).any(1)
        labels[rows[stray], columns[stray]] = 0
        points = cloud[rows, columns][~stray & np.isfinite(inside[:, 0])]
        x, y, width, height = cv2.boundingRect((labels == label).astype(np.uint8))
        position = as_vector(points.mean(0)) if len(points) else None
        segments.append(Segment((x, y, x + width, y + height), points, position, table, 1.0, None))
    return frame, Segmentation(tuple(segments), labels.astype(np.uint16), None, up)


def _poses(
    frame: Frame, segmentation: Segmentation, index: int, is_open: bool, hand: Hand, scorer: Scorer
) -> list[tuple[Array, Clear, int]]:
    """Of every search and rule: each pose in the camera's frame, with its search and its row."""
    image = depth_map(frame, segmentation)
    if image is None or (view := view_of(frame.color, image, segmentation, index)) is None:
        return []
    solid, rules = reconstruct(view, Prior(may_be_open=is_open)), load_rules().rules
    around = surroundings(map_obstacles(image, None), view, solid)
    search = search_for(hand)(
        view, solid, PartMap(None, view), hand, GraspRequest(), around, scorer
    )
    names = ("central_slices", "wall") if is_open or solid.rim is not None else ("any_slice",)
    batches = (clear for name in names for clear in search(rules[name]))
    return [
        (search.in_camera(pose), clear, row)
        for clear in batches
        for row, pose in enumerate(clear.poses)
    ]


def _random_cup(rng: Generator) -> Hand:
    """The shipped one, or another size whose payload goes with its area."""
    shipped = load_hand("suction")
    assert isinstance(shipped, Suction)
    if rng.random() < 0.5:
        return shipped
    scale = rng.uniform(0.6, 2.2)
    sizes = {"diameter_m": shipped.cup.diameter_m * scale, "flex_m": rng.uniform(0.002, 0.005)}
    payload_kg = shipped.payload_kg * scale**2 * rng.uniform(0.6, 1.3)
    return shipped.model_copy(
        update={"cup": shipped.cup.model_copy(update=sizes), "payload_kg": payload_kg}
    )
