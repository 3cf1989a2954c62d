"""Whether ids last, and stay with their objects."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np

from affordance_ros.evaluation.real.checks import object_at
from affordance_ros.evaluation.real.sets import Point, Shot
from affordance_ros.evaluation.world.playing import at, panned, play, roughly
from affordance_ros.geometry.pinhole import back_project, project
from affordance_ros.geometry.rigid import invert, pose_from_rpy, transform_points
from affordance_ros.pipeline import Pipeline
from affordance_ros.simulation.render import Rendering, look_at, render
from affordance_ros.simulation.scene import Scene, rest
from affordance_ros.simulation.tabletops import ELEVATION_DEG, Scan, random_camera, tabletops
from affordance_ros.types.frame import Frame
from affordance_ros.types.result import Result

ABSENCES_S = (5, 300)
SPARE_PLACE_M = (0.0, 0.27)
STEP = pose_from_rpy((0.005, 0, 0), (0, 0, 0))
WATCHED_FRAMES = 10
PAN_RAD = 1.3
SAME_DEPTH_M = 0.015


def looking_away(pipeline: Pipeline, scans: list[Scan], trials: int) -> Iterator[tuple[str, str]]:
    """The camera comes back to another viewpoint. In every second trial, one object has been moved
    meanwhile, and another swapped for one that was not there."""
    rng, tally = np.random.default_rng(0), Counter[tuple[int, str]]()
    for trial, (scene, camera, seed) in enumerate(islice(tabletops(scans, 5, 0), trials)):
        later = _changed(scene, scans, rng) if trial % 2 else scene
        moved = scene.objects[0].name if trial % 2 else None
        aside = look_at(camera.world_from_camera[:3, 3], (0.6, 0.9, -0.3))
        first, away = (render(scene, own, noise_seed=seed) for own in (camera, aside))
        last = render(later, random_camera(rng, ELEVATION_DEG), noise_seed=seed + 1)
        for absence_s in ABSENCES_S:
            pipeline.reset()
            shown = (first, 0), (away, 1), (away, absence_s), (last, absence_s + 1)
            results = [pipeline.process(at(_posed(view, rng), time_s)) for view, time_s in shown]
            before, after = _ids(results[0], first, scene), _ids(results[-1], last, later)
            for name, own_id in after.items():
                others = {other for owner, other in before.items() if owner != name}
                tally[absence_s, "passed"] += own_id in others
                if name in before:
                    kind = "moved" if name == moved else "stayed"
                    tally[absence_s, kind] += 1
                    tally[absence_s, f"{kind} kept"] += before[name] == own_id
    for absence_s in ABSENCES_S:
        own = {kind: tally[seconds, kind] for seconds, kind in tally if seconds == absence_s}
        kept = (f"{own.get(f'{k} kept', 0)} of {own.get(k, 0)} {k}" for k in ("stayed", "moved"))
        yield f"Ids kept after {absence_s} s away", f"{', '.join(kept)}; {own['passed']} passed on"


def changes(pipeline: Pipeline, scans: list[Scan], trials: int) -> Iterator[tuple[str, str]]:
    """While the camera moves at 30 Hz, one object vanishes, or appears."""
    delays_s = defaultdict[str, list[float]](list)
    for scene, camera, seed in islice(tabletops(scans, 5, 0), trials):
        fewer = scene.only(*(body.name for body in scene.objects[1:]))
        aside = replace(camera, world_from_camera=camera.world_from_camera @ STEP)
        for kind, first, then in ("removed", scene, fewer), ("new", fewer, scene):
            before, after = (
                render(first, camera, noise_seed=seed),
                render(then, aside, noise_seed=seed),
            )
            shown = before, *[after] * WATCHED_FRAMES
            frames = (replace(own.frame, fixed_from_camera=own.world_from_camera) for own in shown)
            start, *later = play(pipeline, frames, 30)
            name = scene.objects[0].name
            if kind == "new":
                known = [name in _ids(own, after, scene) for own in later]
            elif own_id := _ids(start, before, scene).get(name):
                known = [own_id not in _listed_ids(own) for own in later]
            else:
                continue
            delays_s[kind].append(known.index(True) / 30 if any(known) else np.inf)
    for kind, own in delays_s.items():
        at_once, in_time = own.count(0), sum(delay <= 0.3 for delay in own)
        yield (
            f"A {kind} object is known",
            f"{at_once} of {len(own)} at once, {in_time} within 0.3 s",
        )


def _listed_ids(result: Result) -> set[int]:
    return {item.id for item in result.objects} | {item.id for item in result.remembered}


def _posed(view: Rendering, rng: np.random.Generator) -> Frame:
    return replace(view.frame, fixed_from_camera=roughly(view.world_from_camera, rng))


def _changed(scene: Scene, scans: list[Scan], rng: np.random.Generator) -> Scene:
    moved, swapped, *others = (body.name for body in scene.objects)
    spare = [scan for scan in scans if scan.name not in (moved, swapped, *others)]
    newcomer, place = spare[rng.integers(len(spare))], scene[swapped].world_from_object[:2, 3]
    later = scene.only(moved, *others).move(moved, SPARE_PLACE_M, rng.uniform(0, 360))
    return later.add(rest(newcomer.name, newcomer.mesh, place))


def _ids(result: Result, view: Rendering, scene: Scene) -> dict[str, int]:
    """Of the objects that are found whole and apart: their masks overlap by more than 0.7."""
    assert result.mask is not None
    ids = {}
    for label, body in enumerate(scene.objects, 1):
        truth = view.labels == label
        own_id = int(np.bincount(result.mask[truth], minlength=1).argmax())
        ours = result.mask == own_id
        if own_id and (ours & truth).sum() > 0.7 * (ours | truth).sum():
            ids[body.name] = own_id
    return ids


def panning(pipeline: Pipeline, shots: Sequence[Shot]) -> tuple[str, str]:
    """A real frame slides out of view in six steps, and five minutes later back in."""
    rng, tally = np.random.default_rng(0), Counter[str]()
    for shot in shots:
        views = [panned(shot.frame, angle) for angle in np.linspace(0, PAN_RAD, 7)]
        pipeline.reset()
        results = []
        for step, view in enumerate([*views, *reversed(views)]):
            assert view.fixed_from_camera is not None
            view = replace(view, fixed_from_camera=roughly(view.fixed_from_camera, rng))
            results.append(pipeline.process(at(view, 0.25 * step + 300 * (step >= len(views)))))
        before, after = (_found_apart(results[index], shot) for index in (0, -1))
        known = {item.id for item in results[len(views) - 1].remembered}
        for point, own_id in after.items():
            tally["passed"] += own_id in (before[other] for other in before if other != point)
            if point in before:
                tally.update(all=1, kept=before[point] == own_id, known=before[point] in known)
    return (
        "Ids kept after panning from a real frame for 300 s",
        f"{tally['kept']} of {tally['all']}, {tally['known']} remembered meanwhile; "
        f"{tally['passed']} passed on",
    )


def _found_apart(result: Result, shot: Shot) -> dict[Point, int]:
    items = {point: object_at(result, point) for point in shot.points["objects"]}
    claims = Counter(items.values())
    return {point: item.id for point, item in items.items() if item and claims[item] == 1}


def unrelated_scenes(pipeline: Pipeline, frames: Sequence[Frame]) -> tuple[str, str]:
    """No two of the frames show the same object, so no id may come twice."""
    passed = objects = 0
    for pair in pairwise(sorted(frames, key=lambda frame: frame.color.shape)):
        if pair[0].color.shape == pair[1].color.shape:
            first, second = ({o.id for o in result.objects} for result in play(pipeline, pair, 30))
            passed, objects = passed + len(first & second), objects + len(second)
    return "Ids passed on at a cut to another real scene", f"{passed} of {objects}"


def many_views(pipeline: Pipeline, shots: Sequence[Shot]) -> Iterator[tuple[str, str]]:
    """The first labelled frame's points are followed through the others by their poses."""
    labelled = next(shot for shot in shots if shot.points)
    results = list(play(pipeline, (shot.frame for shot in shots), 1))
    seen: dict[int, list[int]] = defaultdict(list)
    for shot, result in zip(shots, results, strict=True):
        places = [_elsewhere(own, labelled.frame, shot.frame) for own in labelled.points["objects"]]
        items = [place and object_at(result, place) for place in places]
        for index, item in enumerate(items):
            if item and items.count(item) == 1:
                seen[index].append(item.id)
    for index, point in enumerate(labelled.points["objects"]):
        counts = sorted(Counter(seen[index]).values(), reverse=True)
        yield f"{labelled.name.split('/')[0]}: {point.name}", f"views under each id: {counts}"


def _elsewhere(point: Point, labelled: Frame, other: Frame) -> Point | None:
    """None if the other frame does not show it."""
    assert labelled.depth_m is not None and labelled.intrinsics and other.intrinsics
    assert labelled.fixed_from_camera is not None and other.fixed_from_camera is not None
    around = labelled.depth_m[point.row - 8 : point.row + 9, point.column - 8 : point.column + 9]
    if other.depth_m is None or np.isnan(around).all():
        return None
    pixel = np.array([point.column, point.row, np.nanmedian(around)])
    place = back_project(pixel[0], pixel[1], pixel[2], labelled.intrinsics)
    place = transform_points(invert(other.fixed_from_camera) @ labelled.fixed_from_camera, place)
    column, row = project(place, other.intrinsics).round().astype(int).tolist()
    if not (0 <= row < other.intrinsics.height and 0 <= column < other.intrinsics.width):
        return None
    return None if other.depth_m[row, column] < place[2] - SAME_DEPTH_M else Point(column, row)
