"""Scoring a run against a reference, which is labels or another run."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from affordance_ros.errors import AffordanceError
from affordance_ros.evaluation.jitter import STILL_DEG, STILL_M, jitter
from affordance_ros.evaluation.report.runs import FrameRecord, ObjectRecord, Run
from affordance_ros.evaluation.report.steadiness import grasp_steps, id_switches
from affordance_ros.geometry.boxes import box_iou

MIN_IOU = 0.5
FAR_MM = 20.0
WORDS = {"affordance": "Affordance", "label": "Name", "state": "State", "room": "Room"}
DISTANCES = {"position": "Position", "grasp_position": "Best grasp"}


@dataclass
class FrameScore:
    result: FrameRecord
    reference: FrameRecord
    differences: list[str] = field(default_factory=list)


@dataclass
class Score:
    run: Run
    reference: Run
    against_labels: bool
    """Labels may leave things out, whereas what another run lacks is a difference."""
    frames: list[FrameScore] = field(default_factory=list)
    objects: Counter[str] = field(default_factory=Counter)
    """How many were `expected`, `reported` and `matched`."""
    words: dict[str, Counter[tuple[str, str]]] = field(default_factory=lambda: defaultdict(Counter))
    """For each of WORDS, how often each (expected, reported) came up."""
    distances_mm: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))


def score_run(run: Run, reference: Run, against_labels: bool) -> Score:
    score = Score(run, reference, against_labels)
    for result, expected in _shared_frames(run, reference):
        frame = FrameScore(result, expected)
        score.frames.append(frame)
        _compare_word(score, frame, "room", expected.room, result.room)
        if expected.objects is not None:
            _compare_objects(score, frame, expected.objects, result.objects or [])
    return score


def figures(score: Score) -> dict[str, str]:
    """What the reference allows to be scored, each with the count behind it."""
    objects = score.objects
    rows = {
        "Reference frames that the run has": _share(len(score.frames), len(score.reference.frames))
    }
    if objects["expected"]:
        rows["Objects found (recall)"] = _share(objects["matched"], objects["expected"])
    if objects["reported"]:
        rows["Objects that match one (precision)"] = _share(objects["matched"], objects["reported"])
    for key, title in WORDS.items():
        if pairs := score.words[key]:
            agreed = sum(count for (expected, found), count in pairs.items() if expected == found)
            rows[f"{title} agrees"] = _share(agreed, pairs.total())
        if pairs and score.against_labels:
            commonest = Counter(expected for expected, _ in pairs.elements()).most_common(1)[0]
            rows[f"{title}, always giving the commonest"] = _share(commonest[1], pairs.total())
    for key, title in DISTANCES.items():
        if distances := score.distances_mm[key]:
            rows[f"{title} distance"] = _spread(distances, "mm")
    return rows


def own_figures(run: Run) -> dict[str, str]:
    objects = [item for frame in run.frames for item in frame.objects or []]
    rows = {"Frames": str(len(run.frames))}
    if objects:
        rows["Objects with a grasp"] = _share(
            sum(bool(item.grasps) for item in objects), len(objects)
        )
    if not run.settings.get("stills"):
        rows |= _steadiness(run.frames)
    if times_ms := [ms for frame in run.frames if (ms := frame.timing_ms.get("total"))]:
        rows["Time for a frame"] = _spread(times_ms, "ms")
    return rows


def _steadiness(frames: list[FrameRecord]) -> dict[str, str]:
    rows = {}
    switches, returns = id_switches(frames)
    if returns:
        rows["Id switches, of objects seen again in a place"] = _share(switches, returns)
    jumps, lost = grasp_steps(frames)
    if jumps:
        found = jitter(jumps)
        limits = f"{1000 * STILL_M:g} mm and {STILL_DEG:g} degrees"
        rows[f"Steps with the best grasp within {limits}"] = _share(found.still, found.steps)
        rows["Best grasp's jump, p90"] = f"{found.p90_mm:.1f} mm, {found.p90_deg:.1f} degrees"
    if jumps or lost:
        rows["Steps in which an object loses its grasps"] = _share(lost, len(jumps) + lost)
    return rows


def _shared_frames(run: Run, reference: Run) -> list[tuple[FrameRecord, FrameRecord]]:
    """By stamp where that is all a run has, as in a bag of results, and otherwise by name."""
    by_stamp = any(all(f.frame == str(f.stamp_ns) for f in one.frames) for one in (run, reference))
    for key in ("stamp_ns", "frame") if by_stamp else ("frame",):
        expected = {getattr(frame, key): frame for frame in reference.frames}
        expected.pop(None, None)
        pairs = [(f, expected[getattr(f, key)]) for f in run.frames if getattr(f, key) in expected]
        if pairs:
            return pairs
    raise AffordanceError(
        f"{run.path} and {reference.path} share no frame: they begin with "
        f"{run.frames[0].frame!r} and {reference.frames[0].frame!r}; use the same names"
    )


def _compare_objects(
    score: Score, frame: FrameScore, expected: list[ObjectRecord], found: list[ObjectRecord]
) -> None:
    overlap = box_iou([item.box for item in expected], [item.box for item in found])
    rows, columns = linear_sum_assignment(np.where(overlap >= MIN_IOU, 1 + overlap, 0), True)
    matches = {r: c for r, c in zip(rows, columns, strict=True) if overlap[r, c] >= MIN_IOU}
    score.objects.update(expected=len(expected), reported=len(found), matched=len(matches))
    for row, item in enumerate(expected):
        if row not in matches:
            frame.differences.append(f"missing: {_name(item)}")
            continue
        other = found[matches[row]]
        for key in ("affordance", "label", "state"):
            _compare_word(score, frame, key, getattr(item, key), getattr(other, key), _name(item))
        for key, title in DISTANCES.items():
            here, there = getattr(item, key), getattr(other, key)
            if here and there:
                _check_same_frame(score, frame)
                score.distances_mm[key].append(mm := 1000 * math.dist(here, there))
                if mm > FAR_MM:
                    frame.differences.append(f"{_name(item)}: {title.lower()} is {mm:.0f} mm away")
            elif here:
                frame.differences.append(f"{_name(item)}: no {title.lower()}")
            elif there and not score.against_labels:
                frame.differences.append(f"{_name(item)}: gains a {title.lower()}")
    extra = (item for column, item in enumerate(found) if column not in matches.values())
    frame.differences += [f"extra: {_name(item)}" for item in extra]


def _check_same_frame(score: Score, frame: FrameScore) -> None:
    ours, theirs = frame.result.frame_id, frame.reference.frame_id
    if ours and theirs and ours != theirs:
        raise AffordanceError(
            f"{score.run.path} is in frame {ours!r} and {score.reference.path} in {theirs!r}; "
            "make both with the same --target-frame"
        )


def _compare_word(
    score: Score, frame: FrameScore, key: str, expected: str | None, found: str | None, of: str = ""
) -> None:
    if expected is None:
        return
    score.words[key][expected, found or "nothing"] += 1
    if found != expected:
        whose = f"{of}: " if of else ""
        frame.differences.append(f"{whose}{WORDS[key].lower()} is {found}, not {expected}")


def _name(item: ObjectRecord) -> str:
    return f"{item.label or 'object'} at ({item.box[0]:.0f}, {item.box[1]:.0f})"


def _share(count: int, total: int) -> str:
    return f"{100 * count / total:.1f} % ({count} of {total})"


def _spread(values: list[float], unit: str) -> str:
    median, high = np.percentile(values, [50, 95])
    return f"median {median:.1f} {unit}, p95 {high:.1f} {unit}"
