"""Reading results and labels, which share one shape."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from affordance_ros.camera.headers import Message, stamp_of, xyz_of, xyzw_of
from affordance_ros.errors import AffordanceError
from affordance_ros.files.bag_reader import BagReader, bag_files
from affordance_ros.files.bag_writer import result_types
from affordance_ros.files.jsonl import FORMAT_VERSION
from affordance_ros.files.messages import DETAILS_TYPE, RESULT_TYPE, WORLD_TYPE
from affordance_ros.files.output import RESULTS, SETTINGS
from affordance_ros.files.source import StampNames
from affordance_ros.geometry.rigid import pose_matrix
from affordance_ros.knowledge import load_knowledge
from affordance_ros.types.basic import UNKNOWN, Array, BoxXyxy, Vector
from affordance_ros.types.people import State
from affordance_ros.yaml_file import as_name, parse_json

log = logging.getLogger(__name__)


def _word(value: Any) -> Any:
    """`"Living room"` and `{"label": "living_room"}` say the same."""
    word = as_name(value.get("label", value) if isinstance(value, dict) else value)
    return None if word == "" else word


def _nonzero_quaternion(xyzw: tuple[float, ...]) -> tuple[float, ...]:
    if not any(xyzw):
        raise ValueError("give a unit quaternion")
    return xyzw


def _ordered(box: BoxXyxy) -> BoxXyxy:
    if box[0] > box[2] or box[1] > box[3]:
        raise ValueError("give [x1, y1, x2, y2], not a width and a height")
    return box


@lru_cache(256)  # every object of a long run has the same keys
def _near_misses(key: str, known: tuple[str, ...]) -> list[str]:
    return get_close_matches(key.casefold(), known, 1, 0.8)


Word = Annotated[str | None, BeforeValidator(_word)]
Number = Annotated[float, Field(gt=-1e9, lt=1e9)]
Point = tuple[Number, Number, Number]
Four = tuple[Number, Number, Number, Number]


class _Record(BaseModel):
    """Other keys are ignored, so that corrected results serve as labels. Near misses are typos."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _no_typos(cls, data: Any) -> Any:
        for key in data.keys() - cls.model_fields.keys() if isinstance(data, dict) else ():
            if close := _near_misses(key, tuple(cls.model_fields)):
                raise ValueError(f"unknown key {key!r}; write {close[0]!r}")
        return data


class GraspRecord(BaseModel):
    position: Point
    orientation_xyzw: Annotated[Four, AfterValidator(_nonzero_quaternion)] | None = None
    suction: bool = False


class ObjectRecord(_Record):
    box: Annotated[Four, AfterValidator(_ordered)]
    id: int | str | None = None
    label: Word = None
    affordance: Word = None
    state: Annotated[State | None, BeforeValidator(_word)] = None
    position: Point | None = None
    grasps: Annotated[list[GraspRecord], BeforeValidator(lambda grasps: grasps and grasps[:1])] = []

    @property
    def grasp_position(self) -> Vector | None:
        return self.grasps[0].position if self.grasps else None


class FrameRecord(_Record):
    frame: str
    room: Word = None
    objects: list[ObjectRecord] | None = None
    """None in labels that say nothing of objects."""
    timing_ms: dict[str, Number] = {}
    stamp_ns: int | None = None
    frame_id: str | None = None
    fixed_pose: tuple[Four, Four, Four, Four] | None = None
    version: Annotated[int, Field(le=FORMAT_VERSION)] = FORMAT_VERSION

    @property
    def fixed_from_results(self) -> Array:
        """Without poses, the camera is taken to stand still."""
        return np.array(self.fixed_pose) if self.fixed_pose else np.eye(4)


@dataclass(frozen=True)
class Run:
    path: Path
    frames: list[FrameRecord]
    settings: dict[str, Any]
    overlays: dict[str, Path]


def read_run(path: Path, topic: str = "") -> Run:
    """A run's folder, a JSON Lines file, or a bag of results."""
    lines = path / RESULTS if (path / RESULTS).is_file() else path
    if bag_files(lines):
        return Run(path, _read_bag(path, topic), {}, {})
    if not lines.is_file():
        raise AffordanceError(f"{path} is not a run's folder, a .jsonl file or a bag of results")
    if lines.name != RESULTS:
        return Run(path, _read_lines(lines), {}, {})
    overlays = {file.stem: file for file in lines.with_name("overlays").glob("*.jpg")}
    return Run(path, _read_lines(lines), _read_settings(lines.with_name(SETTINGS)), overlays)


def check_labels(labels: Run, runs: Iterable[Run]) -> None:
    """A mistyped affordance or room would count as the run's mistake."""
    shipped = load_knowledge().vocabulary
    known = {"affordance": {UNKNOWN, *shipped.affordances}, "room": {UNKNOWN, *shipped.rooms}}
    for run in runs:
        for key, word in _words(run):
            known[key].add(word)
    for (key, word), frame in _words(labels).items():
        if word in known[key]:
            continue
        where = f"{labels.path}, frame {frame!r}: the {key} {word!r} is not known"
        # Stricter than for keys, since `dining_room` is no slip for `living_room`.
        if close := get_close_matches(word, known[key], 1, 0.85):
            raise AffordanceError(f"{where}; write {close[0]!r}")
        log.warning("%s, so it counts against every run; teach it, or correct it", where)


def _words(run: Run) -> dict[tuple[str, str], str]:
    """Each affordance and room that is named, with the first frame that does."""
    first: dict[tuple[str, str], str] = {}
    for frame in run.frames:
        uses = (("affordance", item.affordance) for item in frame.objects or ())
        for key, word in (("room", frame.room), *uses):
            if word:
                first.setdefault((key, word), frame.frame)
    return first


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        saved = parse_json(path.read_bytes()) if path.is_file() else {}
        return {**saved.pop("settings", {}), **saved}
    except (AffordanceError, ValueError, TypeError, AttributeError):
        raise AffordanceError(f"{path} is damaged; restore or remove it") from None


def _read_lines(path: Path) -> list[FrameRecord]:
    frames: dict[str, FrameRecord] = {}
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                frame = FrameRecord.model_validate(parse_json(line))
            except ValidationError as error:
                first = error.errors()[0]
                where = "".join(f"{key}: " for key in first["loc"])
                got = f" (got {first['input'][:60]!r})" if isinstance(first["input"], str) else ""
                raise AffordanceError(
                    f"{path}, line {number}: {where}{first['msg']}{got}"
                ) from None
            except AffordanceError as error:
                raise AffordanceError(f"{path}, line {number}: {error}") from None
            except (ValueError, TypeError, KeyError, RecursionError):
                if path.name == RESULTS and frames and not line.endswith("\n"):
                    log.warning("%s: the last line is cut off, and was passed over", path)
                    break
                raise AffordanceError(
                    f"{path}, line {number}: give one JSON object on each line, in UTF-8"
                ) from None
            if frames.setdefault(frame.frame, frame) is not frame:
                raise AffordanceError(f"{path}, line {number}: frame {frame.frame!r} stands twice")
    if not frames:
        raise AffordanceError(f"{path} holds no frames")
    return list(frames.values())


def _read_bag(path: Path, topic: str) -> list[FrameRecord]:
    with BagReader(path, result_types()) as bag:
        topics = bag.topics(RESULT_TYPE)
        if not topics:
            raise AffordanceError(f"{path} holds no results; make them with `affordance run`")
        if len(topics) > 1 and topic not in topics:
            raise AffordanceError(f"{path} holds several results; give --topic one of {topics}")
        chosen = topic if topic in topics else topics[0]
        prefix, names = chosen.rpartition("/")[0], StampNames()
        poses = {
            stamp_of(world): _matrix(world.fixed_pose)
            for world in _beside(bag, prefix, WORLD_TYPE)
            if world.has_fixed_pose
        }
        cups = {
            (stamp_of(details), item.id)
            for details in _beside(bag, prefix, DETAILS_TYPE)
            for item in details.objects
            if item.suction
        }
        frames = [
            _from_message(names.take(stamp_of(message)), message, poses, cups)
            for _, message in bag.messages([chosen])
        ]
    if not frames:
        raise AffordanceError(f"{path} was written by another version; make its results again")
    return frames


def _beside(bag: BagReader, prefix: str, kind: str) -> list[Message]:
    """The messages of that type from the same node. A bag need not have them."""
    topics = [topic for topic in bag.topics(kind) if topic.rpartition("/")[0] == prefix]
    return [message for _, message in bag.messages(topics)]


def _from_message(
    name: str, message: Message, poses: dict[int, Any], cups: set[tuple[int, int]]
) -> FrameRecord:
    stamp_ns = stamp_of(message)
    objects = [
        ObjectRecord(
            id=item.id,
            box=(item.box.x1, item.box.y1, item.box.x2, item.box.y2),
            label=item.label,
            affordance=item.affordance.label,
            state=item.state,
            position=xyz_of(item.position) if item.has_position else None,
            grasps=[
                GraspRecord(
                    position=xyz_of(grasp.pose.position),
                    orientation_xyzw=xyzw_of(grasp.pose.orientation),
                    suction=(stamp_ns, item.id) in cups,
                )
                for grasp in item.grasps[:1]
            ],
        )
        for item in message.objects
    ]
    return FrameRecord(
        frame=name,
        room=message.room.label,
        objects=objects,
        timing_ms={"total": message.processing_ms},
        stamp_ns=stamp_ns,
        frame_id=message.header.frame_id,
        fixed_pose=poses.get(stamp_ns),
    )


def _matrix(pose: Message) -> Any:
    return pose_matrix(xyz_of(pose.position), xyzw_of(pose.orientation)).tolist()
