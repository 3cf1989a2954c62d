"""A result as one line of results.jsonl."""

import math
from collections.abc import Sequence
from typing import Any

from affordance_ros.errors import AffordanceError
from affordance_ros.types.basic import Array
from affordance_ros.types.found import Found
from affordance_ros.types.grasp import Grasp, OrientedBox
from affordance_ros.types.people import Interaction
from affordance_ros.types.result import ObjectResult, RememberedObject, Result, Surface
from affordance_ros.types.semantics import Affordance, Scored

FORMAT_VERSION = 1
DECIMALS = 8


def result_record(
    name: str,
    result: Result,
    frame_id: str | None = None,
    fixed_pose: Array | None = None,
    found: Sequence[Found] = (),
) -> dict[str, Any]:
    """Plain data. `frame_id` is the TF frame of its lengths; files have none. `fixed_pose` is
    that frame's pose in one that stays still."""
    record = {
        "frame": name,
        "room": _scored(result.room),
        "objects": [_object(item) for item in result.objects],
        "interactions": [_interaction(pair) for pair in result.interactions],
        "found": [_found(answer) for answer in found],
        "remembered": [_remembered(item) for item in result.remembered],
        "surfaces": [_surface(surface) for surface in result.surfaces],
        "timing_ms": {stage: round(float(ms), 3) for stage, ms in result.timing_ms.items()},
        "stamp_ns": result.stamp_ns,
        "frame_id": frame_id,
        "fixed_pose": None if fixed_pose is None else fixed_pose.tolist(),
        "up": result.up,
        "note": result.note or None,
        "error": None,
        "version": FORMAT_VERSION,
    }
    return _plain(record)


def failure_record(
    name: str, stamp_ns: int, error: str, queries: Sequence[str] = ()
) -> dict[str, Any]:
    """A frame that could not be processed keeps its line, in the same shape."""
    empty = Result(stamp_ns, Scored(), (), (), None, None, {"total": 0.0})
    found = [Found(query, (), (), "the frame could not be processed") for query in queries]
    return {**result_record(name, empty, found=found), "error": error}


def _object(item: ObjectResult) -> dict[str, Any]:
    identity = item.identity
    return {
        "id": item.id,
        "label": identity.name.label,
        "label_score": identity.name.score,
        "box": item.box,
        "position": item.position,
        "valid_depth_share": item.segment.valid_depth_share,
        "estimated": item.segment.estimated,
        "affordance": _affordance(identity.affordance),
        "attributes": {
            "shape": _scored(identity.shape),
            "texture": _scored(identity.texture),
            "category": _scored(identity.category),
        },
        "traits": {trait.label: trait.score for trait in identity.traits},
        "knowledge_age_s": item.knowledge_age_s,
        "state": item.state,
        "seconds_in_use": item.seconds_in_use,
        "up": item.orientation.up,
        "front": item.orientation.front,
        "orientation_xyzw": item.orientation.orientation_xyzw,
        "orientation_confidence": item.orientation.confidence,
        "bounds": item.grasps.bounds and _bounds(item.grasps.bounds),
        "no_grasp_reason": item.grasps.reason,
        "removed": dict(item.grasps.removed),
        "grasps": [_grasp(grasp) for grasp in item.grasps.items],
    }


def _found(found: Found) -> dict[str, Any]:
    best = found.best
    return {
        "query": found.query,
        "object_id": best and best.object_id,
        "score": best.score if best else 0.0,
        "explanation": found.explanation,
        "ambiguous": found.ambiguous,
        "matches": [
            {"object_id": match.object_id, "score": match.score, "explanation": match.explanation}
            for match in found.matches
        ],
    }


def _remembered(item: RememberedObject) -> dict[str, Any]:
    return {
        "id": item.id,
        "label": item.identity.name.label,
        "label_score": item.identity.name.score,
        "age_s": item.age_s,
        "position": item.position,
        "bounds": _bounds(item.bounds),
        "affordance": _affordance(item.identity.affordance),
    }


def _surface(surface: Surface) -> dict[str, Any]:
    return {"id": surface.id, "normal": surface.plane.normal, "outline": surface.outline.tolist()}


def _affordance(affordance: Affordance) -> dict[str, Any]:
    return {
        "label": affordance.label,
        "score": affordance.score,
        "active": affordance.active,
        "explanation": affordance.explanation,
        "scores": {scored.label: scored.score for scored in affordance.scores},
        "uses": [
            {
                "label": use.label,
                "score": use.score,
                "active": use.active,
                "part": use.part,
                "explanation": use.explanation,
            }
            for use in affordance.uses
        ],
    }


def _grasp(grasp: Grasp) -> dict[str, Any]:
    return {
        "position": grasp.position,
        "orientation_xyzw": grasp.orientation_xyzw,
        "width": grasp.width_m,
        "opening": grasp.opening_m,
        "score": grasp.score,
        "semi_axes": grasp.semi_axes_m,
        "rule": grasp.rule,
        "wall_grasp": grasp.wall_grasp,
        "suction": grasp.suction,
        "estimated": grasp.estimated,
    }


def _interaction(pair: Interaction) -> dict[str, Any]:
    axes = pair.relative
    return {
        "person_box": pair.person_box,
        "object_id": pair.object_id,
        "gibsonian": pair.gibsonian,
        "telic": pair.telic,
        "relative": axes and {"up": axes.up, "front": axes.front, "confidence": axes.confidence},
    }


def _bounds(box: OrientedBox) -> dict[str, Any]:
    return {"center": box.center, "orientation_xyzw": box.orientation_xyzw, "size": box.size_m}


def _scored(scored: Scored) -> dict[str, Any]:
    return {"label": scored.label, "score": scored.score}


def _plain(value: Any) -> Any:
    if isinstance(value, float):  # the commonest, so it goes first
        if not math.isfinite(value):
            raise AffordanceError(f"a result holds {value}; please report this, with the frame")
        return round(value, DECIMALS)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    return _plain(value.item()) if hasattr(value, "dtype") else value
