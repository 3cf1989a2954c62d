"""Lift trials: the pipeline sees one noisy RGB-D image, and MuJoCo executes its best grasp.

Every object that a Franka can take is a trial, from the scene as it was seen. An object that was
not found, even a hidden one, or that got no grasp is a failure. For suction, every object is
a trial. A heap is one trial: the best grasp in the frame.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.pinhole import project
from affordance_ros.geometry.rigid import invert, pose_matrix, transform_points
from affordance_ros.grasp import Suction, load_hand
from affordance_ros.pipeline import Pipeline, Stages
from affordance_ros.simulation.physics import OUT_OF_SHELF, STRAIGHT_UP, Outcome, Tabletop
from affordance_ros.simulation.render import Camera, Rendering, render
from affordance_ros.simulation.scene import Scene
from affordance_ros.simulation.tabletops import (
    Scan,
    centroid_grasp,
    earlier_views,
    frontal_grasp,
    heaps,
    load_scans,
    shelves,
    tabletops,
)
from affordance_ros.table import print_table
from affordance_ros.training.grasp.ranking import auc
from affordance_ros.types.basic import SECOND_NS
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import GraspRequest, Grasps
from affordance_ros.types.result import ObjectResult, Result

HAND = "franka"
MAX_TILT_DEG = 15
ROWS = ("alone", "clutter", "robotiq", "suction", "views", "heap", "shelf")
CLUTTER, SHELF = "in clutter", "from a shelf"


class Trials:
    """Runs scenes and keeps the outcomes behind each figure."""

    def __init__(self, scans: list[Scan], stages: Stages | None = None) -> None:
        self.scans = {scan.name: scan for scan in scans}
        self.pipeline = Pipeline(Config(hand=HAND), stages)
        self.ours: dict[str, list[bool]] = defaultdict(list)
        self.baseline: dict[str, list[bool]] = defaultdict(list)
        self.failures: dict[str, Counter[str]] = defaultdict(Counter)
        self.scores: dict[str, list[tuple[float, bool]]] = defaultdict(list)
        """By hand: each executed grasp's score, and whether it lifted."""

    def run_scene(
        self,
        setting: str,
        scene: Scene,
        camera: Camera,
        noise_seed: int,
        rows: Collection[str] = ("clutter",),
    ) -> None:
        """The Franka lifts each object, and then the other hands of these rows do."""
        table = Tabletop(scene, load_hand(HAND))
        seen = render(table.scene, camera, noise_seed=noise_seed)
        if {*rows} - {"views"}:
            result = self._look([seen.frame])
        if "clutter" in rows:
            self.lift_each("lifted", setting, table, seen, result)
            for label, body in enumerate(scene.objects, 1):
                if (scan := self.scans[body.name]).fits_franka and scan.handle and setting != SHELF:
                    self.score_tasks(setting, scan, seen, result, _found(result, seen, label))
        for row, hand in (("robotiq", "robotiq_2f85"), ("suction", "suction")):
            if row in rows:
                own = Tabletop(table.scene, load_hand(hand), settle=False)
                self.lift_each(
                    f"lifted by {hand}", setting, own, seen, self._planned_for(hand, seen, result)
                )
        if "views" in rows:
            views = [
                render(table.scene, own, noise_seed=noise_seed + n)
                for n, own in enumerate(earlier_views(camera), 1)
            ]
            frames = [
                replace(own.frame, stamp_ns=n * SECOND_NS, fixed_from_camera=own.world_from_camera)
                for n, own in enumerate([*views, seen])
            ]
            self.lift_each("lifted after three views", setting, table, seen, self._look(frames))

    def run_heap(self, scene: Scene, camera: Camera, noise_seed: int) -> None:
        """The best grasp of the whole frame, for the Franka and for suction. The baseline takes
        the highest segment."""
        fallen = Tabletop(scene, load_hand(HAND)).scene
        table = Tabletop(fallen, load_hand(HAND))
        seen = render(table.scene, camera, noise_seed=noise_seed)
        result = self._look([seen.frame])
        for figure, own, found in (
            ("first pick from a heap", table, result),
            (
                "first pick from a heap, by suction",
                Tabletop(table.scene, load_hand("suction"), settle=False),
                self._planned_for("suction", seen, result),
            ),
        ):
            offered = (item for item in found.objects if item.grasps.items)
            best = max(offered, key=lambda item: item.grasps.items[0].score, default=None)
            solid = (item for item in found.objects if item.position is not None)
            top = max(solid, key=lambda item: np.dot(seen.up, item.position or 0), default=None)
            ours = self._lift(own, seen, best, name := _true_name(found, seen, best))
            baseline = _lift_baseline(own, seen, top, _true_name(found, seen, top))
            self.ours[figure].append(ours is not None and ours.lifted)
            self.baseline[figure].append(baseline is not None and baseline.lifted)
            if not self.ours[figure][-1]:
                self.failures[figure][
                    f"{name} dropped" if ours else "no object" if best else "no grasp"
                ] += 1

    def lift_each(
        self, verb: str, setting: str, table: Tabletop, seen: Rendering, result: Result
    ) -> None:
        is_cup, is_main = isinstance(table.hand, Suction), verb == "lifted"
        crowded, figure = len(table.scene.objects) > 1, f"{verb}, {setting}"
        for label, body in enumerate(table.scene.objects, 1):
            scan = self.scans[body.name]
            if not (scan.fits_franka or is_cup):
                continue
            item = _found(result, seen, label)
            ours = self._lift(table, seen, item, scan.name, setting == SHELF)
            baseline = _lift_baseline(table, seen, item, scan.name, setting == SHELF)
            half_seen = is_main and crowded and _visible_share(seen, scan, label) >= 0.5
            for figures, outcome in ((self.ours, ours), (self.baseline, baseline)):
                lifted = outcome is not None and outcome.lifted
                figures[figure].append(lifted)
                if half_seen:
                    figures[f"{figure}, at least half in view"].append(lifted)
                if outcome is None:
                    continue
                figures[f"{figure}, of the grasps given"].append(lifted)
                if is_main and setting == CLUTTER:
                    figures["neighbours left in place"].append(not outcome.disturbed)
                if is_main and lifted and scan.open_container:
                    level = outcome.tilt_deg < MAX_TILT_DEG
                    figures[f"lifted containers under {MAX_TILT_DEG} degrees"].append(level)
            if ours is None or not ours.lifted:
                cause = "dropped" if ours else item.grasps.reason if item else "not found"
                self.failures[setting if is_main else figure][f"{scan.name} {cause}"] += 1

    def _look(self, frames: list[Frame]) -> Result:
        self.pipeline.reset()
        return [self.pipeline.process(frame) for frame in frames][-1]

    def _planned_for(self, hand: str, seen: Rendering, result: Result) -> Result:
        ids = [item.id for item in result.objects]
        found = zip(
            result.objects,
            self.pipeline.plan(seen.frame, result, ids, GraspRequest(hand)),
            strict=True,
        )
        return replace(result, objects=tuple(replace(item, grasps=own) for item, own in found))

    def _lift(
        self,
        table: Tabletop,
        seen: Rendering,
        item: ObjectResult | None,
        name: str | None,
        shelved: bool = False,
    ) -> Outcome | None:
        if item is None or name is None or not item.grasps.items:
            return None
        best = item.grasps.items[0]
        pose = seen.world_from_camera @ pose_matrix(best.position, best.orientation_xyzw)
        outcome = table.lift(name, pose, best.opening_m, OUT_OF_SHELF if shelved else STRAIGHT_UP)
        self.scores[table.hand.name].append((best.score, outcome.lifted))
        return outcome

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


def _lift_baseline(
    table: Tabletop,
    seen: Rendering,
    item: ObjectResult | None,
    name: str | None,
    shelved: bool = False,
) -> Outcome | None:
    if item is None or name is None or len(item.segment.points) <= 2:
        return None
    hand, points = table.hand, transform_points(seen.world_from_camera, item.segment.points)
    pose = (frontal_grasp if shelved else centroid_grasp)(points, hand)
    opening_m = 0.0 if isinstance(hand, Suction) else hand.max_opening_m
    return table.lift(name, pose, opening_m, OUT_OF_SHELF if shelved else STRAIGHT_UP)


def _true_name(result: Result, seen: Rendering, item: ObjectResult | None) -> str | None:
    """The true object that most of this one is; None if that is the bin or the table."""
    if item is None:
        return None
    label = np.bincount(seen.labels[result.mask == item.id], minlength=1).argmax()
    return [None, *seen.camera_from_object][label]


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
    parser.add_argument("--trials", type=int, default=200, help="at least, for each row")
    parser.add_argument(
        "--rows", nargs="+", choices=ROWS, default=ROWS[:2], help="default: alone clutter"
    )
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
    trials, rows, seed = Trials(scans), {*arguments.rows}, arguments.seed
    in_clutter = rows & {"clutter", "robotiq", "suction", "views"}
    settings = (
        ("alone", rows & {"alone"} and {"clutter"}, tabletops(liftable, 1, seed)),
        (CLUTTER, in_clutter, tabletops(scans, 5, seed)),
        (SHELF, rows & {"shelf"} and {"clutter"}, shelves(scans, seed)),
        ("heap", rows & {"heap"}, heaps(scans, seed)),
    )
    for setting, wanted, scenes in settings:
        with tqdm(desc=setting, total=arguments.trials, leave=False, disable=None) as progress:
            done = 0
            while wanted and done < arguments.trials:
                scene, camera, noise_seed = next(scenes)
                if setting == "heap":
                    trials.run_heap(scene, camera, noise_seed)
                    done += 1
                else:
                    trials.run_scene(setting, scene, camera, noise_seed, wanted)
                    done += sum(trials.scans[body.name].fits_franka for body in scene.objects)
                progress.update(done - progress.n)

    def tally(outcomes: list[bool]) -> str:
        return f"{sum(outcomes)}/{len(outcomes)} = {sum(outcomes) / max(len(outcomes), 1):.1%}"

    table = [(n, tally(trials.ours[n]), tally(trials.baseline[n])) for n in sorted(trials.ours)]
    print_table((f"{arguments.split} meshes", "ours", "baseline"), table)
    for hand, pairs in trials.scores.items():
        scores, lifted = np.transpose(pairs)
        if 0 < lifted.sum() < len(lifted):
            print(f"Scores, {hand}: mean {scores.mean():.2f}, AUC {auc(scores, lifted > 0):.2f}")
    for setting, causes in trials.failures.items():
        print(f"Failures, {setting}: " + ", ".join(f"{c} {n}" for c, n in causes.most_common()))
