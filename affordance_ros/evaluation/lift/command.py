"""Lift trials: the pipeline sees one noisy RGB-D image, and MuJoCo executes its best grasp.

Every object that a Franka can take is a trial, from the scene as it was seen. An object that was
not found, even a hidden one, or that got no grasp is a failure.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.evaluation.lift.scenes import Scan, centroid_grasp, load_scans, tabletops
from affordance_ros.geometry.pinhole import project
from affordance_ros.geometry.rigid import invert, pose_matrix, transform_points
from affordance_ros.grasp import Gripper, load_hand
from affordance_ros.pipeline import Pipeline, Stages
from affordance_ros.simulation.physics import Tabletop
from affordance_ros.simulation.render import Camera, Rendering, render
from affordance_ros.simulation.scene import Scene
from affordance_ros.table import print_table
from affordance_ros.types.grasp import GraspRequest, Grasps
from affordance_ros.types.result import ObjectResult, Result

HAND = "franka"
MAX_TILT_DEG = 15


class Trials:
    """Runs scenes and keeps the outcomes behind each figure."""

    def __init__(self, scans: list[Scan], stages: Stages | None = None) -> None:
        self.scans = {scan.name: scan for scan in scans}
        hand = load_hand(HAND)
        assert isinstance(hand, Gripper)
        self.hand = hand
        self.pipeline = Pipeline(Config(hand=HAND), stages)
        self.ours: dict[str, list[bool]] = defaultdict(list)
        self.baseline: dict[str, list[bool]] = defaultdict(list)
        self.failures: dict[str, Counter[str]] = defaultdict(Counter)

    def run_scene(self, setting: str, scene: Scene, camera: Camera, noise_seed: int) -> None:
        table = Tabletop(scene, self.hand)
        seen = render(table.scene, camera, noise_seed=noise_seed)
        self.pipeline.reset()
        result = self.pipeline.process(seen.frame)
        for label, body in enumerate(scene.objects, 1):
            scan = self.scans[body.name]
            if not scan.fits_franka:
                continue
            item = _found(result, seen, label)
            ours = baseline = None
            if item is not None and item.grasps.items:
                best = item.grasps.items[0]
                pose = seen.world_from_camera @ pose_matrix(best.position, best.orientation_xyzw)
                ours = table.lift(scan.name, pose, best.opening_m)
            if item is not None and len(item.segment.points) > 2:
                points = transform_points(seen.world_from_camera, item.segment.points)
                pose = centroid_grasp(points, self.hand)
                baseline = table.lift(scan.name, pose, self.hand.max_opening_m)
            half_seen = _visible_share(seen, scan, label) >= 0.5
            for figures, outcome in ((self.ours, ours), (self.baseline, baseline)):
                lifted = outcome is not None and outcome.lifted
                figures[f"lifted, {setting}"].append(lifted)
                if len(scene.objects) > 1 and half_seen:
                    figures[f"lifted, {setting}, at least half in view"].append(lifted)
                if outcome is not None:
                    figures[f"lifted, {setting}, of the grasps given"].append(lifted)
                if outcome is not None and len(scene.objects) > 1:
                    figures["neighbours left in place"].append(not outcome.disturbed)
                if outcome is not None and lifted and scan.open_container:
                    level = outcome.tilt_deg < MAX_TILT_DEG
                    figures[f"lifted containers under {MAX_TILT_DEG} degrees"].append(level)
            if ours is None or not ours.lifted:
                cause = "dropped" if ours else item.grasps.reason if item else "not found"
                self.failures[setting][f"{scan.name} {cause}"] += 1
            if scan.handle:
                self.score_tasks(setting, scan, seen, result, item)

    def score_tasks(
        self, setting: str, scan: Scan, seen: Rendering, result: Result, item: ObjectResult | None
    ) -> None:
        """The baseline is the grasp for `move`, which ignores the handle."""
        for task, wanted, name in (("use", True, "on"), ("handover", False, "off")):
            planned = plain = Grasps()
            if item is not None:
                request = GraspRequest(HAND, task)
                (planned,) = self.pipeline.plan(seen.frame, result, [item.id], request)
                plain = item.grasps
            figure = f"{task} {name} the handle, {setting}"
            self.ours[figure].append(_on_handle(planned, scan, seen) is wanted)
            self.baseline[figure].append(_on_handle(plain, scan, seen) is wanted)
            if not self.ours[figure][-1]:
                cause = (planned.reason or "wrong part") if item else "not found"
                self.failures[f"{task}, {setting}"][f"{scan.name} {cause}"] += 1


def _found(result: Result, seen: Rendering, label: int) -> ObjectResult | None:
    """The object that covers most of the true one, if it is at least a third that one."""
    assert result.mask is not None
    shared = np.bincount(result.mask[seen.labels == label], minlength=int(result.mask.max()) + 1)
    best = max(result.objects, key=lambda item: shared[item.id : item.id + 1].sum(), default=None)
    if best is None:
        return None
    own = result.mask == best.id
    return best if 3 * np.count_nonzero(seen.labels[own] == label) > own.sum() else None


def _visible_share(seen: Rendering, scan: Scan, label: int) -> float:
    assert seen.frame.intrinsics is not None
    vertices = transform_points(seen.camera_from_object[scan.name], scan.mesh.vertices)
    outline = np.zeros(seen.labels.shape, np.uint8)
    pixels = np.rint(project(vertices, seen.frame.intrinsics)).astype(np.int32)
    for triangle in pixels[scan.mesh.triangles]:
        cv2.fillConvexPoly(outline, triangle, (1,))
    return float(np.sum(seen.labels == label) / (outline.sum() + 1))


def _on_handle(grasps: Grasps, scan: Scan, seen: Rendering) -> bool | None:
    if not grasps.items or scan.handle is None:
        return None
    axis, start_m, end_m = scan.handle
    position = invert(seen.camera_from_object[scan.name]) @ (*grasps.items[0].position, 1)
    return bool(start_m <= position[axis] <= end_m)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="folder that holds meshes/")
    parser.add_argument("--split", choices=("train", "test"), default="test")
    parser.add_argument("--trials", type=int, default=200, help="at least, alone and in clutter")
    parser.add_argument("--seed", type=int, default=0)


def run(arguments: argparse.Namespace) -> None:
    if arguments.trials < 1 or arguments.seed < 0:
        raise AffordanceError("give --trials of at least 1 and a --seed of at least 0")
    scans = load_scans(arguments.data, arguments.split)
    liftable = [scan for scan in scans if scan.fits_franka]
    if len(scans) < 5 or not liftable:
        raise AffordanceError(
            f"the {arguments.split} split needs five meshes, one that fits_franka"
        )
    trials = Trials(scans)
    for setting, pool, count in (("alone", liftable, 1), ("in clutter", scans, 5)):
        done = trials.ours[f"lifted, {setting}"]
        scenes = tabletops(pool, count, arguments.seed)
        with tqdm(desc=setting, total=arguments.trials, leave=False, disable=None) as progress:
            while len(done) < arguments.trials:
                trials.run_scene(setting, *next(scenes))
                progress.update(len(done) - progress.n)

    def tally(outcomes: list[bool]) -> str:
        return f"{sum(outcomes)}/{len(outcomes)} = {sum(outcomes) / max(len(outcomes), 1):.1%}"

    rows = [(n, tally(trials.ours[n]), tally(trials.baseline[n])) for n in sorted(trials.ours)]
    print_table((f"{arguments.split} meshes", "ours", "baseline"), rows)
    for setting, causes in trials.failures.items():
        print(f"Failures, {setting}: " + ", ".join(f"{c} {n}" for c, n in causes.most_common()))
